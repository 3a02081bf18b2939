//! NIfTI.

use std::fs;

use brickyard_pyramid::Space;
use proptest::prelude::*;
use tempfile::tempdir;

use crate::support::*;

/// A 16-bit ramp in the header of `qform.nii`, without its slope.
fn file_of_size([x, y, z]: [u32; 3]) -> Vec<u8> {
    let mut bytes = fs::read(fixture("qform.nii")).unwrap()[..352].to_vec();
    bytes[40..48].copy_from_slice(&[3, x, y, z].map(|length| (length as i16).to_le_bytes()).concat());
    bytes[112..120].fill(0);
    bytes.extend(ramp_values([1, 1, z, y, x]).flat_map(|value| (value as i16).to_le_bytes()));
    bytes
}

#[test]
fn an_oblique_mirrored_qform_keeps_left_on_the_left() {
    let source = open(fixture("qform.nii"));
    assert_values(&*source, 0, |at| ramp(at) * -0.5 + 10.0);
    assert_position(&*source, [0, 0, 0], [10.0, -20.0, 30.0]);
    assert_position(&*source, [1, 2, 1], [8.0, -17.6, 36.8]);
    assert_eq!((source.metadata().space, source.metadata().unit.as_deref()), (Space::Anatomical, Some("millimeter")));
    assert_eq!(source.metadata().channels[0].window, Some([-100.0, 10.0]));
}

#[test]
fn a_big_endian_nifti_2_pair_with_five_axes_opens_by_either_name() {
    for name in ["pair.hdr.gz", "pair.img.gz"] {
        let source = open(fixture(name));
        assert_ramp(&*source, [2, 3, 3, 4, 5]);
        assert_position(&*source, [1, 2, 1], [8.0, -17.6, 36.8]);
        assert_eq!(source.metadata().unit.as_deref(), Some("micrometer"));
    }
}

#[test]
fn data_is_fetched_only_when_asked_for_and_inflated_once() {
    let (folder, bytes) = (tempdir().unwrap(), file_of_size([300, 100, 70]));
    let plain = open(write(folder.path().join("é a.nii"), &bytes));
    let request = &reads(&*plain, 0)[0];
    read(&*plain, request).unwrap();
    assert_eq!(plain.bytes_read(), 1024 + 2 * request.region.count());
    assert!(request.region.count() < 1 << 20);

    let packed = gzip(&bytes);
    let source = open(write(folder.path().join("a.nii.gz"), &packed));
    let at_open = source.bytes_read();
    std::thread::scope(|scope| [(); 3].map(|()| scope.spawn(|| assert_ramp(&*source, [1, 1, 70, 100, 300]))).map(drop));
    assert_eq!(source.bytes_read() - at_open, packed.len() as u64);
}

#[test]
fn gzip_in_several_members_or_with_padding_gives_the_same_values() {
    let (folder, bytes) = (tempdir().unwrap(), file_of_size([20, 10, 7]));
    let packed = [gzip(&bytes[..100]), gzip(&bytes[100..]), vec![0; 512]].concat();
    assert_ramp(&*open(write(folder.path().join("a.nii.gz"), packed)), [1, 1, 7, 10, 20]);
}

#[test]
fn damage_is_named() {
    let (folder, bytes) = (tempdir().unwrap(), file_of_size([40, 30, 20]));
    let refused =
        |name: &str, content: &[u8], cause| assert_refused(write(folder.path().join(name), content), &[name, cause]);
    let patched = |at: usize, with: &[u8]| [&bytes[..at], with, &bytes[at + with.len()..]].concat();
    let mut packed = gzip(&bytes);
    refused("short.nii", &bytes[..bytes.len() - 1], "cut off");
    refused("header.nii", &bytes[..200], "cut off");
    refused("short.nii.gz", &packed[..packed.len() - 20], "cut off");
    refused("whole.nii.gz", &gzip(&bytes[..5000]), "cut off");
    let checksum = packed.len() - 6;
    packed[checksum] ^= 1;
    refused("checksum.nii.gz", &packed, "checksum");
    refused("complex.nii", &patched(70, &[32, 0]), "complex");
    refused("rank.nii", &patched(40, &[9, 0]), "dimensions");
    refused("alone.hdr", &patched(344, b"ni1"), ".img");
    refused("analyze.hdr", &patched(344, &[0; 4]), "Analyze");
    refused("empty.nii", b"", "empty");
    refused("text.nii", b"not a scan", "not in a format");
    assert_refused(folder.path().join("absent.nii"), &["absent.nii", "No such file"]);
}

proptest! {
    #![proptest_config(seeded(12))]

    #[test]
    fn chunks_of_any_size_fit_together(x in prop_oneof![1..70u32, 2040..2200u32], y in 1..70u32, z in 1..40u32) {
        let (folder, y) = (tempdir().unwrap(), if x > 70 { y % 8 + 1 } else { y });
        assert_ramp(&*open(write(folder.path().join("a.nii"), file_of_size([x, y, z]))), [1, 1, z, y, x]);
    }
}
