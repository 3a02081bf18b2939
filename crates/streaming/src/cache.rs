//! Decoded chunks, shared by all the pages and borders that they feed.

use std::sync::Arc;

use async_lock::OnceCell;
use brickyard_pyramid::{Grid, Reduction, Samples};
use glam::UVec3;
use lru::LruCache;
use parking_lot::Mutex;
use rustc_hash::FxBuildHasher;

/// What the cache itself spends on each chunk, so that tiny chunks cannot overrun the budget.
const BOOKKEEPING: u64 = 256;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct ChunkKey {
    pub(crate) grid: Grid,
    /// `None` for a stored level that all reductions share.
    pub(crate) reduction: Option<Reduction>,
    pub(crate) time: u32,
    pub(crate) first_channel: u32,
    pub(crate) index: UVec3,
}

/// The first task to ask fills it, and the others wait. If that task is cancelled or fails, the next takes over.
pub(crate) type Chunk = Arc<OnceCell<Samples>>;

pub(crate) struct ChunkCache {
    capacity: u64,
    /// By the number of halvings. Each derived chunk takes many finer ones to make, which must not flush it out.
    shelves: Mutex<Vec<Shelf>>,
}

struct Shelf {
    chunks: LruCache<ChunkKey, (Chunk, u64), FxBuildHasher>,
    bytes: u64,
}

impl ChunkCache {
    pub(crate) fn new(capacity: u64) -> Self {
        Self { capacity, shelves: Mutex::default() }
    }

    pub(crate) fn bytes(&self) -> u64 {
        self.shelves.lock().iter().map(|shelf| shelf.bytes).sum()
    }

    /// The place for a chunk of this size. Room is made before it is filled, on the fullest shelf.
    pub(crate) fn entry(&self, key: ChunkKey, bytes: u64) -> Chunk {
        // Declared before the lock, so that their memory is freed after it is released.
        let mut evicted = Vec::new();
        let (mut shelves, own) = (self.shelves.lock(), key.grid.halvings.max_element() as usize);
        while shelves.len() <= own {
            shelves.push(Shelf { chunks: LruCache::unbounded_with_hasher(FxBuildHasher), bytes: 0 });
        }
        if let Some((chunk, _)) = shelves[own].chunks.get(&key) {
            return chunk.clone();
        }
        let chunk = Chunk::default();
        shelves[own].chunks.put(key, (chunk.clone(), bytes + BOOKKEEPING));
        shelves[own].bytes += bytes + BOOKKEEPING;
        while shelves.iter().map(|shelf| shelf.bytes).sum::<u64>() > self.capacity
            && let Some(fullest) = shelves.iter_mut().max_by_key(|shelf| shelf.bytes)
            && let Some((_, (old, bytes))) = fullest.chunks.pop_lru()
        {
            fullest.bytes -= bytes;
            evicted.push(old);
        }
        chunk
    }
}
