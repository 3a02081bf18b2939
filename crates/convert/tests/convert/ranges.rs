//! The value ranges that a reader finds in a store. Edits by other tools are in `peers`.

use std::fs;

use brickyard_convert::ConvertOptions;
use brickyard_pyramid::{PageShape, Pyramid, Read, Region, SampleType, Source};
use glam::{UVec3, uvec3};
use itertools::Itertools;
use pollster::block_on;
use proptest::{prelude::*, test_runner::TestRunner};

use crate::support::{Folder, array, bounds, describe, noise, numbers, open, ramp};

fn true_range(source: &dyn Source, level: usize, region: Region) -> [f64; 2] {
    let samples = block_on(source.read(Read { level, time: 0, channels: 0..1, region })).expect("it reads");
    numbers(&samples).minmax().into_option().expect("it is not empty").into()
}

/// Rare spikes of either sign, so that every box has its own range, and whole chunks of zeros.
fn spikes(at: UVec3, _: u32) -> f64 {
    let noise = noise(at, 0);
    if noise >> 24 == 0 && !(64..128).contains(&at.x) { f64::from(noise as u16) - 32768.0 } else { 0.0 }
}

#[test]
fn bounds_are_exact_for_bordered_pages() {
    let folder = Folder::new();
    let store = folder.convert(&array(describe(SampleType::I16, [289, 97, 66]), spikes), &ConvertOptions::default());
    for (side, border) in [(32, 1), (32, 2), (64, 1), (64, 2)] {
        let shape = PageShape { size: UVec3::splat(side), border: UVec3::splat(border) };
        for rung in Pyramid::new(store.metadata(), shape, 0).unwrap().levels.iter().filter(|it| !it.grid.is_derived()) {
            let levels = [Some(rung.grid.stored), store.metadata().max_level(rung.grid.stored)];
            for (level, page) in
                levels.into_iter().flatten().dedup().cartesian_product(Region::whole(rung.pages).positions())
            {
                let region = rung.voxels_of(Region { start: page, end: page + 1 }, shape);
                let expected = Some(true_range(&*store, level, region));
                assert_eq!(bounds(&*store, level, region), expected, "level {level}, {region:?}");
            }
        }
    }
}

#[test]
fn bounds_hold_for_any_region() {
    for extent in [[289, 70, 40], [1100, 600, 1], [40, 2, 3]] {
        let folder = Folder::new();
        let store = folder.convert(&array(describe(SampleType::F32, extent), spikes), &ConvertOptions::default());
        let corner = || extent.map(|side| 0..side).prop_map(UVec3::from);
        let outcome = TestRunner::deterministic().run(&(corner(), corner()), |(a, b)| {
            let region = Region { start: a.min(b), end: a.max(b).min(a.min(b) + 70) + 1 };
            let ([low, high], [min, max]) = (bounds(&*store, 0, region).unwrap(), true_range(&*store, 0, region));
            prop_assert!(low <= min && max <= high);
            Ok(())
        });
        outcome.unwrap();
    }
}

#[test]
fn a_value_that_is_not_finite_opens_the_lower_bound() {
    let source = array(describe(SampleType::F32, [128, 8, 8]), |at, _| if at.x == 5 { f64::NAN } else { 2.0 });
    let folder = Folder::new();
    let store = folder.convert(&source, &ConvertOptions::default());
    assert_eq!(bounds(&*store, 0, Region::whole(uvec3(33, 8, 8))), Some([f64::NEG_INFINITY, 2.0]));
    assert_eq!(bounds(&*store, 0, Region { start: uvec3(31, 0, 0), end: uvec3(65, 8, 8) }), Some([2.0, 2.0]));
}

#[test]
fn bounds_cost_only_the_end_of_a_shard_and_only_once() {
    let source = array(describe(SampleType::U16, [256, 64, 64]), |at, _| f64::from(noise(at, 0) >> 16));
    let folder = Folder::new();
    let store = folder.convert(&source, &ConvertOptions::default());
    let opened = store.bytes_read();
    bounds(&*store, 0, Region::whole(UVec3::ONE)).unwrap();
    let first = store.bytes_read();
    bounds(&*store, 0, Region::whole(store.metadata().extent())).unwrap();
    assert!(first - opened < 4096 && store.bytes_read() == first);
}

#[test]
fn a_table_is_not_believed_beside_another_index() {
    let (folder, metadata) = (Folder::new(), describe(SampleType::U8, [128, 8, 8]));
    let store =
        folder.convert(&array(metadata, |at, _| ramp(at, 0) * f64::from(at.x < 64)), &ConvertOptions::default());
    let second = Region { start: uvec3(64, 0, 0), end: uvec3(128, 8, 8) };
    assert_eq!(bounds(&*store, 0, second), Some([0.0, 0.0]));

    // As an editor that works in place would: the table stays, and the second chunk now shares the first's bytes.
    let path = folder.output().join("0/c/0/0/0");
    let mut shard = fs::read(&path).unwrap();
    let index = shard.last_chunk_mut::<36>().unwrap();
    index.copy_within(..16, 16);
    let checksum = crc32c::crc32c(&index[..32]);
    index[32..].copy_from_slice(&checksum.to_le_bytes());
    fs::write(&path, shard).unwrap();
    let store = open(&folder.output());
    assert_eq!((bounds(&*store, 0, second), true_range(&*store, 0, second)), (None, [0.0, 126.0]));
}
