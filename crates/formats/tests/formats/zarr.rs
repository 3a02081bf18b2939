//! Zarr and OME-Zarr.

use std::{fs, path::Path};

use brickyard_pyramid::{ChannelInfo, Samples};
use glam::{DVec3, UVec3};
use itertools::Itertools;
use proptest::prelude::*;
use serde_json::{Value, json};
use tempfile::tempdir;

use crate::support::*;

fn write_json(path: impl AsRef<Path>, document: Value) {
    write(path, document.to_string());
}

fn indices(shape: &[u32]) -> impl Iterator<Item = Vec<u32>> + use<> {
    shape.iter().map(|&length| 0..length).collect_vec().into_iter().multi_cartesian_product()
}

/// A version 2 array without chunks.
fn write_v2(path: &Path, shape: &[u32], changes: Value) {
    let mut array = json!({"zarr_format": 2, "shape": shape, "chunks": shape, "dtype": "<u2", "compressor": null,
        "filters": null, "fill_value": 0, "order": "C"});
    array.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    write_json(path.join(".zarray"), array);
}

/// An image with axes z, y, x, and for each level a shape and its transformations.
fn write_image(path: &Path, levels: &[([u32; 3], Value)]) {
    let mut datasets = Vec::new();
    for (index, (shape, transforms)) in levels.iter().enumerate() {
        write_v2(&path.join(index.to_string()), shape, json!({}));
        datasets.push(json!({"path": index.to_string(), "coordinateTransformations": transforms}));
    }
    write_json(path.join(".zattrs"), json!({"multiscales": [{"axes": ["z", "y", "x"], "datasets": datasets}]}));
}

fn scale(scale: [f64; 3]) -> Value {
    json!([{"type": "scale", "scale": scale}])
}

fn placed(scale: [f64; 3], translation: [f64; 3]) -> Value {
    json!([{"type": "scale", "scale": scale}, {"type": "translation", "translation": translation}])
}

/// A 4 × 8 ramp in two shards of four chunks, with the fill value 9. The second shard and the last chunk are absent.
pub fn write_sharded(path: &Path, index_location: &str, chunk_bytes: usize) {
    let sharding = json!({"chunk_shape": [2, 2], "codecs": [{"name": "bytes"}, {"name": "zstd", "configuration": {"level": 1, "checksum": false}}],
        "index_codecs": [{"name": "bytes"}], "index_location": index_location});
    write_json(
        path.join("zarr.json"),
        json!({"zarr_format": 3, "node_type": "array", "shape": [4, 8], "data_type": "uint16",
        "chunk_grid": {"name": "regular", "configuration": {"chunk_shape": [4, 4]}}, "fill_value": 9,
        "chunk_key_encoding": {"name": "default"}, "codecs": [{"name": "sharding_indexed", "configuration": sharding}]}),
    );
    let (mut data, mut index) = (Vec::new(), Vec::new());
    for [top, left] in [[0, 0], [0, 2], [2, 0]] {
        let values = indices(&[2, 2]).flat_map(|at| (ramp([0, 0, 0, top + at[0], left + at[1]]) as u16).to_le_bytes());
        let packed =
            zstd::bulk::compress(&values.pad_using(chunk_bytes, |_| 0).take(chunk_bytes).collect_vec(), 1).unwrap();
        index.extend([data.len() as u64 + if index_location == "start" { 64 } else { 0 }, packed.len() as u64]);
        data.extend(packed);
    }
    let index = index.into_iter().chain([u64::MAX; 2]).flat_map(u64::to_le_bytes).collect_vec();
    write(path.join("c/0/0"), if index_location == "start" { [index, data] } else { [data, index] }.concat());
}

proptest! {
    #![proptest_config(seeded(48))]

    #[test]
    fn axes_are_found_by_name_in_any_layout(
        axes in proptest::sample::subsequence(vec![0usize, 1, 2], 0..=3).prop_map(|axes| [axes, vec![3, 4]].concat()).prop_shuffle(),
        lengths in prop::array::uniform5(1..5u32),
        sides in prop::array::uniform5(1..4u32),
        (fortran, big_endian, nested) in any::<(bool, bool, bool)>(),
    ) {
        let folder = tempdir().unwrap();
        let pick = |all: [u32; 5]| axes.iter().map(|&axis| all[axis]).collect_vec();
        let (shape, chunk) = (pick(lengths), pick(sides));
        let mut changes = json!({"chunks": chunk, "order": if fortran { "F" } else { "C" }, "dtype": if big_endian { ">u2" } else { "<u2" }});
        if nested {
            changes["dimension_separator"] = "/".into();
        }
        write_v2(&folder.path().join("0"), &shape, changes);
        let names = axes.iter().map(|&axis| json!({"name": &"tczyx"[axis..=axis]})).collect_vec();
        write_json(folder.path().join(".zattrs"), json!({"multiscales": [{"axes": names, "datasets": [{"path": "0"}]}]}));
        for tile in indices(&shape.iter().zip(&chunk).map(|(length, &side)| length.div_ceil(side)).collect_vec()) {
            let within = indices(&chunk).sorted_by_key(|at| if fortran { at.iter().rev().copied().collect() } else { at.clone() });
            let bytes = within.flat_map(|at| {
                let mut position = [0; 5];
                (0..axes.len()).for_each(|stored| position[axes[stored]] = tile[stored] * chunk[stored] + at[stored]);
                if big_endian { (ramp(position) as u16).to_be_bytes() } else { (ramp(position) as u16).to_le_bytes() }
            });
            write(folder.path().join("0").join(tile.iter().join(if nested { "/" } else { "." })), bytes.collect_vec());
        }
        assert_ramp(&*open(folder.path()), std::array::from_fn(|axis| if axes.contains(&axis) { lengths[axis] } else { 1 }));
    }
}

#[test]
fn exactly_the_absent_chunks_and_shards_read_as_the_fill() {
    for index_location in ["start", "end"] {
        let folder = tempdir().unwrap();
        write_sharded(folder.path(), index_location, 8);
        let source = open(folder.path());
        assert_eq!(source.metadata().levels[0].chunk, Some(UVec3::new(2, 2, 1)));
        let at_open = source.bytes_read();
        assert_values(&*source, 0, |at @ [.., y, x]| if x >= 4 || (x >= 2 && y >= 2) { 9.0 } else { ramp(at) });
        let shard_bytes = fs::metadata(folder.path().join("c/0/0")).unwrap().len();
        assert_eq!(source.bytes_read() - at_open, shard_bytes, "the index is read once");
    }
}

#[test]
fn every_kind_of_sample_stays_exact() {
    let folder = tempdir().unwrap();
    let first = |dtype: &str, fill: Value, chunk: &[u8]| {
        write_v2(folder.path(), &[1, 2], json!({"dtype": dtype, "fill_value": fill, "chunks": [1, 1]}));
        write(folder.path().join("0.0"), chunk);
        let source = open(folder.path());
        reads(&*source, 0).iter().map(|request| read(&*source, request).unwrap()).collect_vec()
    };
    assert_eq!(
        first(">u8", json!(1u64 << 40), &(u64::MAX - 1).to_be_bytes()),
        [Samples::U64(vec![u64::MAX - 1]), Samples::U64(vec![1 << 40])]
    );
    assert_eq!(first("|b1", json!(false), &[1]), [Samples::U8(vec![1]), Samples::U8(vec![0])]);
    assert_eq!(first("<f2", json!(0.5), &[0, 0xc1]), [Samples::F32(vec![-2.5]), Samples::F32(vec![0.5])]);
    let floats = first("<f8", json!("NaN"), &f64::INFINITY.to_le_bytes());
    assert!(floats[0].get(0) == Some(f64::INFINITY) && floats[1].get(0).unwrap().is_nan());
}

#[test]
fn a_marker_stays_put_with_or_without_translations() {
    let (shapes, steps) =
        ([[10, 37, 41], [10, 13, 10], [5, 5, 2]], [[1.0, 1.0, 1.0], [1.0, 3.0, 4.0], [2.0, 9.0, 16.0]]);
    let spacing = DVec3::new(2.0, 0.5, 0.25);
    let transforms: [&dyn Fn(DVec3) -> Value; 4] = [
        &|step| placed((step * spacing).into(), (7.0 + (step - 1.0) / 2.0 * spacing).into()),
        &|step| scale((step * spacing).into()),
        &|_| scale(spacing.into()),
        &|_| Value::Null,
    ];
    for transforms in transforms {
        let folder = tempdir().unwrap();
        write_image(folder.path(), &[0, 1, 2].map(|level| (shapes[level], transforms(steps[level].into()))));
        let source = open(folder.path());
        // Sizes alone cannot tell that 10 became 2 by a step of 4 rather than 5.
        let known = if transforms(DVec3::ONE) == transforms(DVec3::splat(2.0)) { 2 } else { 3 };
        for (level, [z, y, x]) in source.metadata().levels.iter().zip(steps).take(known) {
            assert_eq!((level.scale, level.offset), (DVec3::new(x, y, z), DVec3::ZERO));
        }
    }
}

#[test]
fn a_translation_places_the_centre_of_the_first_voxel() {
    let folder = tempdir().unwrap();
    write_image(
        folder.path(),
        &[([8; 3], placed([1.0, 2.0, 3.0], [10.0, 20.0, 30.0])), ([4; 3], placed([2.0, 4.0, 6.0], [10.0, 21.0, 34.5]))],
    );
    let source = open(folder.path());
    assert_position(&*source, [1, 1, 1], [33.0, 22.0, 11.0]);
    assert_eq!(source.metadata().levels[1].offset, DVec3::new(1.0, 0.0, -0.5));
}

#[test]
fn mixed_units_an_overall_transform_and_partial_omero_are_understood() {
    let folder = tempdir().unwrap();
    write_v2(&folder.path().join("s0"), &[3, 2, 2, 2], json!({}));
    let axes = json!([{"name": "stain", "type": "channel"}, {"name": "depth", "type": "space", "unit": "micrometer"},
        {"name": "Y", "type": "space", "unit": "nanometer"}, {"name": "X", "type": "space", "unit": "nm"}]);
    let overall =
        json!([{"type": "scale", "scale": [1, 2, 3, 4]}, {"type": "translation", "translation": [0, 1, 0, 5]}]);
    let omero = json!({"channels": [{"label": "DAPI", "color": "#00ff00", "window": {"start": "5", "end": 9}}, {"active": false, "window": {"min": 0}}]});
    let multiscale = json!({"axes": axes, "datasets": [{"path": "s0"}], "coordinateTransformations": overall});
    write_json(folder.path().join(".zattrs"), json!({"ome": {"multiscales": [multiscale], "omero": omero}}));
    let source = open(folder.path());
    assert_position(&*source, [1, 1, 1], [9.0, 3.0, 3000.0]);
    assert_eq!(source.metadata().unit.as_deref(), Some("nanometer"));
    let dapi = ChannelInfo {
        name: Some("DAPI".into()),
        color: Some([0.0, 1.0, 0.0]),
        window: Some([5.0, 9.0]),
        hidden: false,
    };
    assert_eq!(
        source.metadata().channels,
        [dapi, ChannelInfo { hidden: true, ..ChannelInfo::default() }, ChannelInfo::default()]
    );
}

/// Wells B/2 and C/1 hold an image 3 and 4 voxels wide; A/1 was never filled.
pub fn write_plate(path: &Path) {
    write_json(path.join(".zattrs"), json!({"plate": {"wells": [{"path": "A/1"}, {"path": "B/2"}, {"path": "C/1"}]}}));
    for (well, width) in [("B/2", 3), ("C/1", 4)] {
        write_json(path.join(well).join(".zattrs"), json!({"well": {"images": [{"path": "0"}]}}));
        write_image(&path.join(well).join("0"), &[([1, 2, width], Value::Null)]);
    }
}

#[test]
fn a_plate_opens_at_its_first_filled_well_however_its_path_is_written() {
    let folder = tempdir().unwrap();
    write_plate(&folder.path().join("plaque n° 1"));
    for path in ["plaque n° 1", "plaque n° 1/", "plaque n° 1/.zattrs", "plaque n° 1/B/2"] {
        assert_eq!(shape(&*open(folder.path().join(path))), [1, 1, 1, 2, 3]);
    }
    write_sharded(&folder.path().join("array"), "end", 8);
    assert_eq!(shape(&*open(folder.path().join("array/zarr.json"))), [1, 1, 1, 4, 8]);
}

#[test]
fn a_damaged_shard_is_an_error_that_names_it() {
    let folder = tempdir().unwrap();
    let shard = folder.path().join("c/0/0");
    for index_location in ["start", "end"] {
        write_sharded(folder.path(), index_location, 8);
        let bytes = fs::read(&shard).unwrap();
        for len in 0..bytes.len() {
            write(&shard, &bytes[..len]);
            assert_refused(folder.path(), &["c/0/0"]);
        }
    }
    for chunk_bytes in [6, 10] {
        write_sharded(folder.path(), "end", chunk_bytes);
        assert_refused(folder.path(), &["c/0/0", "chunk [0, 0] is damaged"]);
    }
}

#[test]
fn damaged_levels_and_chunks_are_named() {
    let folder = tempdir().unwrap();
    let (root, level) = (folder.path(), folder.path().join("1"));
    write_image(root, &[([2; 3], Value::Null), ([1; 3], Value::Null)]);
    write(level.join("0.0.0"), [1, 2, 3]);
    assert_refused(root, &["1/0.0.0", "damaged"]);
    for compressor in [
        json!({"id": "gzip", "level": 1}),
        json!({"id": "zstd", "level": 1}),
        json!({"id": "blosc", "cname": "lz4", "clevel": 5, "shuffle": 1}),
    ] {
        write_v2(&level, &[1; 3], json!({"compressor": compressor}));
        assert_refused(root, &["1/0.0.0", "damaged"]);
    }
    for (changes, cause) in [
        (json!({"compressor": {"id": "imagecodecs_jpegxl"}}), "imagecodecs_jpegxl"),
        (json!({"dtype": "<c8", "fill_value": [0, 0]}), "complex64"),
        (json!({"dtype": "<i2"}), "level 1 differs"),
        (json!({"chunks": [4096, 4096, 4096]}), "the limit"),
        (json!({"chunks": [0, 1, 1]}), "not valid"),
    ] {
        write_v2(&level, &[1; 3], changes);
        assert_refused(root, &[cause]);
    }
    write(level.join(".zarray"), "{\"shape\": [1,");
    assert_refused(root, &["1/.zarray", "JSON"]);
    fs::remove_dir_all(&level).unwrap();
    assert_refused(root, &["/1:", "missing"]);
}

#[cfg(unix)]
#[test]
fn a_link_to_content_that_was_not_fetched_is_not_an_absent_chunk() {
    let folder = tempdir().unwrap();
    write_v2(folder.path(), &[2, 2], json!({}));
    std::os::unix::fs::symlink("elsewhere", folder.path().join("0.0")).unwrap();
    assert_refused(folder.path(), &["0.0", "link"]);
}

#[test]
fn paths_cannot_lead_out_of_the_store() {
    let folder = tempdir().unwrap();
    let (outside, store) = (folder.path().join("outside"), folder.path().join("store"));
    write_v2(&outside, &[2, 2], json!({}));
    for path in ["../outside", "a/../../outside", "..\\outside", outside.to_str().unwrap()] {
        for attributes in
            [json!({"multiscales": [{"datasets": [{"path": path}]}]}), json!({"plate": {"wells": [{"path": path}]}})]
        {
            write_json(store.join(".zattrs"), attributes);
            assert_refused(&store, &["leads out"]);
        }
    }
}

#[test]
fn every_codec_gives_the_values_that_zarr_python_wrote() {
    for name in ["blosc", "bz2", "crc32c", "gzip", "nested", "zlib", "zstd"] {
        assert_ramp(&*open(fixture("zarr").join(name)), [1, 1, 2, 4, 6]);
    }
}

#[test]
fn a_level_that_lies_elsewhere_is_refused() {
    for transforms in
        [scale([1e-9; 3]), scale([1e300; 3]), placed([2.0; 3], [0.0, 0.0, 1e6]), placed([2.0; 3], [-99.0; 3])]
    {
        let folder = tempdir().unwrap();
        write_image(folder.path(), &[([8; 3], Value::Null), ([4; 3], transforms)]);
        assert_refused(folder.path(), &["level 1", "over level 0"]);
    }
}
