//! Whatever byte of a file is changed, reading it gives values or an error that names it.

use std::fs;

use brickyard_formats::OpenOptions;
use proptest::{prelude::*, sample::Index};
use tempfile::tempdir;

use crate::support::*;

const FILES: &[&str] = &[
    "qform.nii",
    "lps.nrrd",
    "mode12.mrc",
    "turned.jpg",
    "palette.png",
    "imagej_one_directory.tif",
    "imagej_deflate.tif",
    "planar_lzw.tif",
    "tiled_zstd.tif",
    "twelve_bits.tif",
    "jpeg2000.tif",
    "pyramid.ome.tif",
    "slide.svs",
    "dicom/enhanced.dcm",
    "dicom/lossless.dcm",
    "dicom/jpeg2000.dcm",
    "dicom/tilted0.dcm",
];

proptest! {
    #![proptest_config(seeded(2000))]

    #[test]
    fn no_damage_causes_a_panic(name in proptest::sample::select(FILES), at: Index, in_header: bool, flipped in 1..=u8::MAX) {
        let (folder, mut bytes) = (tempdir().unwrap(), fs::read(fixture(name)).unwrap());
        let at = at.index(if in_header { bytes.len().min(400) } else { bytes.len() });
        bytes[at] ^= flipped;
        let result = try_open(write(folder.path().join(name), bytes), &OpenOptions::default()).and_then(|source| {
            // A damaged size may be within the limits, and still too large for a quick test.
            if source.metadata().chunk_bytes(0) < 1 << 24 { read(&*source, &first_read(&*source)).map(drop) } else { Ok(()) }
        });
        if let Err(error) = result {
            prop_assert!(error.place.starts_with(folder.path().to_str().unwrap()), "{error}");
        }
    }
}
