//! Public files against the values that other libraries found in them. The corpus lies at `../shared/corpus`.

use std::{fs, path::PathBuf};

use brickyard_formats::OpenOptions;
use brickyard_pyramid::{Metadata, Sample, Source, with_samples};
use glam::{DVec3, UVec3};
use serde_json::Value;

use crate::support::{image_names, picking, read, reads, shape, try_open};

fn corpus() -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("../../../shared/corpus")
}

fn check_format(format: &str) {
    let manifest =
        fs::read(corpus().join("manifest.json")).expect("the corpus is missing; `--skip corpus` leaves these out");
    let manifest: Value = serde_json::from_slice(&manifest).unwrap();
    let entries: Vec<_> = items(&manifest["entries"]).iter().filter(|entry| entry["format"] == format).collect();
    assert!(!entries.is_empty());
    for entry in entries {
        let (path, truth) = (entry["path"].as_str().unwrap(), &entry["truth"]);
        check_image(path, &OpenOptions::default(), truth);
        let others = items(&truth["other_images"]).len() + items(&truth["other_series"]).len();
        assert_eq!(image_names(corpus().join(path)).len(), 1 + others, "{path}");
        for other in items(&truth["other_images"]) {
            check_image(path, &picking(other["group"].as_str().unwrap()), other);
        }
    }
}

fn check_image(path: &str, options: &OpenOptions, truth: &Value) {
    let source = try_open(corpus().join(path), options).unwrap();
    assert_eq!(
        shape(&*source),
        ["t", "c", "z", "y", "x"].map(|axis| truth["shape"][axis].as_u64().unwrap_or(1) as u32),
        "{path}"
    );
    assert_eq!(
        source.metadata().sample_type.name(),
        truth["dtype"].as_str().unwrap().replace("bool", "uint8"),
        "{path}"
    );
    check_placement(path, source.metadata(), truth);
    check_levels(path, &*source, truth);
    check_values(path, &*source, truth);
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn number(value: &Value) -> f64 {
    value.as_f64().or(value.as_bool().map(f64::from)).unwrap()
}

/// The entry for an axis, out of a list in the order of the stored axes.
fn along(truth: &Value, list: &Value, axis: &str) -> Option<f64> {
    list[items(&truth["axes"]).iter().position(|name| name == axis)?].as_f64()
}

#[track_caller]
fn assert_close(path: &str, what: &str, found: f64, expected: f64, slack: f64) {
    assert!((found - expected).abs() <= slack + 1e-6 * expected.abs(), "{path}: {what} is {found}, not {expected}");
}

fn check_placement(path: &str, metadata: &Metadata, truth: &Value) {
    for (index, axis) in ["x", "y", "z"].into_iter().enumerate() {
        let expected = truth["spacing"][axis].as_f64().or(truth["spacing"].is_null().then_some(1.0));
        expected.inspect(|&expected| assert_close(path, "spacing", metadata.spacing()[index], expected, 0.0));
    }
    let unit = truth["unit"].as_str().map(|unit| match unit {
        "mm" => "millimeter",
        "micron" | "µm" => "micrometer",
        unit => unit,
    });
    assert_eq!(metadata.unit.as_deref(), unit, "{path}");
    let columns = metadata.world_from_voxel.to_cols_array_2d();
    let toward_ras = if truth["space"] == "left-posterior-superior" { [-1.0, -1.0, 1.0] } else { [1.0; 3] };
    for (found, expected) in
        columns.iter().zip(items(&truth["space_directions"]).iter().take(3).chain([&truth["space_origin"]]))
    {
        for (row, part) in items(expected).iter().enumerate() {
            assert_close(path, "direction", found[row], number(part) * toward_ras[row], 1e-9);
        }
    }
    for (row, expected) in items(&truth["affine"]).iter().take(3).enumerate() {
        (0..4).for_each(|column| assert_close(path, "affine", columns[column][row], number(&expected[column]), 1e-9));
    }
}

fn check_levels(path: &str, source: &dyn Source, truth: &Value) {
    let metadata = source.metadata();
    assert_eq!(metadata.levels.len(), items(&truth["levels"]).len().max(1), "{path}");
    for (index, (level, expected)) in metadata.levels.iter().zip(items(&truth["levels"])).enumerate() {
        let first_centre = metadata.world_from_voxel.transform_point3(level.offset + (level.scale - 1.0) / 2.0);
        let found = [
            ("shape", level.extent.as_dvec3()),
            ("scale", level.scale * metadata.spacing()),
            ("translation", first_centre),
        ];
        for ((key, found), (at, axis)) in itertools::iproduct!(found, ["x", "y", "z"].into_iter().enumerate()) {
            along(truth, &expected[key], axis).inspect(|&expected| assert_close(path, key, found[at], expected, 1e-9));
        }
        let uncovered: DVec3 = metadata.extent().as_dvec3() / level.scale - level.extent.as_dvec3();
        assert!(uncovered.abs().max_element() < 1.0, "{path}: level {index} covers another region");
        read(source, reads(source, index).last().unwrap()).unwrap();
    }
}

fn check_values(path: &str, source: &dyn Source, truth: &Value) {
    let metadata = source.metadata();
    let slack = if path.ends_with(".jpg") || truth["compression"] == "JPEG" { 3.0 } else { 0.0 };
    let (mut low, mut high, mut probed) = (f64::INFINITY, f64::NEG_INFINITY, 0);
    let mut sums = vec![(0.0, 0.0); metadata.channels.len()];
    for request in reads(source, 0) {
        let (samples, voxels) = (read(source, &request).unwrap(), request.region.count() as usize);
        with_samples!(samples, values => for (channel, values) in request.channels.clone().zip(values.chunks(voxels)) {
            let (mut sum, mut count) = (0.0, 0.0);
            for value in values.iter().map(|value| metadata.rescale.apply(value.to_f64())).filter(|value| value.is_finite()) {
                (low, high, sum, count) = (low.min(value), high.max(value), sum + value, count + 1.0);
            }
            sums[channel as usize].0 += sum;
            sums[channel as usize].1 += count;
        });
        for probe in items(&truth["probes"]) {
            let [t, c, z, y, x] =
                ["t", "c", "z", "y", "x"].map(|axis| along(truth, &probe["index"], axis).unwrap_or(0.0) as u32);
            let (at, region) = (UVec3::new(x, y, z), request.region);
            if t == request.time
                && request.channels.contains(&c)
                && at.cmpge(region.start).all()
                && at.cmplt(region.end).all()
            {
                let stored = samples.get((c - request.channels.start) as usize * voxels + region.index_of(at)).unwrap();
                assert_close(path, "a probe", metadata.rescale.apply(stored), number(&probe["value"]), slack);
                probed += 1;
            }
        }
    }
    assert_eq!(probed, items(&truth["probes"]).len(), "{path}");
    let (sum, count) = sums.iter().fold((0.0, 0.0), |total, part| (total.0 + part.0, total.1 + part.1));
    assert_close(path, "min", low, number(&truth["min"]), slack);
    assert_close(path, "max", high, number(&truth["max"]), slack);
    assert_close(path, "mean", sum / count, number(&truth["mean"]), slack / 10.0);
    for ((sum, count), expected) in sums.iter().zip(items(&truth["channel_means"])) {
        assert_close(path, "a channel's mean", sum / count, number(expected), slack / 10.0);
    }
}

#[test]
fn nifti() {
    check_format("nifti");
}

#[test]
fn ome_zarr() {
    check_format("ome-zarr");
}

#[test]
fn zarr() {
    check_format("zarr");
}

#[test]
fn nrrd() {
    check_format("nrrd");
}

#[test]
fn mrc() {
    check_format("mrc");
}

#[test]
fn image() {
    check_format("image");
}

#[test]
fn tiff() {
    check_format("tiff");
}

#[test]
fn dicom() {
    check_format("dicom");
}
