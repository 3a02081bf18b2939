//! Fetching chunks, from files of their own or out of shards.

use std::{ops::Range, sync::Arc};

use brickyard_pyramid::{BoxFuture, Region, Samples, ValueRange};

use super::{
    array::{Sharding, ZarrArray},
    extension::{self, RangeLayout, last_three},
};
use crate::{
    Result,
    array::{Block, BlockReader, cells, count, lengths},
    cache::Cache,
    limits,
    store::{File, Locations, Prefetch},
};

/// How a shard's index marks a chunk that was never written.
const ABSENT: [u64; 2] = [u64::MAX; 2];
/// A chunk of 64³ 16-bit values that do not compress.
const EAGER_BYTES: u64 = 520 << 10;

pub struct ChunkReader {
    /// The listed levels, then their max levels.
    levels: Vec<ZarrArray>,
    /// For each of those, the listed level that it is the twin of.
    listed: Vec<Option<usize>>,
    /// By level and position. `None` is a shard that was never written.
    shards: Cache<(usize, Vec<u64>), Option<Arc<Shard>>>,
}

struct Shard {
    file: File,
    index: Vec<[u64; 2]>,
    /// The table of value ranges, if it has one that still belongs to this index.
    ranges: Option<Samples>,
}

/// Where a chunk's bytes are.
struct Stored {
    file: File,
    start: u64,
    len: u64,
}

impl ChunkReader {
    /// `twins` has the max levels of the listed `levels`.
    pub fn new(mut levels: Vec<ZarrArray>, twins: Vec<Option<ZarrArray>>) -> Self {
        let mut listed = vec![None; levels.len()];
        for (level, twin) in twins.into_iter().enumerate().filter_map(|(level, twin)| Some((level, twin?))) {
            listed.push(Some(level));
            levels.push(twin);
        }
        let index_bytes = levels.iter().filter_map(|array| array.sharding.as_ref().map(summary_bytes)).max();
        Self { shards: Cache::new(index_bytes.unwrap_or(0)), levels, listed }
    }

    pub fn twin_of(&self, level: usize) -> Option<usize> {
        self.listed.iter().position(|&listed| listed == Some(level))
    }

    /// The level to take a chunk from: where another tool has rewritten a listed level, that replaces its twin.
    async fn current(&self, level: usize, chunk: &[u64]) -> Result<usize> {
        let Some(listed) = self.listed[level] else { return Ok(level) };
        let Some(sharding) = &self.levels[listed].sharding else { return Ok(listed) };
        let (shard, _) = self.shard_of(listed, sharding, chunk).await?;
        Ok(if shard.is_some_and(|shard| shard.ranges.is_some()) { level } else { listed })
    }

    /// The shard that a chunk belongs to, and the chunk's place in its index.
    async fn shard_of(&self, level: usize, sharding: &Sharding, chunk: &[u64]) -> Result<(Option<Arc<Shard>>, usize)> {
        let along_axes = || chunk.iter().zip(&sharding.chunks_per_shard);
        let position: Vec<u64> = along_axes().map(|(at, per_shard)| at / per_shard).collect();
        let within = along_axes().fold(0, |index, (at, per_shard)| index * per_shard + at % per_shard) as usize;
        let opening = open_shard(&self.levels[level], sharding, &position);
        Ok((self.shards.get((level, position.clone()), opening).await?, within))
    }

    async fn locate(&self, level: usize, chunk: &[u64]) -> Result<Option<Stored>> {
        let array = &self.levels[level];
        let Some(sharding) = &array.sharding else {
            let file = array.file_of(chunk)?.open_if_present(Prefetch::Whole).await?;
            return Ok(file.map(|file| Stored { start: 0, len: file.size(), file }));
        };
        let (shard, within) = self.shard_of(level, sharding, chunk).await?;
        Ok(shard.and_then(|shard| match shard.index[within] {
            ABSENT => None,
            [start, len] => Some(Stored { file: shard.file.clone(), start, len }),
        }))
    }

    async fn stored_range(&self, level: usize, bounds: &[Range<u64>]) -> Result<Option<ValueRange>> {
        let mut range = ValueRange::EMPTY;
        for chunk in cells(bounds, &self.levels[level].chunk) {
            let level = self.current(level, &chunk).await?;
            let array = &self.levels[level];
            // Without shards, asking whether a chunk is there costs as much as fetching it.
            let Some(sharding) = &array.sharding else { return Ok(None) };
            let (shard, within) = self.shard_of(level, sharding, &chunk).await?;
            let Some(shard) = shard.filter(|shard| shard.index[within] != ABSENT) else {
                range = range.union(extension::widen(&array.filled(1), 0, 0));
                continue;
            };
            let (Some(layout), Some(table)) = (&sharding.ranges, &shard.ranges) else { return Ok(None) };
            let first = |axis: usize| chunk[axis] * array.chunk[axis];
            let local = |axis: usize, at: u64| at.saturating_sub(first(axis)).min(array.chunk[axis]);
            let size = last_three(chunk.len(), |axis| local(axis, array.shape[axis]));
            let start = last_three(chunk.len(), |axis| local(axis, bounds[axis].start) + 1) - 1;
            let end = last_three(chunk.len(), |axis| local(axis, bounds[axis].end));
            range = range.union(layout.bounds(table, within, size, Region { start, end }));
        }
        Ok(Some(range))
    }

    async fn read_chunk(&self, level: usize, bounds: &[Range<u64>]) -> Result<Block> {
        let chunk: Vec<u64> =
            bounds.iter().zip(&self.levels[level].chunk).map(|(range, side)| range.start / side).collect();
        let level = self.current(level, &chunk).await?;
        let array = &self.levels[level];
        let Some(Stored { file, start, len }) = self.locate(level, &chunk).await? else {
            let shape = lengths(bounds);
            return Ok(Block { samples: array.filled(count(&shape)), shape });
        };
        let most = limits::packed_bytes(count(&array.chunk) * array.element.bytes());
        if len > most {
            return Err(
                file.error(format_args!("chunk {chunk:?} has {len} bytes, and the limit for its shape is {most}"))
            );
        }
        let samples = array.decode(file.read(start, len).await?);
        let samples = samples.map_err(|cause| file.error(format_args!("chunk {chunk:?} is damaged: {cause}")))?;
        Ok(Block { shape: array.chunk.clone(), samples })
    }
}

/// The most that a shard's index and ranges take.
fn summary_bytes(sharding: &Sharding) -> u64 {
    sharding.index_bytes + sharding.ranges.as_ref().map_or(0, RangeLayout::max_packed_bytes)
}

/// A level of one chunk is what a first picture waits for, so it comes with its index and saves a round trip.
fn opening_bytes(array: &ZarrArray, sharding: &Sharding) -> u64 {
    let is_alone = |axis: usize| sharding.chunks_per_shard[axis] == 1 || array.shape[axis] <= array.chunk[axis];
    let is_top = array.shape.iter().zip(&array.chunk).rev().take(3).all(|(side, chunk)| side <= chunk);
    summary_bytes(sharding) + if is_top && (0..array.shape.len()).all(is_alone) { EAGER_BYTES } else { 0 }
}

async fn open_shard(array: &ZarrArray, sharding: &Sharding, position: &[u64]) -> Result<Option<Arc<Shard>>> {
    let (len, opening) = (summary_bytes(sharding), opening_bytes(array, sharding));
    let prefetch = if sharding.index_at_end { Prefetch::Tail(opening) } else { Prefetch::Head(opening) };
    let Some(file) = array.file_of(position)?.open_if_present(prefetch).await? else { return Ok(None) };
    let len = len.min(file.size()).max(sharding.index_bytes);
    let start = if sharding.index_at_end { file.size().saturating_sub(len) } else { 0 };
    let mut before = file.read(start, len).await?;
    let index = before.split_off((len - sharding.index_bytes) as usize);
    let ranges = sharding.ranges.as_ref().and_then(|layout| {
        let side = |axis: usize| array.chunk[axis] * sharding.chunks_per_shard[axis];
        let size = last_three(position.len(), |axis| side(axis).min(array.shape[axis] - position[axis] * side(axis)));
        layout.unpack(&before, &index, size)
    });
    let index = array.decode_index(sharding, index);
    let index =
        index.map_err(|cause| file.error(format_args!("the shard is cut off or its index is damaged: {cause}")))?;
    // Without a checksum, this is what tells an index from the data that a cut left at the end.
    for &[start, len] in index.iter().filter(|&&entry| entry != ABSENT) {
        file.range(start, len)?;
    }
    Ok(Some(Arc::new(Shard { file, index, ranges })))
}

impl BlockReader for ChunkReader {
    fn files(&self, level: usize, bounds: &[Range<u64>]) -> Locations<'_> {
        let array = &self.levels[level];
        let per_file = |axis: usize| array.sharding.as_ref().map_or(1, |sharding| sharding.chunks_per_shard[axis]);
        let sides: Vec<u64> = array.chunk.iter().enumerate().map(|(axis, side)| side * per_file(axis)).collect();
        let arrays = [Some(level), self.listed[level]].into_iter().flatten().map(|level| &self.levels[level]);
        Box::new(cells(bounds, &sides).flat_map(move |at| arrays.clone().map(move |array| array.file_of(&at))))
    }

    fn read<'a>(&'a self, level: usize, bounds: &'a [Range<u64>]) -> BoxFuture<'a, Result<Block>> {
        Box::pin(self.read_chunk(level, bounds))
    }

    fn value_range<'a>(&'a self, level: usize, bounds: &'a [Range<u64>]) -> BoxFuture<'a, Result<Option<ValueRange>>> {
        Box::pin(self.stored_range(level, bounds))
    }
}
