//! MRC and CCP4.

use std::fs;

use brickyard_pyramid::SampleType;
use tempfile::tempdir;

use crate::support::*;

fn patched(name: &str, offset: usize, words: &[i32]) -> Vec<u8> {
    let mut bytes = fs::read(fixture(name)).unwrap();
    bytes.splice(offset..offset + 4 * words.len(), words.iter().flat_map(|word| word.to_le_bytes()));
    bytes
}

#[test]
fn every_mode_gives_its_values() {
    for (name, sample_type) in
        [("mode1.mrc", SampleType::I16), ("mode6.mrc", SampleType::U16), ("mode12.mrc", SampleType::F32)]
    {
        let source = open(fixture(name));
        assert_ramp(&*source, [2, 1, 3, 4, 5]);
        assert_eq!(source.metadata().sample_type, sample_type);
        assert_position(&*source, [1, 1, 1], [12.0, 23.0, 34.0]);
    }
}

#[test]
fn bytes_are_signed_unless_imod_says_otherwise() {
    let folder = tempdir().unwrap();
    let with_flags =
        |flags| open(write(folder.path().join("a.rec"), patched("mode0.mrc", 152, &[1_146_047_817, flags])));
    for source in [open(fixture("mode0.mrc")), with_flags(1)] {
        assert_values(&*source, 0, |at| f64::from(ramp(at) as u8 as i8));
    }
    assert_ramp(&*with_flags(0), [2, 1, 3, 4, 5]);
}

#[test]
fn permuted_axes_are_placed_along_the_cell() {
    let folder = tempdir().unwrap();
    let mut bytes = patched("mode1.mrc", 64, &[3, 1, 2]);
    bytes[196..208].fill(0);
    bytes[16] = 2;
    let source = open(write(folder.path().join("no extension"), bytes));
    assert_ramp(&*source, [2, 1, 3, 4, 5]);
    assert_position(&*source, [1, 10, 100], [20.0, 300.0, 12.0]);
}

#[test]
fn faults_are_named() {
    let folder = tempdir().unwrap();
    for (offset, word, cause) in
        [(12, 4, "complex"), (12, 101, "mode 101"), (0, 6, "cut off"), (0, -1, "no valid size"), (64, 2, "axis order")]
    {
        assert_refused(write(folder.path().join("a.map"), patched("mode1.mrc", offset, &[word])), &["a.map", cause]);
    }
}
