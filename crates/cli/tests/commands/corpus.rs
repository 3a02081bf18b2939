//! These need the sample files in `../shared`.

use std::{fs, path::Path};

use serde_json::Value;

use crate::support::*;

fn corpus() -> std::path::PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/corpus")
}

#[test]
fn statistics_are_of_real_finite_values() {
    let manifest: Value = serde_json::from_slice(&fs::read(corpus().join("manifest.json")).unwrap()).unwrap();
    for path in ["nifti/functional.nii", "nifti/resampled_anat_moved.nii", "ome-zarr/6001240_labels_v0.5.zarr"] {
        let truth =
            &manifest["entries"].as_array().unwrap().iter().find(|entry| entry["path"] == path).unwrap()["truth"];
        let info: Value = serde_json::from_slice(&succeed(&corpus(), &format!("info {path} --json --stats"))).unwrap();
        for key in ["min", "max", "mean"] {
            assert!((info[key].as_f64().unwrap() / truth[key].as_f64().unwrap() - 1.0).abs() < 1e-9, "{key} of {path}");
        }
    }
}

#[test]
fn a_brain_is_framed_and_exposed_with_no_options() {
    let folder = tempfile::tempdir().unwrap();
    fs::copy(corpus().join("nifti/ch2better.nii.gz"), folder.path().join("brain.nii.gz")).unwrap();
    succeed(folder.path(), "render brain.nii.gz -o brain.png --size 160x120");
    let (.., rgb) = pixels(&folder.path().join("brain.png"));
    let count =
        |range: std::ops::RangeInclusive<u8>| rgb.iter().filter(|part| range.contains(part)).count() * 100 / rgb.len();
    assert!(count(80..=250) > 30 && count(255..=255) == 0);
    assert!(rgb[..3 * 160].iter().chain(&rgb[3 * 160 * 119..]).all(|&part| part == 0));
}

#[test]
fn the_fox_is_orange_and_a_palette_gives_its_colours() {
    let folder = tempfile::tempdir().unwrap();
    let out = folder.path().join("out.png");
    let colors = |input: &str| {
        succeed(&corpus(), &format!("render {input} --size 160x120 -o {}", out.display()));
        pixels(&out).2
    };
    assert_eq!(report(&corpus(), "info gltf/Fox.glb")["triangles"], 576);
    assert!(colors("gltf/Fox.glb").chunks(3).filter(|rgb| rgb[0] > 130 && rgb[2] < 70).count() > 1500);
    assert!(
        colors("tiff/codecs/palette-1c-8b.tiff").chunks(3).filter(|rgb| rgb[0].abs_diff(rgb[2]) > 30).count() > 1500
    );
}
