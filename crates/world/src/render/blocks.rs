//! The blocks that are on the GPU.

use std::sync::atomic::{AtomicU32, Ordering};

use rustc_hash::FxHashMap;

use super::{
    pool::{Pool, Span},
    table::{Table, Whereabouts},
    uploads::Writer,
};
use crate::{
    error::Result,
    store::{State, Store},
    voxels::{Block, BlockKey},
};

/// The blocks that one task patches.
const TASK_BLOCKS: usize = 64;

pub(super) struct Resident {
    span: Span,
    layout: u64,
    /// Patches set it from many threads.
    live_words: AtomicU32,
}

impl Resident {
    pub(super) fn live_bytes(&self) -> u64 {
        4 * u64::from(self.live_words.load(Ordering::Relaxed))
    }
}

pub(super) struct Blocks {
    pub(super) pool: Pool,
    pub(super) table: Table,
    /// At address 0, so that an entry's address is its block's index, and no block's address is 0.
    table_span: Span,
    pub(super) residents: FxHashMap<BlockKey, Resident>,
    /// The blocks that have been placed so far.
    pub(super) placed: u64,
}

impl Blocks {
    /// With every block of the store missing.
    pub(super) fn new(mut pool: Pool, store: &Store) -> Result<Self> {
        let table_span = pool.allocate(store.grid.len())?.ok_or_else(|| pool.overflow("the world's index"))?;
        let mut table = Table::new(&store.grid);
        store.keys(State::Filled).for_each(|key| table.set(key, Whereabouts::Missing));
        Ok(Self { pool, table, table_span, residents: FxHashMap::default(), placed: 0 })
    }

    pub(super) fn has(&self, key: BlockKey) -> bool {
        self.residents.contains_key(&key)
    }

    /// Puts a block that is not resident into a span.
    pub(super) fn place(&mut self, key: BlockKey, block: &Block, mut span: Span) {
        self.pool.write(&mut span, 0, block.words());
        self.table.set(key, Whereabouts::At(span.address));
        self.residents.insert(key, Resident { span, layout: block.layout(), live_words: block.live_words().into() });
        self.placed += 1;
    }

    /// Brings changed blocks up to date where they lie, and returns those for which that cannot be done.
    pub(super) fn patch(&mut self, store: &Store, changes: &[BlockKey]) -> Vec<BlockKey> {
        // The time goes in cache misses, which many cores can wait for at once.
        let residents = &self.residents;
        let write = |keys: &[BlockKey], writer: &mut Writer| {
            let (mut failed, mut unsent) = (Vec::new(), Vec::new());
            for (done, &key) in keys.iter().enumerate() {
                let fits = |(resident, block): &(&Resident, &Block)| {
                    resident.layout == block.layout() && block.words().len() <= resident.span.len as usize
                };
                let Some((resident, block)) = residents.get(&key).zip(store.get(key)).filter(fits) else {
                    failed.push(key);
                    continue;
                };
                resident.live_words.store(block.live_words(), Ordering::Relaxed);
                if !block.patches().all(|(offset, run)| writer.write(resident.span.address + offset as u32, run)) {
                    unsent = keys[done..].into();
                    break;
                }
            }
            (failed, unsent)
        };
        let (mut unpatched, mut left) = (Vec::new(), changes.to_vec());
        while !left.is_empty() {
            let outcomes = self.pool.uploads.share(&self.pool.buffer, left.chunks(TASK_BLOCKS).collect(), write);
            let (failed, unsent): (Vec<_>, Vec<_>) = outcomes.into_iter().unzip();
            unpatched.extend(failed.concat());
            if std::mem::replace(&mut left, unsent.concat()).len() == left.len() {
                // Not one patch fitted into a batch.
                unpatched.append(&mut left);
            }
        }
        unpatched
    }

    /// Frees a block, and says whether it was resident.
    pub(super) fn evict(&mut self, key: BlockKey) -> bool {
        let Some(resident) = self.residents.remove(&key) else { return false };
        self.pool.free(resident.span);
        self.table.set(key, Whereabouts::Missing);
        true
    }

    pub(super) fn flush(&mut self) {
        self.table.upload(&mut self.pool, &mut self.table_span);
        self.pool.flush();
    }
}
