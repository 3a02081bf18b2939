//! The ladder of levels, for pyramids as files really have them.

use brickyard_pyramid::{Grid, Metadata, PageShape, Pyramid, SampleType, StoredLevel};
use glam::{DAffine3, DVec3, UVec3, dvec3, uvec3};
use proptest::{prelude::*, test_runner::RngSeed};

const SHAPE: PageShape = PageShape::cube(32);

fn stored(extent: UVec3, spacing: DVec3, scales: &[[u32; 3]]) -> Metadata {
    let level = |scale: &[u32; 3]| {
        let scale = UVec3::from(*scale);
        StoredLevel { scale: scale.as_dvec3(), ..StoredLevel::full((extent / scale).max(UVec3::ONE), None) }
    };
    let levels = [[1; 3]].iter().chain(scales).map(level).collect();
    Metadata { world_from_voxel: DAffine3::from_scale(spacing), ..Metadata::new(SampleType::U8, levels) }
}

fn grids(metadata: &Metadata, first: usize) -> Vec<(usize, [u32; 3])> {
    let levels = Pyramid::new(metadata, SHAPE, first).expect("the level exists").levels;
    levels.iter().map(|level| (level.grid.stored, level.grid.halvings.to_array())).collect()
}

#[test]
fn stored_levels_are_adopted_and_continued_to_one_page() {
    let metadata = stored(UVec3::splat(256), DVec3::ONE, &[[2; 3], [4; 3]]);
    assert_eq!(grids(&metadata, 0), [(0, [0; 3]), (1, [0; 3]), (2, [0; 3]), (2, [1; 3])]);
    assert_eq!(grids(&metadata, 3), [(2, [1; 3])]);
    assert_eq!(Pyramid::new(&metadata, SHAPE, 4), None);
}

#[test]
fn steps_of_four_are_filled_and_steps_of_three_adopted() {
    let fours = stored(UVec3::splat(128), DVec3::ONE, &[[4; 3]]);
    assert_eq!(grids(&fours, 0), [(0, [0; 3]), (0, [1; 3]), (1, [0; 3])]);
    let threes = stored(UVec3::splat(243), DVec3::ONE, &[[3; 3], [9; 3]]);
    assert_eq!(grids(&threes, 0), [(0, [0; 3]), (1, [0; 3]), (2, [0; 3])]);
}

#[test]
fn thick_slices_are_halved_only_once_voxels_are_cubes() {
    let metadata = stored(uvec3(256, 256, 64), dvec3(1.0, 1.0, 4.0), &[[2, 2, 1], [4, 4, 1], [8, 8, 1]]);
    assert_eq!(grids(&metadata, 0), [(0, [0; 3]), (1, [0; 3]), (2, [0; 3]), (3, [0, 0, 1])]);
}

#[test]
fn an_image_has_flat_pages() {
    let shape = PageShape { size: uvec3(128, 128, 1), border: uvec3(8, 8, 0) };
    let pyramid = Pyramid::new(&stored(uvec3(1000, 300, 1), DVec3::ONE, &[]), shape, 0).unwrap();
    let pages: Vec<_> = pyramid.levels.iter().map(|level| level.pages.to_array()).collect();
    assert_eq!(pages, [[8, 3, 1], [4, 2, 1], [2, 1, 1], [1, 1, 1], [1, 1, 1], [1, 1, 1]]);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn every_level_covers_the_box_and_the_last_is_one_page(
        extent in prop::array::uniform3(1u32..5000),
        spacing in prop::array::uniform3(0.05f64..20.0),
        step in prop::array::uniform3(1u32..5),
        count in 0u32..5,
        centred: bool,
    ) {
        let scales: Vec<_> = (1..=count).map(|n| step.map(|step| step.pow(n))).collect();
        let mut metadata = stored(extent.into(), spacing.into(), &scales);
        for level in metadata.levels.iter_mut().filter(|_| !centred) {
            level.offset = (1.0 - level.scale) / 2.0;
        }
        let levels = Pyramid::new(&metadata, SHAPE, 0).unwrap().levels;
        prop_assert_eq!(levels[0].grid, Grid::stored(0));
        prop_assert_eq!(levels.last().unwrap().pages, UVec3::ONE);
        prop_assert!(levels.len() < 24 && levels.is_sorted_by_key(|level| level.footprint));
        for level in levels {
            let end = level.corner + (level.pages * SHAPE.size).as_dvec3() * level.scale;
            let slack = 0.01 * level.scale;
            prop_assert!(level.corner.cmple(slack).all() && (end + slack).cmpge(metadata.extent().as_dvec3()).all());
        }
    }
}
