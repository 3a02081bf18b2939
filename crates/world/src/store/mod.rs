//! The blocks of a world, of which as many are in RAM as its budget allows.
//!
//! A block is looked for in RAM, then in the spill or the saved file, and then asked of the generator.

mod budget;
#[cfg(feature = "native")]
mod file;
mod loan;
mod rewrite;
mod source;
mod storage;

use std::sync::Arc;

use glam::IVec3;
use rustc_hash::FxHashMap;

#[cfg(feature = "native")]
pub use self::file::{FileStorage, draft_beside, replace_file};
use self::{
    budget::{BOOKKEEPING, Budget},
    loan::Loan,
};
pub use self::{
    source::Generator,
    storage::{MemoryStorage, Storage},
};
pub(crate) use self::{
    source::{Fetch, Fetched, Stored},
    storage::{Record, compress, compress_block},
};
use crate::{
    VoxelBox, WorldOptions,
    error::Result,
    parallel,
    ranges::Ranges,
    voxels::{Block, BlockKey, Grid},
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum State {
    Empty,
    /// Empty because of an edit, which a save must say if there is a generator.
    Cleared,
    /// It holds something, or has not been generated yet.
    Filled,
}

struct Cached {
    /// Taken while it is edited.
    block: Option<Box<Block>>,
    used: u64,
    /// Whether there is no other copy.
    is_dirty: bool,
}

pub(crate) struct Store {
    pub(crate) grid: Grid,
    pub(crate) generator: Option<Arc<dyn Generator>>,
    pub(crate) file: Option<Arc<dyn Storage>>,
    /// Nothing outside it has ever been solid.
    pub(crate) occupied: VoxelBox,
    /// Those at full resolution, if there is no generator.
    pub(crate) solid_voxels: u64,
    /// The blocks that changed since a renderer last looked, and a bit for each block that says if it is one.
    changes: Vec<BlockKey>,
    is_changed: Vec<u64>,
    pub(crate) bytes_read: u64,
    states: Vec<State>,
    cache: FxHashMap<BlockKey, Cached>,
    stored: FxHashMap<BlockKey, Stored>,
    spill: Option<Arc<dyn Storage>>,
    spill_space: Ranges,
    pub(crate) budget: Budget,
    /// By the blocks in RAM, without their bookkeeping.
    held: u64,
    clock: u64,
}

impl Store {
    pub(crate) fn new(grid: Grid, generator: Option<Arc<dyn Generator>>, options: &WorldOptions) -> Result<Self> {
        let budget = Budget::new(&grid, options);
        budget.room(0)?;
        let mut store = Self {
            is_changed: vec![0; grid.len().div_ceil(64)],
            states: vec![State::Empty; grid.len()],
            grid,
            generator: generator.clone(),
            file: None,
            occupied: VoxelBox::default(),
            solid_voxels: 0,
            changes: Vec::new(),
            bytes_read: 0,
            cache: FxHashMap::default(),
            stored: FxHashMap::default(),
            spill: options.spill.clone(),
            spill_space: Ranges::default(),
            budget,
            held: 0,
            clock: 0,
        };
        if let Some(generator) = generator {
            store.survey(&*generator, store.grid.root());
        }
        Ok(store)
    }

    fn survey(&mut self, generator: &dyn Generator, key: BlockKey) {
        let region = self.grid.region(key).intersection(self.grid.bounds);
        if region.is_empty() || !generator.may_hold(region) {
            return;
        }
        self.states[self.grid.index(key)] = State::Filled;
        match key.level().checked_sub(1) {
            Some(level) => (VoxelBox::cube(2 * key.position(), 2).voxels())
                .for_each(|child| self.survey(generator, BlockKey::new(level, child))),
            None => self.occupied = self.occupied.union(region),
        }
    }

    /// Notes that the saved file has a block, or with `None` that it says there is none.
    pub(crate) fn list(&mut self, key: BlockKey, record: Option<Record>) {
        self.states[self.grid.index(key)] = if record.is_some() { State::Filled } else { State::Cleared };
        self.stored.extend(record.map(|record| (key, Stored { record, is_spilled: false })));
    }

    pub(crate) fn is_filled(&self, key: BlockKey) -> bool {
        self.states[self.grid.index(key)] == State::Filled
    }

    pub(crate) fn keys(&self, wanted: State) -> impl Iterator<Item = BlockKey> {
        let found = self.states.iter().enumerate().filter(move |(_, state)| **state == wanted);
        found.filter_map(|(index, _)| self.grid.key(index))
    }

    /// A block that is in RAM.
    pub(crate) fn get(&self, key: BlockKey) -> Option<&Block> {
        self.cache.get(&key)?.block.as_deref()
    }

    pub(crate) fn loaded(&self) -> impl Iterator<Item = (BlockKey, &Block)> {
        self.cache.iter().filter_map(|(key, cached)| Some((*key, cached.block.as_deref()?)))
    }

    pub(crate) fn held_bytes(&self) -> u64 {
        self.cached_bytes() + self.list_bytes() + self.budget.index
    }

    pub(crate) fn spilled_bytes(&self) -> u64 {
        self.spill_space.end()
    }

    fn cached_bytes(&self) -> u64 {
        self.held + BOOKKEEPING * self.cache.len() as u64
    }

    fn list_bytes(&self) -> u64 {
        BOOKKEEPING * self.stored.len() as u64 + size_of::<BlockKey>() as u64 * self.changes.capacity() as u64
    }

    /// Counts what the world holds outside the store, and fails if the budget cannot hold that.
    pub(crate) fn hold_beside(&mut self, bytes: u64) -> Result<()> {
        self.budget.beside = bytes;
        self.budget.room(self.list_bytes()).map(drop)
    }

    fn is_listed_as_changed(&self, index: usize) -> bool {
        self.is_changed[index / 64] >> (index % 64) & 1 == 1
    }

    fn note_change(&mut self, key: BlockKey, index: usize) {
        if !self.is_listed_as_changed(index) {
            self.is_changed[index / 64] |= 1 << (index % 64);
            self.changes.push(key);
        }
    }

    /// The blocks that changed since the last call. Until the next edit, each knows its [patches](Block::patches).
    pub(crate) fn take_changes(&mut self) -> Vec<BlockKey> {
        if !self.changes.is_empty() {
            self.is_changed.fill(0);
        }
        std::mem::take(&mut self.changes)
    }

    /// Keeps a block in RAM for longer than those used before.
    pub(crate) fn touch(&mut self, key: BlockKey) -> bool {
        self.clock += 1;
        self.cache.get_mut(&key).map(|cached| cached.used = self.clock).is_some()
    }

    /// How to load a block, unless it is empty or in RAM.
    pub(crate) fn fetch(&mut self, key: BlockKey) -> Option<Fetch> {
        if self.touch(key) || !self.is_filled(key) {
            return None;
        }
        Some(match self.stored.get(&key) {
            Some(&stored) => Fetch::Read(self.storage_of(stored)?.clone(), stored),
            None => Fetch::Generate {
                generator: self.generator.clone()?,
                corner: self.grid.region(key).min,
                step: 1 << key.level(),
                bounds: self.grid.bounds,
            },
        })
    }

    fn storage_of(&self, stored: Stored) -> Option<&Arc<dyn Storage>> {
        if stored.is_spilled { self.spill.as_ref() } else { self.file.as_ref() }
    }

    /// Takes in a loaded block, unless an edit has overtaken it.
    pub(crate) fn accept(&mut self, Fetched { key, from, block }: Fetched) -> Result<()> {
        if self.cache.contains_key(&key) || !self.is_filled(key) || self.stored.get(&key).copied() != from {
            return Ok(());
        }
        let block = block?;
        self.bytes_read += from.map_or(0, |stored| stored.record.len);
        if block.is_empty() {
            self.states[self.grid.index(key)] = State::Empty;
            self.note_change(key, self.grid.index(key));
        } else {
            self.held += block.held_bytes();
            self.cache.insert(key, Cached { block: Some(Box::new(block)), used: self.clock, is_dirty: false });
        }
        Ok(())
    }

    /// Brings blocks into RAM, and lets go of none.
    pub(crate) fn load(&mut self, keys: impl IntoIterator<Item = BlockKey>) -> Result<()> {
        let fetches = keys.into_iter().filter_map(|key| Some((key, self.fetch(key)?))).collect();
        parallel::map(fetches, |(key, fetch)| fetch.run(key)).into_iter().try_for_each(|fetched| self.accept(fetched))
    }

    /// Loads blocks a batch at a time, and shows those that are not empty to `visit`, with their low corners.
    pub(crate) fn visit(&mut self, region: VoxelBox, mut visit: impl FnMut(IVec3, &Block)) -> Result<()> {
        let keys: Vec<_> = self.grid.keys_in(region).filter(|&key| self.is_filled(key)).collect();
        for batch in keys.chunks(self.budget.batch_len()) {
            self.drop_clean();
            self.load(batch.iter().copied())?;
            let blocks = batch.iter().filter_map(|&key| Some((self.grid.region(key).min, self.get(key)?)));
            blocks.for_each(|(corner, block)| visit(corner, block));
        }
        Ok(())
    }

    /// Gets within the budget for a reader, whom a spill that fails must not stop: the edits just stay in RAM.
    pub(crate) fn drop_clean(&mut self) {
        self.trim(0).ok();
    }

    /// Gets within the budget by dropping the blocks that were used longest ago. Edited ones are spilled first.
    /// It leaves `spare` bytes.
    pub(crate) fn trim(&mut self, spare: u64) -> Result<()> {
        let room = self.budget.room(self.list_bytes() + spare)?;
        if self.cached_bytes() <= room {
            return Ok(());
        }
        let mut by_age: Vec<_> = self.cache.iter().map(|(key, cached)| (cached.used, *key, cached.is_dirty)).collect();
        by_age.sort_unstable();
        let mut failure = None;
        for (_, key, is_dirty) in by_age {
            // Going well under the budget makes the sorting rare.
            if self.cached_bytes() <= room - room / 8 {
                break;
            }
            if is_dirty && failure.is_none() {
                failure = self.spill(key).err();
            }
            if !is_dirty || failure.is_none() {
                self.held -=
                    self.cache.remove(&key).and_then(|cached| cached.block).map_or(0, |block| block.held_bytes());
            }
        }
        failure.filter(|_| self.cached_bytes() > room).map_or(Ok(()), |cause| Err(self.budget.unspilled(cause)))
    }

    fn spill(&mut self, key: BlockKey) -> std::io::Result<()> {
        let spill = self.spill.clone().ok_or_else(|| std::io::Error::other("the world has no spill"))?;
        let bytes = self.get(key).map(compress_block).unwrap_or_default();
        let offset = self.spill_space.take(bytes.len() as u64, u64::MAX).ok_or(std::io::ErrorKind::StorageFull)?;
        spill.write_at(offset, &bytes).inspect_err(|_| self.spill_space.give_back(offset, bytes.len() as u64))?;
        self.stored.insert(key, Stored { record: Record::new(offset, &bytes), is_spilled: true });
        Ok(())
    }

    /// The compressed form of a block, unless the generator can make it again.
    pub(crate) fn compressed(&self, key: BlockKey) -> Result<Option<Vec<u8>>> {
        match self.stored.get(&key).and_then(|&stored| Some((stored.record, self.storage_of(stored)?))) {
            Some((record, storage)) => record.read_compressed(&**storage).map(Some),
            None => Ok(self.get(key).filter(|_| self.cache[&key].is_dirty).map(compress_block)),
        }
    }
}
