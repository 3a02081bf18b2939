//! Fetching chunks, from files of their own or out of shards.

use std::{ops::Range, sync::Arc};

use brickyard_pyramid::BoxFuture;

use super::array::{Sharding, ZarrArray};
use crate::{
    Result,
    array::{Block, BlockReader, MAX_CHUNK_BYTES, count, lengths},
    cache::Cache,
    store::{File, Locations, Prefetch},
};

/// How a shard's index marks a chunk that was never written.
const ABSENT: [u64; 2] = [u64::MAX; 2];

pub struct ChunkReader {
    levels: Vec<ZarrArray>,
    /// By level and position. `None` is a shard that was never written.
    shards: Cache<(usize, Vec<u64>), Option<Arc<Shard>>>,
}

struct Shard {
    file: File,
    index: Vec<[u64; 2]>,
}

/// Where a chunk's bytes are.
struct Stored {
    file: File,
    start: u64,
    len: u64,
}

impl ChunkReader {
    pub fn new(levels: Vec<ZarrArray>) -> Self {
        let index_bytes = levels.iter().filter_map(|array| Some(array.sharding.as_ref()?.index_bytes)).max();
        Self { shards: Cache::new(index_bytes.unwrap_or(0)), levels }
    }

    async fn locate(&self, level: usize, chunk: &[u64]) -> Result<Option<Stored>> {
        let array = &self.levels[level];
        let Some(sharding) = &array.sharding else {
            let file = array.file_of(chunk)?.open_if_present(Prefetch::Whole).await?;
            return Ok(file.map(|file| Stored { start: 0, len: file.size(), file }));
        };
        let along_axes = || chunk.iter().zip(&sharding.chunks_per_shard);
        let position: Vec<u64> = along_axes().map(|(at, per_shard)| at / per_shard).collect();
        let within = along_axes().fold(0, |index, (at, per_shard)| index * per_shard + at % per_shard);
        let shard = self.shards.get((level, position.clone()), open_shard(array, sharding, &position)).await?;
        Ok(shard.and_then(|shard| match shard.index[within as usize] {
            ABSENT => None,
            [start, len] => Some(Stored { file: shard.file.clone(), start, len }),
        }))
    }

    async fn read_chunk(&self, level: usize, bounds: &[Range<u64>]) -> Result<Block> {
        let array = &self.levels[level];
        let chunk: Vec<u64> = bounds.iter().zip(&array.chunk).map(|(range, side)| range.start / side).collect();
        let Some(Stored { file, start, len }) = self.locate(level, &chunk).await? else {
            let shape = lengths(bounds);
            return Ok(Block { samples: array.filled(count(&shape)), shape });
        };
        if len > MAX_CHUNK_BYTES {
            return Err(file.error(format_args!("chunk {chunk:?} has {len} bytes, and the limit is {MAX_CHUNK_BYTES}")));
        }
        let samples = array.decode(file.read(start, len).await?);
        let samples = samples.map_err(|cause| file.error(format_args!("chunk {chunk:?} is damaged: {cause}")))?;
        Ok(Block { shape: array.chunk.clone(), samples })
    }
}

async fn open_shard(array: &ZarrArray, sharding: &Sharding, position: &[u64]) -> Result<Option<Arc<Shard>>> {
    let len = sharding.index_bytes;
    let prefetch = if sharding.index_at_end { Prefetch::Tail(len) } else { Prefetch::Head(len) };
    let Some(file) = array.file_of(position)?.open_if_present(prefetch).await? else { return Ok(None) };
    let start = if sharding.index_at_end { file.size().saturating_sub(len) } else { 0 };
    let index = array.decode_index(sharding, file.read(start, len).await?);
    let index =
        index.map_err(|cause| file.error(format_args!("the shard is cut off or its index is damaged: {cause}")))?;
    // Without a checksum, this is what tells an index from the data that a cut left at the end.
    for &[start, len] in index.iter().filter(|&&entry| entry != ABSENT) {
        file.range(start, len)?;
    }
    Ok(Some(Arc::new(Shard { file, index })))
}

impl BlockReader for ChunkReader {
    fn files(&self, level: usize, bounds: &[Range<u64>]) -> Locations<'_> {
        let array = &self.levels[level];
        let per_file = |axis: usize| array.sharding.as_ref().map_or(1, |sharding| sharding.chunks_per_shard[axis]);
        let sides: Vec<u64> = array.chunk.iter().enumerate().map(|(axis, side)| side * per_file(axis)).collect();
        Box::new(crate::array::cells(bounds, &sides).map(|position| array.file_of(&position)))
    }

    fn read<'a>(&'a self, level: usize, bounds: &'a [Range<u64>]) -> BoxFuture<'a, Result<Block>> {
        Box::pin(self.read_chunk(level, bounds))
    }
}
