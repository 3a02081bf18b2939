//! What the fuzzer does with its bytes. The command's tests compile this too, and replay `fuzz/findings` through it.

pub mod files;
mod pixels;
pub mod samples;
mod state;
mod worlds;

use std::{
    error::Error,
    sync::{Arc, LazyLock},
};

use brickyard::{Executor, native};

use self::files::Files;

/// Refusing the bytes is as good as reading them. Whatever must never happen is a panic.
pub type Outcome = Result<(), Box<dyn Error>>;

pub struct Parser {
    pub name: &'static str,
    pub run: fn(&[u8]) -> Outcome,
    /// Each of them is read without an error.
    pub seeds: fn() -> Vec<Vec<u8>>,
}

const RAM: u64 = 64 << 20;

static EXECUTOR: LazyLock<Arc<dyn Executor>> =
    LazyLock::new(|| native::threads(1.try_into().ok()).expect("a thread starts"));

fn packed(samples: Vec<Files>) -> Vec<Vec<u8>> {
    samples.iter().map(Files::pack).collect()
}

pub const PARSERS: [Parser; 17] = [
    Parser { name: "tiff", run: pixels::image, seeds: || packed(samples::tiff()) },
    Parser { name: "nifti", run: pixels::image, seeds: || packed(samples::nifti()) },
    Parser { name: "nrrd", run: pixels::image, seeds: || packed(samples::nrrd()) },
    Parser { name: "mrc", run: pixels::image, seeds: || packed(samples::mrc()) },
    Parser { name: "dicom", run: pixels::image, seeds: || packed(samples::dicom()) },
    Parser { name: "zarr", run: pixels::image, seeds: || packed(samples::zarr()) },
    Parser { name: "picture", run: pixels::image, seeds: || packed(samples::pictures()) },
    Parser { name: "packbits", run: pixels::image, seeds: || packed(samples::packbits()) },
    Parser { name: "slices", run: pixels::slice_names, seeds: pixels::slice_name_seeds },
    Parser { name: "gltf", run: pixels::mesh, seeds: || packed(samples::gltf()) },
    Parser { name: "vox", run: worlds::vox, seeds: || vec![samples::vox_bytes()] },
    Parser { name: "save", run: worlds::save, seeds: worlds::save_seeds },
    Parser { name: "paint", run: state::paint, seeds: state::paint_seeds },
    Parser { name: "scene", run: state::scene, seeds: state::scene_seeds },
    Parser { name: "wire", run: state::wire, seeds: state::wire_seeds },
    Parser { name: "journal", run: state::journal, seeds: state::journal_seeds },
    Parser { name: "cache", run: state::cache, seeds: state::cache_seeds },
];
