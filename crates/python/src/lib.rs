//! `brickyard._native`, the extension module under the Python package. Nothing may depend on this crate.
//!
//! The package turns Python's values into JSON and buffers, and `python/brickyard/_native.pyi` says what it finds here.

mod array;
mod buffer;
mod convert;
mod error;
mod job;
mod machine;
mod picture;
mod renderer;
mod request;
mod server;
mod source;
mod world;

use pyo3::prelude::*;

/// Decoding allocates and frees chunks on many threads at once.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[pymodule]
mod _native {
    use std::ffi::OsString;

    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::{
        array::{Array, end_reads, guess_axes},
        convert::{convert, count_jobs},
        machine::{Gpu, default_ram},
        picture::{encode_png, save_png},
        renderer::{Reel, Renderer},
        server::Server,
        source::{Source, is_world, read_scene},
        world::World,
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pymodule_init]
    fn init(_module: &Bound<'_, PyModule>) -> PyResult<()> {
        brickyard::source::panics::hush();
        Ok(())
    }

    #[pyfunction]
    fn command(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
        py.detach(|| brickyard_cli::run(arguments))
    }
}
