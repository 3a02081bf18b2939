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
    /// `None` for a stored level.
    pub(crate) reduction: Option<Reduction>,
    pub(crate) time: u32,
    pub(crate) first_channel: u32,
    pub(crate) index: UVec3,
}

/// The first task to ask fills it, and the others wait. If that task is cancelled or fails, the next takes over.
pub(crate) type Chunk = Arc<OnceCell<Samples>>;

pub(crate) struct ChunkCache {
    capacity: u64,
    state: Mutex<State>,
}

struct State {
    chunks: LruCache<ChunkKey, (Chunk, u64), FxBuildHasher>,
    bytes: u64,
}

impl ChunkCache {
    pub(crate) fn new(capacity: u64) -> Self {
        Self { capacity, state: Mutex::new(State { chunks: LruCache::unbounded_with_hasher(FxBuildHasher), bytes: 0 }) }
    }

    /// The place for a chunk of this size. Room is made before it is filled.
    pub(crate) fn entry(&self, key: ChunkKey, bytes: u64) -> Chunk {
        // Declared before the lock, so that their memory is freed after it is released.
        let mut evicted = Vec::new();
        let mut state = self.state.lock();
        if let Some((chunk, _)) = state.chunks.get(&key) {
            return chunk.clone();
        }
        let chunk = Chunk::default();
        state.chunks.put(key, (chunk.clone(), bytes + BOOKKEEPING));
        state.bytes += bytes + BOOKKEEPING;
        while state.bytes > self.capacity
            && let Some((_, (old, bytes))) = state.chunks.pop_lru()
        {
            state.bytes -= bytes;
            evicted.push(old);
        }
        chunk
    }
}
