//! Decoded chunks, shared by all the pages and borders that they feed.

use std::{hash::BuildHasher, sync::Arc};

use async_lock::OnceCell;
use brickyard_pyramid::{Grid, Reduction, Samples};
use glam::UVec3;
use lru::LruCache;
use parking_lot::Mutex;
use rustc_hash::{FxBuildHasher, FxHashSet};

/// What the cache itself spends on each chunk, so that tiny chunks cannot overrun the budget.
const BOOKKEEPING: u64 = 256;
/// Touching fresh memory can cost as much as deriving, and most passing chunks are never asked for again.
const FIRST_PASSING_ROOM: u64 = 32 << 20;
/// A passing chunk that comes back after it was dropped adds this many times its size to that room.
const REGRET: u64 = 8;
const MOST_DROPPED: usize = 14 << 10;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct ChunkKey {
    /// Its place among those that share the cache.
    pub(crate) dataset: usize,
    pub(crate) grid: Grid,
    /// `None` for a stored level that all reductions share.
    pub(crate) reduction: Option<Reduction>,
    pub(crate) time: u32,
    pub(crate) first_channel: u32,
    pub(crate) index: UVec3,
}

/// The first task to ask fills it, and the others wait. If that task is cancelled or fails, the next takes over.
pub(crate) type Chunk = Arc<OnceCell<Samples>>;

/// Why a chunk is asked for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Need {
    /// For its own values.
    Lasting,
    /// Only to derive a coarser chunk.
    Passing,
}

pub(crate) struct ChunkCache {
    capacity: u64,
    contents: Mutex<Contents>,
}

struct Contents {
    /// Two for each number of halvings, by [`Need`]. Each derived chunk takes many finer ones to make, which must not
    /// flush it out.
    shelves: Vec<Shelf>,
    /// What a shelf of passing chunks may hold.
    passing_room: u64,
    /// Hashes of the passing chunks that were dropped while the cache still had room.
    dropped: FxHashSet<u64>,
}

struct Shelf {
    chunks: LruCache<ChunkKey, (Chunk, u64), FxBuildHasher>,
    bytes: u64,
}

impl Shelf {
    fn drop_oldest(&mut self) -> Option<(ChunkKey, Chunk)> {
        let (key, (chunk, bytes)) = self.chunks.pop_lru()?;
        self.bytes -= bytes;
        Some((key, chunk))
    }
}

impl ChunkCache {
    /// Chunks that are remote are too dear to drop early.
    pub(crate) fn new(capacity: u64, is_remote: bool) -> Self {
        let passing_room = if is_remote { capacity } else { FIRST_PASSING_ROOM };
        Self {
            capacity,
            contents: Mutex::new(Contents { shelves: Vec::new(), passing_room, dropped: FxHashSet::default() }),
        }
    }

    /// Makes sure that passing chunks have room for two reads of this size, since neighbours share chunks that are wide.
    pub(crate) fn expect_passing(&self, bytes: u64) {
        let room = &mut self.contents.lock().passing_room;
        *room = bytes.saturating_mul(2).max(*room);
    }

    pub(crate) fn bytes(&self) -> u64 {
        self.contents.lock().shelves.iter().map(|shelf| shelf.bytes).sum()
    }

    /// The place for a chunk of this size. Room is made before it is filled, on the fullest shelf.
    pub(crate) fn entry(&self, key: ChunkKey, bytes: u64, need: Need) -> Chunk {
        // Declared before the lock, so that their memory is freed after it is released.
        let mut evicted = Vec::new();
        let Contents { shelves, passing_room, dropped } = &mut *self.contents.lock();
        let (bytes, lasting) = (bytes + BOOKKEEPING, 2 * key.grid.halvings.max_element() as usize);
        let (own, passing) = (lasting + need as usize, lasting + Need::Passing as usize);
        while shelves.len() <= passing {
            shelves.push(Shelf { chunks: LruCache::unbounded_with_hasher(FxBuildHasher), bytes: 0 });
        }
        if let Some(chunk) = shelves[lasting..=own].iter_mut().find_map(|shelf| Some(shelf.chunks.get(&key)?.0.clone()))
        {
            return chunk;
        }
        let promoted = shelves[passing].chunks.pop(&key).inspect(|(_, bytes)| shelves[passing].bytes -= bytes);
        let chunk = promoted.map(|(chunk, _)| chunk).unwrap_or_default();
        shelves[own].chunks.put(key, (chunk.clone(), bytes));
        shelves[own].bytes += bytes;

        if need == Need::Passing && dropped.remove(&FxBuildHasher.hash_one(key)) {
            *passing_room = passing_room.saturating_add(REGRET * bytes);
        }
        while shelves[passing].bytes > *passing_room
            && let Some((key, old)) = shelves[passing].drop_oldest()
        {
            if dropped.len() == MOST_DROPPED {
                dropped.clear();
            }
            dropped.insert(FxBuildHasher.hash_one(key));
            evicted.push(old);
        }
        while shelves.iter().map(|shelf| shelf.bytes).sum::<u64>() > self.capacity
            && let Some((_, old)) = shelves.iter_mut().max_by_key(|shelf| shelf.bytes).and_then(Shelf::drop_oldest)
        {
            evicted.push(old);
        }
        chunk
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const CHUNK: u64 = 1 << 20;

    /// The number of chunks that had to be filled.
    fn ask(cache: &ChunkCache, chunks: std::ops::Range<u32>, need: Need) -> usize {
        let key = |x| ChunkKey {
            dataset: 0,
            grid: Grid::stored(0),
            reduction: None,
            time: 0,
            first_channel: 0,
            index: UVec3::X * x,
        };
        let fill = |chunk: Chunk| chunk.set_blocking(Samples::U8(Vec::new())).is_ok();
        chunks.filter(|&x| fill(cache.entry(key(x), CHUNK, need))).count()
    }

    #[test]
    fn chunks_that_pass_once_do_not_fill_the_cache() {
        let cache = ChunkCache::new(4 << 30, false);
        assert_eq!(ask(&cache, 0..2000, Need::Passing), 2000);
        assert!(cache.bytes() <= FIRST_PASSING_ROOM);
        assert_eq!(ask(&cache, 1990..2000, Need::Lasting), 0);
        ask(&cache, 2000..3000, Need::Passing);
        assert_eq!(ask(&cache, 1990..2000, Need::Passing), 0);
    }

    #[test]
    fn chunks_that_come_back_get_room() {
        for (is_remote, most_again) in [(false, 1000), (true, 0)] {
            let cache = ChunkCache::new(4 << 30, is_remote);
            assert_eq!(ask(&cache, 0..1000, Need::Passing), 1000);
            assert!(ask(&cache, 0..1000, Need::Passing) <= most_again);
            assert_eq!(ask(&cache, 0..1000, Need::Passing), 0);
        }
    }
}
