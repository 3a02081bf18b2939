//! Reading a source as the engine does, and the values that test files hold.

use std::{
    fs,
    io::Write,
    path::{Path, PathBuf},
    sync::Arc,
};

use brickyard_formats::OpenOptions;
use brickyard_pyramid::{Read, Region, Samples, Source, SourceError};
use futures::executor::block_on;
use glam::{DVec3, UVec3};
use proptest::test_runner::{Config, RngSeed};

pub fn try_open(path: impl AsRef<Path>, options: &OpenOptions) -> Result<Arc<dyn Source>, SourceError> {
    block_on(brickyard_formats::open(path.as_ref().to_str().unwrap(), options))
}

pub fn open(path: impl AsRef<Path>) -> Arc<dyn Source> {
    try_open(path, &OpenOptions::default()).unwrap()
}

pub fn image_names(path: impl AsRef<Path>) -> Vec<String> {
    block_on(brickyard_formats::list_images(path.as_ref().to_str().unwrap(), &OpenOptions::default())).unwrap()
}

pub fn picking(image: &str) -> OpenOptions {
    OpenOptions { image: Some(image.into()), ..OpenOptions::default() }
}

/// A file that `fixtures/generate.py` wrote with the format's usual Python library.
pub fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(name)
}

pub fn write(path: impl AsRef<Path>, bytes: impl AsRef<[u8]>) -> PathBuf {
    fs::create_dir_all(path.as_ref().parent().unwrap()).unwrap();
    fs::write(&path, bytes).unwrap();
    path.as_ref().into()
}

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// Every read that the engine could make of a level.
pub fn reads(source: &dyn Source, level: usize) -> Vec<Read> {
    let metadata = source.metadata();
    let (extent, chunk) = (metadata.levels[level].extent, metadata.levels[level].chunk.unwrap());
    let groups = (0..metadata.channels.len() as u32).step_by(metadata.channels_per_chunk as usize);
    itertools::iproduct!(0..metadata.times, groups, Region::whole(extent).tiles(chunk).positions())
        .map(|(time, first, tile)| Read {
            level,
            time,
            channels: metadata.channel_group(first),
            region: Region::tile(tile, chunk, extent),
        })
        .collect()
}

pub fn first_read(source: &dyn Source) -> Read {
    let metadata = source.metadata();
    let region = Region::tile(UVec3::ZERO, metadata.levels[0].chunk.unwrap(), metadata.extent());
    Read { level: 0, time: 0, channels: metadata.channel_group(0), region }
}

pub fn read(source: &dyn Source, read: &Read) -> Result<Samples, SourceError> {
    let samples = block_on(source.read(read.clone()))?;
    assert_eq!(samples.sample_type(), source.metadata().sample_type);
    assert_eq!(samples.len(), read.channels.len() * read.region.count() as usize);
    Ok(samples)
}

/// Time, channel, z, y and x.
pub fn shape(source: &dyn Source) -> [u32; 5] {
    let (metadata, extent) = (source.metadata(), source.metadata().extent());
    [metadata.times, metadata.channels.len() as u32, extent.z, extent.y, extent.x]
}

/// Calls `visit` with the position and real value of every sample of a level.
pub fn for_each(source: &dyn Source, level: usize, mut visit: impl FnMut([u32; 5], f64)) -> Result<(), SourceError> {
    for request in reads(source, level) {
        let samples = read(source, &request)?;
        for (index, (channel, at)) in itertools::iproduct!(request.channels, request.region.positions()).enumerate() {
            visit(
                [request.time, channel, at.z, at.y, at.x],
                source.metadata().rescale.apply(samples.get(index).unwrap()),
            );
        }
    }
    Ok(())
}

/// Differs along every axis, so that no swap or flip goes unnoticed. `generate.py` has the same.
pub fn ramp([t, c, z, y, x]: [u32; 5]) -> f64 {
    f64::from((173 * t + 101 * c + 41 * z + 7 * y + x) % 251)
}

/// The ramp over an array of this shape, x fastest.
pub fn ramp_values([t, c, z, y, x]: [u32; 5]) -> impl Iterator<Item = f64> {
    itertools::iproduct!(0..t, 0..c, 0..z, 0..y, 0..x).map(|at| ramp(at.into()))
}

#[track_caller]
pub fn assert_values(source: &dyn Source, level: usize, expected: impl Fn([u32; 5]) -> f64) {
    let mut wrong = None;
    let check = |at, value: f64| {
        if value != expected(at) && !(value.is_nan() && expected(at).is_nan()) {
            wrong.get_or_insert((at, value, expected(at)));
        }
    };
    for_each(source, level, check).unwrap();
    assert_eq!(wrong, None, "position, value, expected");
}

#[track_caller]
pub fn assert_ramp(source: &dyn Source, expected_shape: [u32; 5]) {
    assert_eq!(shape(source), expected_shape);
    assert_values(source, 0, ramp);
}

#[track_caller]
pub fn assert_position(source: &dyn Source, voxel: [u32; 3], expected: [f64; 3]) {
    let position = source.metadata().world_from_voxel.transform_point3(UVec3::from(voxel).as_dvec3());
    assert!(position.abs_diff_eq(DVec3::from(expected), 1e-4), "voxel {voxel:?} is at {position}, not {expected:?}");
}

/// Opens and reads everything.
pub fn read_all(path: impl AsRef<Path>, options: &OpenOptions) -> Result<(), SourceError> {
    let source = try_open(path, options)?;
    let mut requests = (0..source.metadata().levels.len()).flat_map(|level| reads(&*source, level));
    requests.try_for_each(|request| read(&*source, &request).map(drop))
}

/// Opening or reading must fail with a message that has all of `words`.
#[track_caller]
pub fn assert_refused(path: impl AsRef<Path>, words: &[&str]) {
    assert_refused_with(path, &OpenOptions::default(), words);
}

#[track_caller]
pub fn assert_refused_with(path: impl AsRef<Path>, options: &OpenOptions, words: &[&str]) {
    let message = read_all(path, options).expect_err("it was accepted").to_string();
    assert!(words.iter().all(|word| message.contains(word)), "\"{message}\" lacks some of {words:?}");
}
