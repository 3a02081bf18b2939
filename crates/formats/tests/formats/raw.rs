//! Raw files.

use brickyard_formats::{ByteOrder, OpenOptions, RawLayout};
use brickyard_pyramid::SampleType;
use tempfile::tempdir;

use crate::support::*;

fn options(shape: &[u64]) -> OpenOptions {
    let layout = RawLayout { shape: shape.into(), sample_type: SampleType::F32, byte_order: ByteOrder::Big, offset: 3 };
    OpenOptions { raw: Some(layout), ..OpenOptions::default() }
}

/// Its three leading bytes are those of gzip.
fn content() -> Vec<u8> {
    [0x1f, 0x8b, 8]
        .into_iter()
        .chain(ramp_values([1, 2, 3, 4, 5]).flat_map(|value| (value as f32).to_be_bytes()))
        .collect()
}

#[test]
fn shape_type_byte_order_and_offset_are_taken_as_given() {
    let folder = tempdir().unwrap();
    for (name, bytes) in [("a.bin", content()), ("a.raw.gz", gzip(&content()))] {
        let source = try_open(write(folder.path().join(name), bytes), &options(&[2, 3, 4, 5])).unwrap();
        assert_ramp(&*source, [1, 2, 3, 4, 5]);
    }
}

#[test]
fn a_layout_that_does_not_fit_is_refused() {
    let folder = tempdir().unwrap();
    let path = write(folder.path().join("a.raw"), content());
    assert_refused_with(&path, &options(&[3, 4, 5]), &["a.raw", "483 bytes", "make 243"]);
    assert_refused_with(&path, &options(&[u64::MAX; 3]), &["483 bytes"]);
    assert_refused_with(&path, &options(&[120]), &["2 to 5"]);
    assert_refused(write(folder.path().join("b.raw"), [7; 100]), &["b.raw", "shape and type"]);
}
