//! Blocks that are out of the store, to be edited on other threads.

use super::{Cached, State, Store, Stored};
use crate::voxels::{Bits, Block, BlockKey, Editor};

/// All that the store needs to know is noted beside the block, so that taking it back touches no cold memory.
pub(super) struct Loan {
    pub(super) key: BlockKey,
    /// `None` if it is empty.
    block: Option<Box<Block>>,
    changed: Option<Bits>,
    added_bytes: i64,
    added_voxels: i64,
}

impl Loan {
    /// It can be edited once.
    pub(super) fn edit(&mut self, change: impl FnOnce(&mut Editor)) {
        let size = |block: &Option<Box<Block>>| {
            block.as_ref().map_or([0; 2], |block| [block.held_bytes() as i64, block.solid_voxels().into()])
        };
        let before = size(&self.block);
        let changed = self.block.get_or_insert_with(|| Box::new(Block::empty())).edit(change);
        self.block.take_if(|block| block.is_empty());
        let after = size(&self.block);
        self.changed = (changed != Bits::default()).then_some(changed);
        (self.added_bytes, self.added_voxels) = (after[0] - before[0], after[1] - before[1]);
    }
}

impl Store {
    /// The block must be loaded, or empty.
    pub(super) fn lend(&mut self, key: BlockKey) -> Loan {
        let block = self.cache.get_mut(&key).and_then(|cached| cached.block.take());
        Loan { key, block, changed: None, added_bytes: 0, added_voxels: 0 }
    }

    pub(super) fn take_back(&mut self, Loan { key, block, changed, added_bytes, added_voxels }: Loan) {
        self.held = self.held.saturating_add_signed(added_bytes);
        if key.level() == 0 {
            self.solid_voxels = self.solid_voxels.saturating_add_signed(added_voxels);
        }
        if let Some(changed) = &changed {
            self.changes.entry(key).or_default().add(changed);
            self.states[self.grid.index(key)] = if block.is_some() { State::Filled } else { State::Cleared };
            if let Some(Stored { record, is_spilled: true }) = self.stored.remove(&key) {
                self.spill_space.give_back(record.offset, record.len);
            }
        }
        if block.is_some() {
            let cached = self.cache.entry(key).or_insert(Cached { block: None, used: self.clock, is_dirty: true });
            (cached.block, cached.is_dirty) = (block, cached.is_dirty || changed.is_some());
        } else {
            self.cache.remove(&key);
        }
    }
}
