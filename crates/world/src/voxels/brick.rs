//! Bricks, dense and packed.
//!
//! A packed brick is an [`Entry`] and a record. The record holds a 64-bit mask for each 4³ cell that is not empty,
//! then the brick's own palette, then an index into that for each solid voxel. `shader/voxel.wgsl` reads the same.

use glam::IVec3;

use super::VoxelBox;

/// The voxels along the side of a brick.
pub const BRICK: i32 = 8;
/// The values of a brick's voxels, x fastest and then y.
pub type Brick = [u8; 512];

const _: () = assert!(cfg!(target_endian = "little"), "records are read by bytes, and saved as they lie in memory");

pub(crate) const AIR: Brick = [0; 512];
/// Records follow a block's 512 entries, so a lower offset is free to be the value of a uniform brick.
pub(crate) const FIRST_RECORD: u32 = 512;
pub(crate) const WIDTH_SHIFT: u32 = 8;
pub(crate) const OFFSET_SHIFT: u32 = 12;

/// The place within its brick of the voxel at an index of a [`Brick`].
pub fn brick_offset(index: usize) -> IVec3 {
    IVec3::new(index as i32, index as i32 >> 3, index as i32 >> 6) & 7
}

/// The index within its cube of 8³ of a voxel, a brick or a block.
pub(crate) fn index_in_cube(at: IVec3) -> usize {
    ((at.x & 7) | (at.y & 7) << 3 | (at.z & 7) << 6) as usize
}

/// The low byte has a bit for each cell that is not empty. If that is 0, the rest is the [free cubes](super::cubes).
/// Otherwise four bits of index width follow, and then the offset of the record.
#[derive(Clone, Copy)]
pub(crate) struct Entry(pub(crate) u32);

impl Entry {
    fn new(cells: u32, width: u32, offset: u32) -> Self {
        Self(cells | width << WIDTH_SHIFT | offset << OFFSET_SHIFT)
    }

    pub(crate) fn is_empty(self) -> bool {
        self.0 & 0xff == 0
    }

    fn width(self) -> u32 {
        self.0 >> WIDTH_SHIFT & 15
    }

    pub(crate) fn offset(self) -> usize {
        (self.0 >> OFFSET_SHIFT) as usize
    }

    fn mask_words(self) -> usize {
        2 * (self.0 & 0xff).count_ones() as usize
    }

    /// The value throughout a brick that has no record.
    fn uniform(self) -> Option<u8> {
        if self.is_empty() { Some(0) } else { (self.offset() < FIRST_RECORD as usize).then_some(self.offset() as u8) }
    }

    /// Its record and the number of its solid voxels, unless it is malformed.
    pub(crate) fn record(self, words: &[u32]) -> Option<(&[u32], u32)> {
        if let Some(value) = self.uniform() {
            return Some((&words[..0], if value == 0 { 0 } else { 512 }))
                .filter(|_| self.is_empty() || self.0 & 0xff == 0xff);
        }
        let record = words.get(self.offset()..).filter(|_| matches!(self.width(), 0 | 1 | 2 | 4 | 8))?;
        let solid: u32 = record.get(..self.mask_words())?.iter().map(|mask| mask.count_ones()).sum();
        let len = self.mask_words() + palette_words(self.width()) + (solid * self.width()).div_ceil(32) as usize;
        Some((record.get(..len)?, solid))
    }

    /// The same brick, with its record elsewhere.
    pub(crate) fn at(self, offset: usize) -> Self {
        if self.uniform().is_some() { self } else { Self::new(self.0 & 0xff, self.width(), offset as u32) }
    }

    pub(crate) fn unpack(self, words: &[u32]) -> Brick {
        if let Some(value) = self.uniform() {
            return [value; 512];
        }
        // With a copy for each width, the shifts are constants.
        match self.width() {
            0 => self.unpack_at::<0>(words),
            1 => self.unpack_at::<1>(words),
            2 => self.unpack_at::<2>(words),
            4 => self.unpack_at::<4>(words),
            _ => self.unpack_at::<8>(words),
        }
    }

    fn unpack_at<const WIDTH: u32>(self, words: &[u32]) -> Brick {
        let ((masks, colors), mut voxels, mut rank) = (words[self.offset()..].split_at(self.mask_words()), AIR, 0);
        for (cell, &[low, high]) in set_bits((self.0 & 0xff).into()).zip(masks.as_chunks().0) {
            for bit in set_bits(u64::from(high) << 32 | u64::from(low)) {
                voxels[voxel_index(cell, bit)] = value(colors, WIDTH, rank);
                rank += 1;
            }
        }
        voxels
    }

    /// The value of one voxel, of which only the place within the brick counts.
    pub(crate) fn get(self, words: &[u32], voxel: IVec3) -> u8 {
        let (word, bit) = mask_place(index_in_cube(voxel));
        if let Some(value) = self.uniform().or((self.0 >> (word / 2) & 1 == 0).then_some(0)) {
            return value;
        }
        let record = &words[self.offset()..];
        let stored = 2 * (self.0 & ((1 << (word / 2)) - 1)).count_ones() as usize + word % 2;
        let before: u32 = record[..stored].iter().map(|mask| mask.count_ones()).sum();
        let rank = before + (record[stored] & ((1 << bit) - 1)).count_ones();
        if record[stored] >> bit & 1 == 1 { value(&record[self.mask_words()..], self.width(), rank) } else { 0 }
    }
}

/// The value of the solid voxel that has `rank` others before it. `colors` is what follows a record's masks.
#[inline(always)]
fn value(colors: &[u32], width: u32, rank: u32) -> u8 {
    let (bytes, at): (&[u8], _) = (bytemuck::cast_slice(colors), (rank * width) as usize);
    let index = match width {
        0 => 0,
        _ => bytes[4 * palette_words(width) + at / 8] >> (at % 8) & u8::MAX >> (8 - width),
    };
    if width == 8 { index } else { bytes[usize::from(index)] }
}

fn palette_words(width: u32) -> usize {
    match width {
        8 => 0,
        4 => 4,
        _ => 1,
    }
}

/// The word, of a brick's sixteen, and the bit that stand for a voxel.
#[inline]
fn mask_place(index: usize) -> (usize, usize) {
    let (x, y, z) = (index & 7, index >> 3 & 7, index >> 6);
    ((x >> 2) << 1 | (y >> 2) << 2 | (z >> 2) << 3 | (z >> 1 & 1), (x & 3) | (y & 3) << 2 | (z & 1) << 4)
}

/// The voxel that a bit of a cell's mask stands for.
#[inline]
fn voxel_index(cell: usize, bit: usize) -> usize {
    const WITHIN_CELL: [u8; 64] = {
        let (mut table, mut bit) = ([0; 64], 0);
        while bit < 64 {
            table[bit as usize] = (bit & 3) | (bit & 12) << 1 | (bit & 48) << 2;
            bit += 1;
        }
        table
    };
    (cell & 1) << 2 | (cell & 2) << 4 | (cell & 4) << 6 | usize::from(WITHIN_CELL[bit])
}

pub(crate) fn set_bits(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let bit = (bits != 0).then(|| bits.trailing_zeros() as usize)?;
        bits &= bits - 1;
        Some(bit)
    })
}

fn rows(voxels: &Brick) -> [u64; 64] {
    bytemuck::cast::<_, [[u8; 8]; 64]>(*voxels).map(u64::from_le_bytes)
}

/// 1 in each byte that is not 0.
fn solid_bytes(row: u64) -> u64 {
    const LOW: u64 = 0x7f7f_7f7f_7f7f_7f7f;
    ((((row & LOW) + LOW) | row) & !LOW) >> 7
}

/// Returns the entry and the number of solid voxels. If it needs a record, that replaces `words`, and is still to be
/// [placed](Entry::at).
pub(crate) fn pack(voxels: &Brick, words: &mut Vec<u32>) -> (Entry, u32) {
    words.clear();
    if voxels[1..] == voxels[..511] {
        return if voxels[0] == 0 { (Entry(0), 0) } else { (Entry::new(0xff, 0, voxels[0].into()), 512) };
    }
    let mut masks = [0u32; 16];
    for (index, row) in rows(voxels).into_iter().enumerate() {
        // The product gathers one bit from each byte into the top one.
        let solid = (solid_bytes(row).wrapping_mul(0x0102_0408_1020_4080) >> 56) as u32;
        let (word, bit) = mask_place(8 * index);
        masks[word] |= (solid & 15) << bit;
        masks[word + 2] |= (solid >> 4) << bit;
    }

    let (mut values, mut solid, mut is_used) = (AIR, 0, [false; 256]);
    let (mut palette, mut colors) = ([0u8; 256], 0);
    for (cell, &[low, high]) in masks.as_chunks().0.iter().enumerate() {
        for bit in set_bits(u64::from(high) << 32 | u64::from(low)) {
            let value = voxels[voxel_index(cell, bit)];
            if !is_used[usize::from(value)] {
                (is_used[usize::from(value)], palette[colors], colors) = (true, value, colors + 1);
            }
            (values[solid], solid) = (value, solid + 1);
        }
    }
    let width = [0, 1, 2, 4].into_iter().find(|width| colors <= 1 << width).unwrap_or(8);

    let mut cells = 0;
    for (cell, pair) in masks.as_chunks::<2>().0.iter().enumerate().filter(|(_, pair)| **pair != [0; 2]) {
        cells |= 1 << cell;
        words.extend(pair);
    }
    let mut index_of = [0; 256];
    if width == 8 {
        index_of = std::array::from_fn(|value| value as u8);
    } else {
        palette[..colors].iter().zip(0..).for_each(|(&value, index)| index_of[usize::from(value)] = index);
        words.extend(palette.as_chunks().0[..palette_words(width)].iter().map(|&four| u32::from_le_bytes(four)));
    }
    match width {
        0 => {}
        1 => pack_indices::<32>(&values, solid, &index_of, words),
        2 => pack_indices::<16>(&values, solid, &index_of, words),
        4 => pack_indices::<8>(&values, solid, &index_of, words),
        _ => pack_indices::<4>(&values, solid, &index_of, words),
    }
    (Entry::new(cells, width, FIRST_RECORD), solid as u32)
}

/// The values after the first `count` are air, whose index is 0.
fn pack_indices<const PER_WORD: usize>(values: &Brick, count: usize, index_of: &[u8; 256], words: &mut Vec<u32>) {
    let join = |word: u32, &value: &u8| word << (32 / PER_WORD) | u32::from(index_of[usize::from(value)]);
    let runs = &values.as_chunks::<PER_WORD>().0[..count.div_ceil(PER_WORD)];
    words.extend(runs.iter().map(|run| run.iter().rev().fold(0, join)));
}

/// Puts the solid voxels of `top` over a brick.
pub(crate) fn overlay(voxels: &mut Brick, top: &Brick) {
    voxels.iter_mut().zip(top).for_each(|(voxel, &top)| *voxel = if top == 0 { *voxel } else { top });
}

/// A brick at half its resolution, as 4 × 4 rows of four voxels.
pub(crate) type Halved = [[u8; 4]; 16];

/// A coarse voxel is solid if any of its eight is, so that thin things stay. Upper ones give the colour, as they are
/// the ones that are seen from afar.
pub(crate) fn halve(voxels: &Brick) -> Halved {
    let rows = rows(voxels);
    let over = |top: u64, under: u64| top | (under & !(solid_bytes(top) * 0xff));
    std::array::from_fn(|row| {
        let first = (row & 3) * 2 + (row >> 2) * 16;
        let row = over(over(rows[first + 1], rows[first + 9]), over(rows[first], rows[first + 8]));
        let bytes = over(row, row >> 8).to_le_bytes();
        [bytes[0], bytes[2], bytes[4], bytes[6]]
    })
}

/// The least box round the solid voxels of the brick at `corner`.
pub(crate) fn solid_bounds(corner: IVec3, voxels: &Brick) -> VoxelBox {
    let solid = rows(voxels).into_iter().enumerate().filter(|(_, row)| *row != 0);
    solid.fold(VoxelBox::default(), |bounds, (index, row)| {
        let (start, first, end) =
            (corner + brick_offset(8 * index), row.trailing_zeros() / 8, 8 - row.leading_zeros() / 8);
        bounds.union(VoxelBox::new(start + IVec3::X * first as i32, start + IVec3::new(end as i32, 1, 1)))
    })
}
