//! A block is the page of a world: the same words in RAM, on the GPU and, compressed, in a file.

use std::sync::atomic::{AtomicU64, Ordering};

use glam::IVec3;

use super::{
    BRICK, Brick, VoxelBox,
    brick::{self, AIR, Entry, FIRST_RECORD, index_in_cube},
    brick_offset,
    cubes::free_cubes,
};

/// The voxels along the side of a block.
pub const BLOCK: i32 = 64;
const ENTRIES: usize = FIRST_RECORD as usize;

/// A bit for each cell of a cube of 8³.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Bits(pub(crate) [u64; 8]);

impl Bits {
    pub(crate) const ALL: Self = Self([u64::MAX; 8]);

    pub(crate) fn get(&self, cell: usize) -> bool {
        self.0[cell / 64] >> (cell % 64) & 1 == 1
    }

    pub(crate) fn set(&mut self, cell: usize, value: bool) {
        self.0[cell / 64] = self.0[cell / 64] & !(1 << (cell % 64)) | u64::from(value) << (cell % 64);
    }

    pub(crate) fn add(&mut self, other: &Self) {
        self.0.iter_mut().zip(other.0).for_each(|(own, other)| *own |= other);
    }

    /// Sets the cells of a box that lies within the cube.
    pub(crate) fn add_box(&mut self, cells: VoxelBox) {
        let row = (1u64 << cells.max.x) - (1 << cells.min.x);
        let layer = (cells.min.y..cells.max.y).fold(0, |layer, y| layer | row << (8 * y));
        (cells.min.z..cells.max.z).for_each(|z| self.0[z as usize] |= layer);
    }

    pub(crate) fn iter(self) -> impl Iterator<Item = usize> {
        (0..8).flat_map(move |z| brick::set_bits(self.0[z]).map(move |bit| 64 * z + bit))
    }
}

/// An entry for each of 8³ bricks, and then their records. Offsets start at the block, so it can lie anywhere.
///
/// A changed brick gets a new record at the end, so a copy is brought up to date by that tail and a few entries.
#[derive(Clone)]
pub(crate) struct Block {
    words: Vec<u32>,
    /// Changes whenever records move, and is never the same for two blocks that differ in them.
    layout: u64,
    /// The words that are not dead records.
    live: u32,
    solid: u32,
    occupied: Bits,
}

fn fresh_layout() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(0);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

impl Block {
    /// With no dead records, and every brick as large as one can be.
    pub(crate) const MOST_WORDS: usize = ENTRIES * (1 + 16 + 128);

    pub(crate) fn empty() -> Self {
        Self {
            words: vec![0; ENTRIES],
            layout: fresh_layout(),
            live: FIRST_RECORD,
            solid: 0,
            occupied: Bits::default(),
        }
    }

    pub(crate) fn from_bricks<B: std::borrow::Borrow<Brick>>(bricks: impl Iterator<Item = (usize, B)>) -> Self {
        let mut block = Self::empty();
        block.edit(|editor| bricks.for_each(|(index, voxels)| editor.set(index, voxels.borrow())));
        block
    }

    /// From 64³ values, x fastest.
    pub(crate) fn from_dense(voxels: &[u8]) -> Self {
        let rows = voxels.as_chunks::<8>().0;
        Self::from_bricks((0..ENTRIES).map(|index| {
            let (at, mut brick) = (brick_offset(index).as_usizevec3(), AIR);
            for (row, target) in brick.as_chunks_mut::<8>().0.iter_mut().enumerate() {
                *target = rows[at.x + 8 * (8 * at.y + row % 8) + 512 * (8 * at.z + row / 8)];
            }
            (index, brick)
        }))
    }

    /// Checks words from outside, since shaders trust them.
    pub(crate) fn from_words(words: Vec<u32>) -> Option<Self> {
        let mut block = Self { words, ..Self::empty() };
        for index in 0..ENTRIES {
            let entry = Entry(*block.words.get(index)?);
            let (record, solid) = entry.record(&block.words)?;
            (block.live, block.solid) = (block.live + record.len() as u32, block.solid + solid);
            block.occupied.set(index, !entry.is_empty());
        }
        block.mend_cubes(&mut Bits::default());
        Some(block)
    }

    pub(crate) fn words(&self) -> &[u32] {
        &self.words
    }

    pub(crate) fn layout(&self) -> u64 {
        self.layout
    }

    pub(crate) fn live_words(&self) -> u32 {
        self.live
    }

    /// Dead records are dropped once it is longer than this.
    pub(crate) fn roomy_words(&self) -> usize {
        self.live as usize * 3 / 2
    }

    pub(crate) fn held_bytes(&self) -> u64 {
        (4 * self.words.capacity() + size_of::<Self>()) as u64
    }

    pub(crate) fn solid_voxels(&self) -> u32 {
        self.solid
    }

    pub(crate) fn occupied(&self) -> Bits {
        self.occupied
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.occupied == Bits::default()
    }

    pub(crate) fn entry(&self, index: usize) -> Entry {
        Entry(self.words[index])
    }

    pub(crate) fn brick(&self, index: usize) -> Brick {
        self.entry(index).unpack(&self.words)
    }

    /// The index of the brick round a voxel, of which only the place within the block counts.
    pub(crate) fn brick_index(voxel: IVec3) -> usize {
        index_in_cube(voxel >> BRICK.trailing_zeros())
    }

    pub(crate) fn get(&self, voxel: IVec3) -> u8 {
        self.entry(Self::brick_index(voxel)).get(&self.words, voxel)
    }

    /// Returns the entries that changed.
    pub(crate) fn edit(&mut self, change: impl FnOnce(&mut Editor)) -> Bits {
        let (was_empty, occupied) = (self.is_empty(), self.occupied);
        let mut editor = Editor { block: self, changed: Bits::default(), tail: vec![0; ENTRIES] };
        change(&mut editor);
        let Editor { mut changed, tail, .. } = editor;
        // Doubling would leave half of the RAM budget idle.
        if self.words.capacity() - self.words.len() < tail.len() - ENTRIES {
            self.words.reserve_exact(tail.len() - ENTRIES + if was_empty { 0 } else { self.words.len() / 4 });
        }
        self.words.extend(&tail[ENTRIES..]);
        if self.occupied != occupied {
            self.mend_cubes(&mut changed);
        }
        if self.words.len() > self.roomy_words() {
            *self = self.compacted();
        }
        changed
    }

    /// Without dead records.
    pub(crate) fn compacted(&self) -> Self {
        let mut words = Vec::with_capacity(self.live as usize);
        words.extend(&self.words[..ENTRIES]);
        for index in self.occupied.iter() {
            words[index] = self.entry(index).at(words.len()).0;
            words.extend(self.entry(index).record(&self.words).unwrap_or_default().0);
        }
        Self { words, layout: fresh_layout(), ..*self }
    }

    fn mend_cubes(&mut self, changed: &mut Bits) {
        for (index, (entry, cubes)) in self.words.iter_mut().zip(free_cubes(&self.occupied)).enumerate() {
            if Entry(*entry).is_empty() && std::mem::replace(entry, cubes) != cubes {
                changed.set(index, true);
            }
        }
    }
}

/// Changes the bricks of a block, each at most once.
pub(crate) struct Editor<'a> {
    block: &'a mut Block,
    changed: Bits,
    /// New records, after room for entries.
    tail: Vec<u32>,
}

impl Editor<'_> {
    pub(crate) fn get(&self, index: usize) -> Brick {
        self.block.brick(index)
    }

    pub(crate) fn set(&mut self, index: usize, voxels: &Brick) {
        let Self { block, changed, tail } = self;
        let offset = block.words.len() + tail.len() - ENTRIES;
        let entry = brick::pack(voxels, tail);
        let (old, old_solid) = block.entry(index).record(&block.words).unwrap_or_default();
        let (new, new_solid) = entry.record(tail).unwrap_or_default();
        block.live = block.live - old.len() as u32 + new.len() as u32;
        block.solid = block.solid - old_solid + new_solid;
        block.words[index] = entry.at(offset).0;
        block.occupied.set(index, !entry.is_empty());
        changed.set(index, true);
    }
}
