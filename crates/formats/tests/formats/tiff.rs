//! TIFF.

use std::fs;

use glam::DVec3;
use tempfile::tempdir;

use crate::support::*;

#[test]
fn an_imagej_stack_with_one_directory_gives_all_its_planes() {
    for name in ["imagej_one_directory.tif", "imagej_deflate.tif"] {
        let source = open(fixture(name));
        assert_ramp(&*source, [2, 2, 3, 4, 5]);
        assert_position(&*source, [1, 1, 1], [0.5, 0.25, 3.0]);
        let metadata = source.metadata();
        assert_eq!(metadata.unit.as_deref(), Some("micrometer"));
        assert_eq!(
            (metadata.channels[1].color, metadata.channels[1].window),
            (Some([0.0, 1.0, 0.0]), Some([5.0, 200.0]))
        );
    }
}

#[test]
fn every_layout_gives_the_same_values() {
    for name in ["planar_lzw.tif", "tiled_zstd.tif", "float_predictor.tif", "twelve_bits.tif", "jpeg2000.tif"] {
        assert_ramp(&*open(fixture(name)), [1, 3, 2, 18, 19]);
    }
}

#[test]
fn subifds_are_levels_and_other_images_can_be_picked() {
    let folder = tempdir().unwrap();
    let path = write(folder.path().join("renamed.tif"), fs::read(fixture("pyramid.ome.tif")).unwrap());
    let source = open(&path);
    assert_ramp(&*source, [1, 2, 2, 18, 19]);
    assert_values(&*source, 1, |[t, c, z, y, x]| ramp([t, c, z, 2 * y, 2 * x]));
    assert_position(&*source, [1, 1, 1], [200.0, 300.0, 2000.0]);
    let metadata = source.metadata();
    assert_eq!((metadata.levels[1].scale, metadata.unit.as_deref()), (DVec3::new(2.0, 2.0, 1.0), Some("nanometer")));
    assert_eq!(
        (metadata.channels[1].name.as_deref(), metadata.channels[1].color),
        (Some("GFP"), Some([0.0, 1.0, 0.0]))
    );
    assert_eq!(image_names(&path), ["cells", "overview"]);
    assert_ramp(&*try_open(&path, &picking("overview")).unwrap(), [1, 1, 1, 4, 5]);
}

#[test]
fn an_image_may_span_files() {
    assert_ramp(&*open(fixture("split/b.ome.tif")), [1, 2, 3, 4, 5]);
    let folder = tempdir().unwrap();
    assert_refused(
        write(folder.path().join("a.ome.tif"), fs::read(fixture("split/a.ome.tif")).unwrap()),
        &["b.ome.tif", "missing"],
    );
}

#[test]
fn a_slides_label_and_thumbnail_are_not_levels() {
    let source = open(fixture("slide.svs"));
    assert_eq!(source.metadata().levels.iter().map(|level| level.scale.x).collect::<Vec<_>>(), [1.0, 4.0]);
    assert_eq!(
        (source.metadata().spacing().x, image_names(fixture("slide.svs"))),
        (0.25, vec!["0".into(), "1".into(), "label".into()])
    );
    // Level 0 is coded as RGB, and level 1 as YCbCr. JPEG rings near the padding of a tile, so only a corner counts.
    for level in 0..2 {
        for_each(&*source, level, |at, value| {
            assert!(
                at[3].max(at[4]) >= 12 || (value - [200.0, 40.0, 120.0][at[1] as usize]).abs() <= 2.0,
                "level {level} has {value} at {at:?}"
            )
        })
        .unwrap();
    }
}

#[test]
fn a_print_resolution_is_no_spacing() {
    let (printed, measured) = (open(fixture("planar_lzw.tif")), open(fixture("tiled_zstd.tif")));
    assert_eq!((printed.metadata().spacing(), printed.metadata().unit.as_deref()), (DVec3::ONE, None));
    assert_position(&*measured, [1, 1, 0], [0.5, 0.5, 0.0]);
}

#[test]
fn unsupported_kinds_are_refused_by_name() {
    assert_refused(fixture("lzma.tif"), &["lzma.tif", "LZMA"]);
}

#[test]
fn a_file_that_is_cut_off_is_an_error() {
    let folder = tempdir().unwrap();
    for name in ["imagej_one_directory.tif", "imagej_deflate.tif", "planar_lzw.tif", "tiled_zstd.tif"] {
        let bytes = fs::read(fixture(name)).unwrap();
        for len in (4..bytes.len() - 32).step_by(97) {
            assert_refused(write(folder.path().join(name), &bytes[..len]), &[name]);
        }
    }
}
