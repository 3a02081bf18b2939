//! How a world's RAM budget is shared out.
//!
//! Undo, a batch of edits and a batch of loads each have a share of their own, and batches are cut to what they could
//! take at worst. Blocks get what is left beside the index, the scenery and the stamps.

use bytesize::ByteSize;

use crate::{
    WorldOptions,
    error::{Result, WorldError},
    voxels::{Block, Grid},
};

/// Each of the three shares is this fraction of the budget.
const SHARES: u64 = 8;
/// For each block of the bounds: its state, and its entry in a renderer's copy of the table.
const INDEX_BYTES: u64 = 5;
/// For a block in RAM or on disk: its rows in the maps that grow by doubling, and in the directory of a save.
pub(super) const BOOKKEEPING: u64 = 256;
/// A block exists in up to three forms while it is loaded, compacted or compressed.
const SCRATCH: u64 = 3 * Block::MOST_BYTES;
/// For a brick that is being edited: what it held, and what it hands to the next level.
const BRICK_WORK: u64 = 1024;

pub(crate) struct Budget {
    ram: u64,
    levels: u64,
    pub(super) index: u64,
    /// What undo may hold.
    pub(crate) history: u64,
    /// What the world holds outside its store.
    pub(crate) beside: u64,
    /// Lets edits be saved when they fill the RAM and cannot be spilled.
    pub(crate) is_waived: bool,
}

impl Budget {
    pub(super) fn new(grid: &Grid, options: &WorldOptions) -> Self {
        let (ram, levels, index) = (options.ram, grid.levels.len() as u64, INDEX_BYTES * grid.len() as u64);
        Self { ram, levels, index, history: options.history.min(ram / SHARES), beside: 0, is_waived: false }
    }

    /// What one batch may take. A batch of edits may pass it by its last block and those over that.
    pub(crate) fn share(&self) -> u64 {
        self.ram / SHARES
    }

    /// How many blocks can be loaded or compressed at once, however full they are.
    pub(crate) fn batch_len(&self) -> usize {
        1 + (self.share() / SCRATCH).min(1 << 15) as usize
    }

    /// What it may take to edit a block of any level. A batch `needs_scratch` for one block on each thread.
    pub(super) fn of_block(needs_scratch: bool, must_load: bool) -> u64 {
        let scratch = if needs_scratch { SCRATCH } else { 0 };
        scratch + Block::MOST_GROWTH + BOOKKEEPING + if must_load { Block::MOST_BYTES } else { 0 }
    }

    /// What it may take beside that, on all levels, to edit so many bricks of one block.
    pub(super) fn of_bricks(&self, bricks: u64) -> u64 {
        (bricks.min(512) + bricks.min(64) * (self.levels - 1)) * (Block::BRICK_BYTES + BRICK_WORK)
    }

    /// What is left for blocks in RAM between batches, if lists of blocks take so much.
    pub(super) fn room(&self, lists: u64) -> Result<u64> {
        let last_of_batches = self.levels * Self::of_block(true, true) + self.of_bricks(512) + SCRATCH;
        let taken = self.index + self.beside + lists + last_of_batches;
        let room = (self.ram - self.history - 2 * self.share()).checked_sub(taken);
        if self.is_waived { Some(u64::MAX) } else { room }.ok_or_else(|| {
            let needed = (taken * SHARES / (SHARES - 3) + 1).next_multiple_of(1 << 20);
            WorldError::Limit(format!(
                "a RAM budget of {} is too small; with its scenery and stamps, this world needs {}",
                ByteSize(self.ram),
                ByteSize(needed)
            ))
        })
    }

    pub(super) fn unspilled(&self, cause: std::io::Error) -> WorldError {
        let ram = ByteSize(self.ram);
        WorldError::Limit(format!("the edits fill the RAM budget of {ram}, and cannot be spilled: {cause}"))
    }
}
