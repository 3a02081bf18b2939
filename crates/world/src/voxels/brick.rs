//! Bricks, dense and packed.
//!
//! A packed brick is an [`Entry`] and a record. The record holds a 64-bit mask for each 4³ cell that is not empty,
//! then the brick's own palette, then an index into that for each solid voxel. `shader/voxel.wgsl` reads the same.

use glam::IVec3;

use super::{
    Bits, VoxelBox,
    octets::{self, Pattern},
};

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
pub(crate) const MOST_MASK_WORDS: usize = 16;
pub(crate) const MOST_RECORD_WORDS: usize = MOST_MASK_WORDS + 128;
/// Values are worked on in runs of this many, which the compiler turns into vectors.
const RUN: usize = 32;

/// The values of a brick's solid voxels in the order of its masks, and room to read or write past the last.
type Values = [u8; 512 + RUN];

/// The place within its brick of the voxel at an index of a [`Brick`].
pub fn brick_offset(index: usize) -> IVec3 {
    IVec3::new(index as i32, index as i32 >> 3, index as i32 >> 6) & 7
}

/// The index within its cube of 8³ of a voxel, a brick or a block.
#[inline]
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
        let masks = record.get(..self.mask_words())?.as_chunks::<2>().0;
        let solid: u32 = masks.iter().map(|&mask| bytemuck::cast::<_, u64>(mask).count_ones()).sum();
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
        let (record, solid) = self.record(words).unwrap_or_default();
        let (masks, colors): (&[u8], &[u8]) = bytemuck::cast_slice(record).split_at(4 * self.mask_words());
        let ((palette, indices), mut values) = (colors.split_at(4 * palette_words(self.width())), [0; _]);
        match self.width() {
            0 => values.fill(palette[0]),
            1 => look_up::<8>(indices, palette, &mut values),
            2 => look_up::<4>(indices, palette, &mut values),
            4 => look_up::<2>(indices, palette, &mut values),
            _ => values[..solid as usize].copy_from_slice(&indices[..solid as usize]),
        }
        let (mut voxels, mut rank) = (AIR, 0);
        let fours = voxels.as_chunks_mut::<4>().0;
        for (cell, masks) in set_bits((self.0 & 0xff).into()).zip(masks.as_chunks::<8>().0) {
            for (octet, pattern) in masks.iter().map(|&mask| Pattern::of(mask)).enumerate() {
                let gathered = u64::from_le(bytemuck::pod_read_unaligned(&values[rank..rank + 8]));
                let first = first_four(cell, octet);
                [fours[first], fours[first + 2]] = bytemuck::cast(pattern.scatter(gathered));
                rank += pattern.count();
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

/// A byte of a cell's mask stands for two rows of four voxels. This is the first, and the second is two fours on.
#[inline]
fn first_four(cell: usize, octet: usize) -> usize {
    (cell & 1) | (cell & 2) << 2 | (cell & 4) << 4 | (octet & 1) << 2 | (octet & 6) << 3
}

fn look_up<const PER_BYTE: usize>(indices: &[u8], palette: &[u8], values: &mut Values) {
    let (width, mut colors) = (8 / PER_BYTE, [0; 16]);
    colors[..palette.len()].copy_from_slice(palette);
    for (values, &byte) in values.as_chunks_mut::<PER_BYTE>().0.iter_mut().zip(indices) {
        *values = std::array::from_fn(|at| colors[usize::from(byte) >> (at * width) & ((1 << width) - 1)]);
    }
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

/// Returns the entry and the number of solid voxels. If it needs a record, that replaces `words`, and is still to be
/// [placed](Entry::at).
pub(crate) fn pack(voxels: &Brick, words: &mut Vec<u32>) -> (Entry, u32) {
    words.clear();
    if voxels[1..] == voxels[..511] {
        return if voxels[0] == 0 { (Entry(0), 0) } else { (Entry::new(0xff, 0, voxels[0].into()), 512) };
    }
    let (fours, mut cells, mut solid) = (voxels.as_chunks::<4>().0, 0, 0);
    let mut values: Values = [0; _];
    for cell in 0..8 {
        let octets: [u64; 8] = std::array::from_fn(|octet| {
            let first = first_four(cell, octet);
            bytemuck::cast([fours[first], fours[first + 2]])
        });
        if octets.iter().fold(0, |any, octet| any | octet) == 0 {
            continue;
        }
        let mut masks = [0; 8];
        for (mask, octet) in masks.iter_mut().zip(octets) {
            *mask = octets::mask_of(octet);
            let pattern = Pattern::of(*mask);
            values[solid..solid + 8].copy_from_slice(&pattern.gather(octet).to_le_bytes());
            solid += pattern.count();
        }
        cells |= 1 << cell;
        words.extend(bytemuck::cast::<_, [u32; 2]>(masks));
    }

    // The last run is filled up with a value that it has anyway.
    let first = values[0];
    values[solid..solid + RUN].fill(first);
    let runs = &values.as_chunks::<RUN>().0[..solid.div_ceil(RUN)];
    let (palette, colors) = palette_of(runs).unwrap_or(([0; 16], 256));
    let width = [0, 1, 2, 4].into_iter().find(|width| colors <= 1 << width).unwrap_or(8);
    words.extend(&bytemuck::cast::<_, [u32; 4]>(palette)[..palette_words(width)]);
    let start = words.len();
    words.resize(start + runs.len() * width as usize, 0);
    let indices = bytemuck::cast_slice_mut(&mut words[start..]);
    match width {
        0 => {}
        1 => write_indices::<8>(runs.as_flattened(), &palette[..colors], indices),
        2 => write_indices::<4>(runs.as_flattened(), &palette[..colors], indices),
        4 => write_indices::<2>(runs.as_flattened(), &palette[..colors], indices),
        _ => indices.copy_from_slice(runs.as_flattened()),
    }
    words.truncate(start + (solid * width as usize).div_ceil(32));
    (Entry::new(cells, width, FIRST_RECORD), solid as u32)
}

/// The different values from the highest down, and their number, unless there are more than 16. None is 0.
fn palette_of(runs: &[[u8; RUN]]) -> Option<([u8; 16], usize)> {
    let (mut palette, mut last) = ([0; 16], 0u8);
    for colors in 0.. {
        // Counted from the last one found, those below it wrap round and come out on top.
        let mut highest = [0; RUN];
        for run in runs {
            (0..RUN).for_each(|at| highest[at] = run[at].wrapping_sub(last).max(highest[at]));
        }
        let next = highest.into_iter().fold(0, u8::max).wrapping_add(last);
        if colors > 0 && next >= last {
            return Some((palette, colors));
        }
        (*palette.get_mut(colors)?, last) = (next, next);
    }
    None
}

fn write_indices<const PER_BYTE: usize>(values: &[u8], palette: &[u8], indices: &mut [u8]) {
    let mut index_of = [0u8; 256];
    palette.iter().zip(0..).for_each(|(&color, index)| index_of[usize::from(color)] = index);
    for (byte, values) in indices.iter_mut().zip(values.as_chunks::<PER_BYTE>().0) {
        *byte = values.iter().rfold(0, |byte, &value| byte << (8 / PER_BYTE) | index_of[usize::from(value)]);
    }
}

/// Takes back what was done to a brick beyond some of its voxels.
pub(crate) fn restore_outside(voxels: &mut Brick, before: &Brick, inside: &Bits) {
    let masks: &[u8; 64] = bytemuck::cast_ref(&inside.0);
    for ((row, before), &mask) in voxels.as_chunks_mut().0.iter_mut().zip(before.as_chunks().0).zip(masks) {
        let kept = Pattern::of(mask).solid;
        *row = (u64::from_le_bytes(*row) & kept | u64::from_le_bytes(*before) & !kept).to_le_bytes();
    }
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
    #[inline]
    fn over<const N: usize>(top: &[u8; N], under: &[u8; N]) -> [u8; N] {
        std::array::from_fn(|at| top[at] | u8::from(top[at] == 0).wrapping_neg() & under[at])
    }
    let mut halved = Halved::default();
    for (target, [near, far]) in halved.as_chunks_mut::<4>().0.iter_mut().zip(voxels.as_chunks::<64>().0.as_chunks().0)
    {
        let pairs: [u16; 32] = bytemuck::cast(over(near, far));
        let [even, odd] = [0, 8].map(|shift| std::array::from_fn(|at| (pairs[at] >> shift) as u8));
        let rows: [u32; 8] = bytemuck::cast(over::<32>(&even, &odd));
        let [under, top] = [0, 1].map(|y| bytemuck::cast([rows[y], rows[y + 2], rows[y + 4], rows[y + 6]]));
        *target = bytemuck::cast(over::<16>(&top, &under));
    }
    halved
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_packed_brick_gives_its_voxels_back_at_the_least_width() {
        for (colors, width) in [(1, 0), (2, 1), (3, 2), (4, 2), (5, 4), (16, 4), (17, 8), (255, 8)] {
            for (lowest, spacing) in [(1, 1), (256 - colors, 2), (1, 3), (256 - colors, 13)] {
                let is_solid = |at: usize| at < colors || (at.wrapping_mul(0x9e37_79b1) >> 11).is_multiple_of(spacing);
                let voxels: Brick = std::array::from_fn(|at| u8::from(is_solid(at)) * (lowest + at % colors) as u8);
                let mut record = Vec::new();
                let (entry, solid) = pack(&voxels, &mut record);
                let words = [&[0; FIRST_RECORD as usize][..], &record].concat();
                assert_eq!((entry.width(), entry.record(&words)), (width, Some((&record[..], solid))));
                assert_eq!(entry.unpack(&words), voxels);
                assert_eq!(std::array::from_fn(|at| entry.get(&words, brick_offset(at))), voxels);
            }
        }
    }

    #[test]
    fn a_coarse_voxel_takes_the_colour_of_an_upper_one() {
        let mut voxels = AIR;
        for (at, value) in [([2, 4, 6], 1), ([3, 5, 7], 2), ([7, 0, 1], 3)] {
            voxels[index_in_cube(at.into())] = value;
        }
        let mut expected = Halved::default();
        (expected[2 + 4 * 3][1], expected[0][3]) = (2, 3);
        assert_eq!(halve(&voxels), expected);
    }
}
