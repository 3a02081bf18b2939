//! A block is the page of a world: the same words in RAM, on the GPU and, compressed, in a file.

use std::sync::atomic::{AtomicU64, Ordering};

use glam::IVec3;
use range_alloc::RangeAllocator;

use super::{
    BRICK, Brick, VoxelBox,
    brick::{self, AIR, Entry, FIRST_RECORD, MOST_RECORD_WORDS, index_in_cube},
    brick_offset,
    cubes::free_cubes,
    octets,
};

/// The voxels along the side of a block.
pub const BLOCK: i32 = 64;
const ENTRIES: usize = FIRST_RECORD as usize;
/// The most words that a block takes ahead of need.
const MOST_SLACK: usize = 2048;
/// Each record may have a hole before it, in a list that doubles.
const HOLE_BYTES: usize = 16;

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
/// An edit moves no other brick's record, so a copy is brought up to date by the changed entries and their records.
pub(crate) struct Block {
    words: Vec<u32>,
    /// Changes whenever records move, and is never the same for two blocks that differ in them.
    layout: u64,
    /// Where the holes are, once it has been edited.
    space: Option<RangeAllocator<u32>>,
    /// The words that are not holes.
    live: u32,
    solid: u32,
    occupied: Bits,
    /// The entries that a copy lacks, while the store lists the block as changed.
    pub(crate) unsent: Bits,
}

fn fresh_layout() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(0);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

impl Block {
    /// With no holes, and every brick as large as one can be.
    pub(crate) const MOST_WORDS: usize = ENTRIES * (1 + MOST_RECORD_WORDS);

    /// The most [held](Self::held_bytes) by one that is compact.
    pub(crate) const MOST_BYTES: u64 = (4 * Self::MOST_WORDS + size_of::<Self>()) as u64;

    /// An edit adds at most this to what is held, and then [`Self::BRICK_BYTES`] for each brick.
    pub(crate) const MOST_GROWTH: u64 = (4 * (ENTRIES + MOST_SLACK) + HOLE_BYTES * ENTRIES + size_of::<Self>()) as u64;
    pub(crate) const BRICK_BYTES: u64 = 4 * MOST_RECORD_WORDS as u64;

    pub(crate) fn empty() -> Self {
        Self {
            words: vec![0; ENTRIES],
            layout: fresh_layout(),
            space: None,
            live: FIRST_RECORD,
            solid: 0,
            occupied: Bits::default(),
            unsent: Bits::default(),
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

    /// Checks words from outside, since shaders trust them. They must be [compact](Self::compacted).
    pub(crate) fn from_words(words: Vec<u32>) -> Option<Self> {
        let mut block = Self { words, ..Self::empty() };
        for index in 0..ENTRIES {
            let entry = Entry(*block.words.get(index)?);
            let is_in_order = |(record, _): &(&[u32], _)| record.is_empty() || entry.offset() == block.live as usize;
            let (record, solid) = entry.record(&block.words).filter(is_in_order)?;
            (block.live, block.solid) = (block.live + record.len() as u32, block.solid + solid);
            block.occupied.set(index, !entry.is_empty());
        }
        block.mend_cubes(&mut Bits::default());
        (block.live as usize == block.words.len()).then_some(block)
    }

    /// The words that a copy lacks, as runs with their offsets.
    pub(crate) fn patches(&self) -> impl Iterator<Item = (usize, &[u32])> {
        let entries = self.unsent.0.iter().zip((0..).step_by(64)).filter_map(|(bits, layer)| {
            let (last, first) = (layer + bits.checked_ilog2()? as usize, layer + bits.trailing_zeros() as usize);
            Some((first, &self.words[first..=last]))
        });
        let filled = Bits(std::array::from_fn(|z| self.unsent.0[z] & self.occupied.0[z])).iter();
        entries.chain(
            filled.filter_map(|index| Some((self.entry(index).offset(), self.entry(index).record(&self.words)?.0))),
        )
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

    pub(crate) fn held_bytes(&self) -> u64 {
        let holes =
            self.space.as_ref().map_or(0, |_| self.occupied.0.iter().map(|bits| bits.count_ones() as usize).sum());
        (4 * self.words.capacity() + HOLE_BYTES * holes + size_of::<Self>()) as u64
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
        let mut editor =
            Editor { block: self, changed: Bits::default(), record: Vec::with_capacity(MOST_RECORD_WORDS) };
        change(&mut editor);
        let mut changed = editor.changed;
        if was_empty {
            self.words.shrink_to_fit();
        }
        if self.occupied != occupied {
            self.mend_cubes(&mut changed);
        }
        if self.words.len() > self.live as usize * 3 / 2 {
            *self = self.compacted();
        }
        changed
    }

    /// Without holes, and with the records in the order of their entries.
    pub(crate) fn compacted(&self) -> Self {
        let mut words = Vec::with_capacity(self.live as usize);
        words.extend(&self.words[..ENTRIES]);
        for index in self.occupied.iter() {
            words[index] = self.entry(index).at(words.len()).0;
            words.extend(self.entry(index).record(&self.words).unwrap_or_default().0);
        }
        Self { space: None, words, layout: fresh_layout(), ..*self }
    }

    fn mend_cubes(&mut self, changed: &mut Bits) {
        let (cubes, mut differ) = (free_cubes(&self.occupied), [0u8; ENTRIES]);
        for ((entry, &cubes), differs) in self.words.iter_mut().zip(&cubes).zip(&mut differ) {
            let mended = if Entry(*entry).is_empty() { cubes } else { *entry };
            *differs = u8::from(std::mem::replace(entry, mended) != mended);
        }
        changed.add(&Bits(bytemuck::cast(bytemuck::cast::<_, [u64; 64]>(differ).map(octets::mask_of))));
    }
}

/// Changes the bricks of a block.
pub(crate) struct Editor<'a> {
    block: &'a mut Block,
    changed: Bits,
    record: Vec<u32>,
}

impl Editor<'_> {
    pub(crate) fn get(&self, index: usize) -> Brick {
        self.block.brick(index)
    }

    pub(crate) fn set(&mut self, index: usize, voxels: &Brick) {
        let Self { block, changed, record } = self;
        let (old, (entry, solid)) = (block.entry(index), brick::pack(voxels, record));
        let (old_len, old_solid) = old.record(&block.words).map_or((0, 0), |(record, solid)| (record.len(), solid));
        let mut offset = old.offset();
        if record.len() != old_len {
            let space = block.space.get_or_insert_with(|| {
                let mut space = RangeAllocator::new(0..u32::MAX);
                space.allocate_range(block.words.len() as u32).ok();
                space
            });
            if old_len > 0 {
                space.free_range(offset as u32..(offset + old_len) as u32);
            }
            let place = (!record.is_empty()).then(|| space.allocate_range(record.len() as u32).ok()).flatten();
            offset = place.map_or(0, |place| place.start as usize);
            let end = block.words.len().max(offset + record.len());
            if end > block.words.capacity() {
                // Doubling would leave half of the RAM budget idle.
                block.words.reserve_exact(end + MOST_SLACK.min(end / 4) - block.words.len());
            }
            block.words.resize(end, 0);
        }
        if !record.is_empty() {
            block.words[offset..][..record.len()].copy_from_slice(record);
        }
        block.live = block.live - old_len as u32 + record.len() as u32;
        block.solid = block.solid - old_solid + solid;
        block.words[index] = entry.at(offset).0;
        block.occupied.set(index, !entry.is_empty());
        changed.set(index, true);
    }
}
