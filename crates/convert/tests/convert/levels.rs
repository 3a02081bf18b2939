//! Coarser levels against reducing the whole image at once.

use brickyard_convert::{ConvertOptions, Reduction};
use brickyard_pyramid::{
    ChannelInfo, Metadata, PageShape, Pyramid, SampleType, Samples, Source, downsample, with_samples,
};
use glam::{DAffine3, DVec3, dvec3};

use crate::support::{Folder, array, describe, listed, maxima, noise, numbers, open, ramp};

/// What each level of `store` should hold in its first channel.
fn expected(store: &dyn Source, reduction: Reduction) -> Vec<Samples> {
    let mut levels = vec![listed(store, 0).swap_remove(0)];
    for (index, pair) in store.metadata().levels.windows(2).enumerate() {
        let axes = pair[1].scale.cmpgt(pair[0].scale);
        let halved = with_samples!(levels[index], values => downsample(values, pair[0].extent, axes, reduction).into());
        levels.push(halved);
    }
    levels
}

#[test]
fn each_level_is_the_one_before_reduced() {
    for (extent, spacing) in [([2101, 13, 11], DVec3::ONE), ([9, 1030, 67], dvec3(1.0, 1.0, 5.0))] {
        let metadata =
            Metadata { world_from_voxel: DAffine3::from_scale(spacing), ..describe(SampleType::I16, extent) };
        let source = array(metadata, |at, _| f64::from(noise(at, 0) >> 28) * 100.0 - 500.0);
        for reduction in [Reduction::Mean, Reduction::Max, Reduction::Mode] {
            let folder = Folder::new();
            let store = folder.convert(&source, &ConvertOptions { reduction: Some(reduction), ..Default::default() });
            let (reduced, brightest) = (expected(&*store, reduction), expected(&*store, Reduction::Max));
            assert!(reduced.len() > 5);
            for level in 1..reduced.len() {
                assert!(listed(&*store, level)[0] == reduced[level], "{reduction:?}, level {level}");
                let has_max = reduction == Reduction::Max || (reduction == Reduction::Mean && level >= 2);
                let found = maxima(&*store, level).map(|found| found[0] == brightest[level]);
                assert_eq!(found, has_max.then_some(true), "{reduction:?}, level {level}");
            }
            let ladder = Pyramid::new(store.metadata(), PageShape::cube(32), 0).unwrap();
            assert!(ladder.levels[..reduced.len()].iter().all(|level| !level.grid.is_derived()));
        }
    }
}

#[test]
fn a_filament_that_the_mean_loses_keeps_its_brightness() {
    let source = array(describe(SampleType::U8, [1200, 20, 20]), |at, _| f64::from(at.y == 7 && at.z == 9));
    let folder = Folder::new();
    let store = folder.convert(&source, &ConvertOptions::default());
    assert_eq!(store.metadata().levels.len(), 6);
    for (level, stored) in store.metadata().levels.iter().enumerate().skip(2) {
        assert_eq!(numbers(&listed(&*store, level)[0]).sum::<f64>(), 0.0);
        assert_eq!(numbers(&maxima(&*store, level).unwrap()[0]).sum::<f64>(), f64::from(stored.extent.x));
    }
}

#[test]
fn max_levels_can_be_declined_or_deleted() {
    let source = array(describe(SampleType::U8, [600, 9, 9]), ramp);
    let (declined, deleted) = (Folder::new(), Folder::new());
    let store = declined.convert(&source, &ConvertOptions { max_levels: false, ..Default::default() });
    assert!(store.metadata().max_level(2).is_none() && !declined.output().join("max2").exists());
    deleted.convert(&source, &ConvertOptions::default());
    std::fs::remove_dir_all(deleted.output().join("max2")).unwrap();
    let store = open(&deleted.output());
    assert!(maxima(&*store, 2).is_none() && maxima(&*store, 3).unwrap()[0] == expected(&*store, Reduction::Max)[3]);
}

#[test]
fn labels_of_64_bits_are_never_averaged() {
    let (folder, big) = (Folder::new(), 2f64.powi(40));
    let source = array(describe(SampleType::U64, [200, 8, 8]), |at, _| if at.x % 4 == 3 { 7.0 } else { big });
    let store = folder.convert(&source, &ConvertOptions::default());
    assert!(numbers(&listed(&*store, 2)[0]).all(|label| label == big));
}

#[test]
fn colour_is_averaged_in_linear_light_and_weighted_by_alpha() {
    let check = |names: &[&str], premultiplied: bool, [even, odd]: [&'static [u8]; 2], expected: &[u8]| {
        let window = Some([0.0, 255.0]);
        let named = |name: &&str| ChannelInfo { name: Some((*name).into()), window, ..Default::default() };
        let mut metadata =
            Metadata { channels: names.iter().map(named).collect(), ..describe(SampleType::U8, [9000, 8, 1]) };
        metadata.colors.premultiplied = premultiplied;
        // The finest and the coarsest levels are made in different stages.
        for level in [1, 4] {
            let value = move |at: glam::UVec3, channel| {
                f64::from([even, odd][(at.x as usize >> (level - 1)) % 2][channel as usize])
            };
            let (folder, source) = (Folder::new(), array(metadata.clone(), value));
            let halved = listed(&*folder.convert(&source, &ConvertOptions::default()), level);
            let planes = halved.iter().map(Samples::as_bytes);
            // The last column of an odd level stands alone.
            assert!(
                planes.zip(expected).all(|(plane, &value)| plane[..500].iter().all(|&own| own == value)),
                "{names:?}"
            );
        }
    };
    let rgba = ["red", "green", "blue", "alpha"];
    check(&rgba[..3], false, [&[0, 0, 255], &[255, 0, 255]], &[188, 0, 255]);
    check(&rgba, false, [&[0, 0, 255, 255], &[255, 0, 255, 255]], &[188, 0, 255, 255]);
    check(&rgba, false, [&[255, 0, 0, 0], &[0, 200, 0, 255]], &[0, 200, 0, 128]);
    check(&rgba, true, [&[0, 0, 0, 0], &[0, 200, 0, 255]], &[0, 100, 0, 128]);
    // A quarter of the light.
    check(&["grey", "alpha"], false, [&[255, 50], &[0, 150]], &[137, 100]);
    // What is drawn as a photograph is averaged as one, and nothing else is.
    check(&["grey"], false, [&[0], &[255]], &[188]);
    check(&["red", "green", "blue", "far red"], false, [&[0; 4], &[254; 4]], &[127; 4]);
}
