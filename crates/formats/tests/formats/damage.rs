//! Wherever a file is cut off or changed, reading it gives an error that names it or, where that can be told, the right values.

use std::{fs, path::Path};

use brickyard_formats::OpenOptions;
use brickyard_pyramid::{Metadata, Samples, SourceError};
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
    "packbits.tif",
    "rle.dcm",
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
            prop_assert!(!error.cause.contains("decoder failed"), "{error}");
        }
    }
}

fn content(path: &Path) -> Result<(Metadata, Vec<Samples>), SourceError> {
    let source = try_open(path, &OpenOptions::default())?;
    let requests = (0..source.metadata().levels.len()).flat_map(|level| reads(&*source, level));
    Ok((source.metadata().clone(), requests.map(|request| read(&*source, &request)).collect::<Result<_, _>>()?))
}

/// With each of these in the place of its file, an input must be refused or be read as it was.
fn assert_never_misread(input: &Path, file: &Path, damaged: impl Iterator<Item = (usize, Vec<u8>)>) {
    let truth = content(input).unwrap();
    let is_misread = |(_, bytes): &(usize, Vec<u8>)| {
        // Some file systems flush a file that is written over.
        fs::remove_file(file).and_then(|()| fs::write(file, bytes)).unwrap();
        content(input).is_ok_and(|found| found != truth)
    };
    assert_eq!(damaged.filter(is_misread).map(|(at, _)| at).collect::<Vec<_>>(), [0; 0], "{}", file.display());
}

/// Copies some fixtures into one folder, and gives the bytes of the last.
fn copy(folder: &Path, names: &[impl AsRef<str>]) -> Vec<u8> {
    let copied = names.iter().map(|name| write(folder.join(name.as_ref()), fs::read(fixture(name.as_ref())).unwrap()));
    fs::read(copied.collect::<Vec<_>>().pop().unwrap()).unwrap()
}

fn cuts(bytes: &[u8]) -> impl Iterator<Item = (usize, Vec<u8>)> {
    (0..bytes.len()).map(|len| (len, bytes[..len].into()))
}

fn changes(bytes: &[u8]) -> impl Iterator<Item = (usize, Vec<u8>)> {
    (0..bytes.len()).map(|at| (at, [&bytes[..at], &[bytes[at] ^ 1 << (at % 8)], &bytes[at + 1..]].concat()))
}

#[test]
fn no_cut_passes_for_other_values() {
    for name in FILES {
        let folder = tempdir().unwrap();
        let (bytes, path) = (copy(folder.path(), &[name]), folder.path().join(name));
        assert_never_misread(&path, &path, cuts(&bytes));
    }
}

#[test]
fn a_cut_off_slice_is_not_left_out_of_its_series() {
    let folder = tempdir().unwrap();
    for z in [0, 2, 3, 1] {
        write(folder.path().join(format!("IM{z}")), fs::read(fixture(&format!("dicom/tilted{z}.dcm"))).unwrap());
    }
    let slice = folder.path().join("IM1");
    assert_never_misread(folder.path(), &slice, cuts(&fs::read(&slice).unwrap()));
}

#[test]
fn no_cut_or_change_gets_past_a_checksum() {
    for (input, names) in [
        ("deep.png", &["deep.png"][..]),
        ("pair.hdr.gz", &["pair.hdr.gz", "pair.img.gz"]),
        ("zarr/bz2", &["zarr/bz2/.zarray", "zarr/bz2/0.0.0"]),
        ("zarr/zlib", &["zarr/zlib/.zarray", "zarr/zlib/0.0.0"]),
        ("zarr/gzip", &["zarr/gzip/zarr.json", "zarr/gzip/c.0.0.0"]),
        ("zarr/zstd", &["zarr/zstd/zarr.json", "zarr/zstd/c.0.0.0"]),
        ("zarr/crc32c", &["zarr/crc32c/zarr.json", "zarr/crc32c/c.0.0.0"]),
        ("zarr/nested", &["zarr/nested/zarr.json", "zarr/nested/c.0.0.0"]),
    ] {
        let folder = tempdir().unwrap();
        let (bytes, file) = (copy(folder.path(), names), folder.path().join(names[names.len() - 1]));
        assert_never_misread(&folder.path().join(input), &file, cuts(&bytes).chain(changes(&bytes)));
    }
}

#[test]
fn a_deflate_strip_that_grows_still_meets_its_checksum() {
    let folder = tempdir().unwrap();
    let (bytes, path) = (copy(folder.path(), &["float_predictor.tif"]), folder.path().join("float_predictor.tif"));
    let strip = bytes.windows(2).position(|start| start == [0x78, 0x9c]).unwrap();
    assert_never_misread(&path, &path, changes(&bytes).skip(strip).take(400));
}
