//! The blocks that are on the GPU.

use rustc_hash::FxHashMap;

use super::{
    pool::{Pool, Span},
    table::{Table, Whereabouts},
};
use crate::{
    error::Result,
    store::{State, Store},
    voxels::{Bits, Block, BlockKey},
};

pub(super) struct Resident {
    span: Span,
    layout: u64,
    /// How much of the block has been written.
    len: usize,
    pub(super) live_words: u32,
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
        let (layout, len, live_words) = (block.layout(), block.words().len(), block.live_words());
        self.residents.insert(key, Resident { span, layout, len, live_words });
        self.placed += 1;
    }

    /// Brings a resident block up to date where it lies, and says whether that could be done.
    pub(super) fn patch(&mut self, key: BlockKey, block: &Block, changed: Bits) -> bool {
        let words = block.words();
        let Some(resident) = self.residents.get_mut(&key).filter(|resident| words.len() <= resident.span.len as usize)
        else {
            return false;
        };
        if resident.layout == block.layout() {
            self.pool.write(&mut resident.span, resident.len, &words[resident.len..]);
            if changed.0.iter().map(|bits| bits.count_ones()).sum::<u32>() > 48 {
                self.pool.write(&mut resident.span, 0, &words[..512]);
            } else {
                changed.iter().for_each(|entry| self.pool.write(&mut resident.span, entry, &words[entry..=entry]));
            }
        } else {
            self.pool.write(&mut resident.span, 0, words);
        }
        (resident.layout, resident.len, resident.live_words) = (block.layout(), words.len(), block.live_words());
        true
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
