//! DICOM.

use std::{fs, path::Path};

use brickyard_pyramid::{SampleType, Space};
use tempfile::{TempDir, tempdir};

use crate::support::*;

fn copy(name: &str, to: &Path) {
    write(to, fs::read(fixture("dicom").join(name)).unwrap());
}

/// Some slices of the tilted series, under names that put them out of order.
fn tilted(slices: &[u32]) -> TempDir {
    let folder = tempdir().unwrap();
    slices
        .iter()
        .for_each(|z| copy(&format!("tilted{z}.dcm"), &folder.path().join(format!("DICOM/SE0/IM{}", z * 3 % 4))));
    folder
}

#[test]
fn slices_are_ordered_and_sheared_by_position_each_with_its_slope() {
    let folder = tilted(&[0, 1, 2, 3]);
    write(folder.path().join("DICOM/SE0/Thumbs.db"), "stray");
    // An index begins as a picture does, but has no rows and no pixels.
    let picture = fs::read(fixture("dicom/tilted0.dcm")).unwrap();
    let image_attributes = picture.windows(4).position(|tag| tag == [0x28, 0, 2, 0]).unwrap();
    write(folder.path().join("DICOMDIR"), &picture[..image_attributes]);
    copy("tilted1.dcm", &folder.path().join("DICOM/SE0/copy"));
    let source = open(folder.path());
    assert_ramp(&*source, [1, 1, 4, 4, 5]);
    assert_position(&*source, [1, 1, 3], [-2.0, -2.4, 12.0 + 1.8]);
}

#[test]
fn uneven_gaps_are_filled_so_that_every_slice_stays_in_place() {
    let folder = tilted(&[0, 1, 3]);
    let source = open(folder.path());
    assert_ramp(&*source, [1, 1, 4, 4, 5]);
    assert_position(&*source, [0, 0, 3], [0.0, 0.0, 12.0]);
}

#[test]
fn two_series_in_a_folder_are_kept_apart() {
    let folder = tilted(&[0, 1, 2, 3]);
    copy("lossless.dcm", &folder.path().join("DICOM/SE0/A"));
    assert_eq!(image_names(folder.path()), ["1 tilted", "3 lossless"]);
    assert_ramp(&*open(folder.path()), [1, 1, 4, 4, 5]);
    assert_eq!(shape(&*try_open(folder.path(), &picking("3 lossless")).unwrap()), [1, 1, 1, 4, 5]);
}

#[test]
fn an_enhanced_file_overlays_the_same_scan_as_nifti() {
    let (source, nifti) = (open(fixture("dicom/enhanced.dcm")), open(fixture("qform.nii")));
    let metadata = source.metadata();
    assert_eq!(
        (shape(&*source), metadata.sample_type, metadata.space),
        ([2, 1, 3, 4, 5], SampleType::I16, Space::Anatomical)
    );
    // The NIfTI's axes are left-handed, so its slices run against DICOM's normal.
    assert_values(&*source, 0, |[t, c, z, y, x]| ramp([t, c, 2 - z, y, x]) * -0.5 + 10.0);
    for [x, y, z] in [[0, 0, 0], [4, 0, 0], [0, 3, 0], [1, 1, 2]] {
        let expected = nifti.metadata().world_from_voxel.transform_point3([x, y, 2 - z].map(f64::from).into());
        assert_position(&*source, [x, y, z], expected.into());
    }
}

#[test]
fn signed_twelve_bit_samples_survive_every_coding() {
    for name in ["lossless", "jpeg2000", "bare"] {
        assert_values(&*open(fixture(&format!("dicom/{name}.dcm"))), 0, |at| ramp(at) - 10.0);
    }
}

#[test]
fn a_slope_that_a_converter_left_untyped_still_applies() {
    let (folder, mut bytes) = (tempdir().unwrap(), fs::read(fixture("dicom/jpeg2000.dcm")).unwrap());
    let pixels = bytes.windows(4).position(|tag| tag == [0xe0, 0x7f, 0x10, 0]).unwrap();
    bytes.splice(pixels..pixels, *b"\x28\0\x53\x10UN\0\0\x04\0\0\x000.25");
    assert_values(&*open(write(folder.path().join("a.dcm"), bytes)), 0, |at| (ramp(at) - 10.0) * 0.25);
}

#[test]
fn monochrome1_has_a_reversed_window() {
    assert_eq!(open(fixture("dicom/lossless.dcm")).metadata().channels[0].window, Some([90.0, -10.0]));
}

#[test]
fn faults_are_named() {
    assert_refused(fixture("dicom/jpeg_ls.dcm"), &["jpeg_ls.dcm", "JPEG-LS"]);
    let folder = tilted(&[0, 1]);
    let bytes = fs::read(fixture("dicom/tilted2.dcm")).unwrap();
    write(folder.path().join("DICOM/SE0/short"), &bytes[..bytes.len() - 1]);
    assert_refused(folder.path(), &["SE0/short", "cut off"]);
    for name in ["tilted0.dcm", "lossless.dcm", "enhanced.dcm"] {
        let bytes = fs::read(fixture("dicom").join(name)).unwrap();
        for len in (0..bytes.len() - 8).step_by(3) {
            assert_refused(write(folder.path().join(name), &bytes[..len]), &[name]);
        }
    }
}
