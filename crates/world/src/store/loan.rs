//! Blocks that are out of the store, to be edited on other threads.

use super::{Cached, State, Store, Stored};
use crate::{
    error::Result,
    voxels::{Bits, Block, BlockKey, Editor},
};

/// All that the store needs to know is noted beside the block, so that taking it back touches no cold memory.
pub(super) struct Loan {
    pub(super) key: BlockKey,
    index: u32,
    /// `None` if it is empty.
    block: Option<Box<Block>>,
    /// Whether the store already lists it as changed.
    is_listed: bool,
    is_changed: bool,
    added_bytes: i32,
    added_voxels: i32,
}

impl Loan {
    /// It can be edited once.
    pub(super) fn edit(&mut self, change: impl FnOnce(&mut Editor)) {
        let size = |block: &Option<Box<Block>>| {
            block.as_ref().map_or([0; 2], |block| [block.held_bytes() as i32, block.solid_voxels() as i32])
        };
        let before = size(&self.block);
        let block = self.block.get_or_insert_with(|| Box::new(Block::empty()));
        let mut changed = block.edit(change);
        self.is_changed = changed != Bits::default();
        if self.is_listed {
            changed.add(&block.unsent);
        }
        block.unsent = changed;
        self.block.take_if(|block| block.is_empty());
        let after = size(&self.block);
        (self.added_bytes, self.added_voxels) = (after[0] - before[0], after[1] - before[1]);
    }
}

impl Store {
    /// It holds nothing yet if the block [must be loaded](Self::must_load).
    pub(super) fn lend(&mut self, key: BlockKey) -> Loan {
        let block = self.cache.get_mut(&key).and_then(|cached| cached.block.take());
        let index = self.grid.index(key);
        Loan {
            key,
            index: index as u32,
            block,
            is_listed: self.is_listed_as_changed(index),
            is_changed: false,
            added_bytes: 0,
            added_voxels: 0,
        }
    }

    pub(super) fn must_load(&self, loan: &Loan) -> bool {
        loan.block.is_none() && self.states[loan.index as usize] == State::Filled
    }

    /// Gives loans the blocks that were not in RAM.
    pub(super) fn load_lent<'a>(&mut self, loans: impl Iterator<Item = &'a mut Loan>) -> Result<()> {
        let missing: Vec<_> = loans.filter(|loan| self.must_load(loan)).collect();
        self.load(missing.iter().map(|loan| loan.key))?;
        missing.into_iter().for_each(|loan| *loan = self.lend(loan.key));
        Ok(())
    }

    pub(super) fn take_back(&mut self, Loan { key, index, block, is_changed, added_bytes, added_voxels, .. }: Loan) {
        self.held = self.held.saturating_add_signed(added_bytes.into());
        if key.level() == 0 {
            self.solid_voxels = self.solid_voxels.saturating_add_signed(added_voxels.into());
        }
        if is_changed {
            self.note_change(key, index as usize);
            self.states[index as usize] = if block.is_some() { State::Filled } else { State::Cleared };
            if let Some(Stored { record, is_spilled: true }) = self.stored.remove(&key) {
                self.spill_space.give_back(record.offset, record.len);
            }
        }
        if block.is_some() {
            self.clock += 1;
            let cached = self.cache.entry(key).or_insert(Cached { block: None, used: 0, is_dirty: true });
            *cached = Cached { block, used: self.clock, is_dirty: cached.is_dirty || is_changed };
        } else if is_changed {
            self.cache.remove(&key);
        }
    }
}
