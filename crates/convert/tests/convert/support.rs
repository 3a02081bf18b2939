//! Sources to convert, and reading a store back.

use std::{
    fs,
    path::{Path, PathBuf},
    sync::{
        Arc,
        atomic::{AtomicU32, Ordering},
    },
};

use brickyard_convert::{ConvertError, ConvertOptions, Summary, convert};
use brickyard_formats::OpenOptions;
use brickyard_pyramid::{
    BoxFuture, MemorySource, Metadata, Read, Region, Sample, SampleType, Samples, Source, SourceError, StoredLevel,
    ValueRange, with_sample_type,
};
use glam::UVec3;
use itertools::iproduct;
use pollster::block_on;
use tempfile::TempDir;

/// A folder to convert into.
pub struct Folder(TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().expect("there is a folder for temporary files"))
    }

    pub fn join(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn output(&self) -> PathBuf {
        self.join("out.ome.zarr")
    }

    pub fn names(&self) -> Vec<String> {
        let entries = fs::read_dir(self.0.path()).expect("it exists").flatten();
        itertools::sorted(entries.map(|entry| entry.file_name().to_string_lossy().into_owned())).collect()
    }

    pub fn try_convert(&self, source: &dyn Source, options: &ConvertOptions) -> Result<Summary, ConvertError> {
        convert(source, "array", &self.output(), options, |_| {})
    }

    pub fn convert(&self, source: &dyn Source, options: &ConvertOptions) -> Arc<dyn Source> {
        self.try_convert(source, options).expect("it converts");
        open(&self.output())
    }

    /// The one file whose path ends like this.
    pub fn find(&self, end: &str) -> PathBuf {
        let mut paths = walkdir::WalkDir::new(self.0.path()).into_iter().flatten().map(walkdir::DirEntry::into_path);
        paths.find(|path| path.ends_with(end)).expect("it was written")
    }
}

pub fn text(path: &Path) -> &str {
    path.to_str().expect("it is Unicode")
}

pub fn open(path: &Path) -> Arc<dyn Source> {
    block_on(brickyard_formats::open(text(path), &OpenOptions::default())).expect("it opens")
}

pub fn describe(sample_type: SampleType, extent: [u32; 3]) -> Metadata {
    Metadata::new(sample_type, vec![StoredLevel::full(extent.into(), None)])
}

/// `value` is given the position, and the number of the volume: times, then channels.
pub fn array(metadata: Metadata, value: impl Fn(UVec3, u32) -> f64) -> MemorySource {
    let volumes = 0..metadata.times * metadata.channels.len() as u32;
    let values = iproduct!(volumes, Region::whole(metadata.extent()).positions()).map(|(volume, at)| value(at, volume));
    let values: Vec<f64> = values.collect();
    let samples = with_sample_type!(metadata.sample_type, T => T::wrap(values.into_iter().map(T::from_f64).collect()));
    MemorySource::new(metadata, vec![samples]).expect("it is valid")
}

/// Differs along every axis, so that no swap or flip goes unnoticed. `peers.py` has the same.
pub fn ramp(at: UVec3, volume: u32) -> f64 {
    f64::from((101 * volume + 41 * at.z + 7 * at.y + at.x) % 127)
}

pub fn noise(at: UVec3, volume: u32) -> u32 {
    let mixed = (at.x ^ at.y << 11 ^ at.z << 22 ^ volume << 29).wrapping_add(1).wrapping_mul(0x9e37_79b1);
    (mixed ^ mixed >> 15).wrapping_mul(0x85eb_ca6b)
}

/// Every time point and channel of a level. `extent` is the level's.
pub fn read_level(source: &dyn Source, level: usize, extent: UVec3) -> Vec<Samples> {
    let metadata = source.metadata();
    let read = |(time, channel)| {
        let read = Read { level, time, channels: channel..channel + 1, region: Region::whole(extent) };
        block_on(source.read(read)).expect("it reads")
    };
    iproduct!(0..metadata.times, 0..metadata.channels.len() as u32).map(read).collect()
}

pub fn listed(source: &dyn Source, level: usize) -> Vec<Samples> {
    read_level(source, level, source.metadata().levels[level].extent)
}

pub fn maxima(source: &dyn Source, level: usize) -> Option<Vec<Samples>> {
    Some(read_level(source, source.metadata().max_level(level)?, source.metadata().levels[level].extent))
}

pub fn numbers(samples: &Samples) -> impl Iterator<Item = f64> {
    (0..samples.len()).filter_map(|index| samples.get(index))
}

pub fn bounds(source: &dyn Source, level: usize, region: Region) -> Option<[f64; 2]> {
    let range = block_on(source.fetch_bounds(Read { level, time: 0, channels: 0..1, region })).expect("it reads");
    range.map(|ValueRange { min, max }| [min, max])
}

/// Compares bits, so that NaN counts too.
#[track_caller]
pub fn assert_same_values(source: &dyn Source, store: &dyn Source) {
    let bytes = |source| listed(source, 0).iter().map(|samples| samples.as_bytes().to_vec()).collect::<Vec<_>>();
    assert_eq!(source.metadata().extent(), store.metadata().extent());
    assert!(bytes(source) == bytes(store), "the values differ");
}

/// Compares every level, max levels included.
#[track_caller]
pub fn assert_same_stores(a: &dyn Source, b: &dyn Source) {
    assert_eq!(a.metadata(), b.metadata());
    for level in 0..a.metadata().levels.len() {
        assert!(listed(a, level) == listed(b, level) && maxima(a, level) == maxima(b, level), "level {level} differs");
    }
}

/// A source of four jobs side by side, which has a stamp and can be made to fail.
pub struct Watched {
    array: MemorySource,
    pub stamp: Option<u128>,
    /// Reads that reach this x fail.
    pub broken_from: u32,
    /// The lowest x that was read.
    first_read: AtomicU32,
}

impl Watched {
    /// Each `edition` has other values and another stamp.
    pub fn new(edition: u32) -> Self {
        let array = array(describe(SampleType::U16, [2000, 20, 10]), |at, _| ramp(at, edition));
        Self { array, stamp: Some(edition.into()), broken_from: u32::MAX, first_read: u32::MAX.into() }
    }

    pub fn first_read(&self) -> u32 {
        self.first_read.load(Ordering::Relaxed)
    }
}

impl Source for Watched {
    fn metadata(&self) -> &Metadata {
        self.array.metadata()
    }

    fn read(&self, read: Read) -> BoxFuture<'_, Result<Samples, SourceError>> {
        self.first_read.fetch_min(read.region.start.x, Ordering::Relaxed);
        if read.region.end.x > self.broken_from {
            return Box::pin(async { Err(SourceError::new("array", "it is damaged")) });
        }
        self.array.read(read)
    }

    fn stamp(&self, _read: Read) -> BoxFuture<'_, Result<Option<u128>, SourceError>> {
        Box::pin(async { Ok(self.stamp) })
    }
}
