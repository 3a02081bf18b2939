//! The top of the index: an entry for each block of each level.

use glam::{IVec3, UVec3};
use rustc_hash::FxHashSet;

use super::pool::{Pool, Span};
use crate::{
    VoxelBox, brick_offset,
    voxels::{
        Bits, BlockKey, Grid,
        cubes::{CUBES_SHIFT, free_cubes},
    },
};

/// What an entry says. `shader/walk.wgsl` reads it.
#[derive(Clone, Copy)]
pub(super) enum Whereabouts {
    Empty,
    Missing,
    At(u32),
}

/// What a shader needs to walk one level.
#[derive(Clone, Copy, Default, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(super) struct GridUniform {
    low: IVec3,
    table: u32,
    high: IVec3,
    strides: u32,
}

pub(super) struct Table {
    pub(super) grid: Grid,
    entries: Vec<u32>,
    /// The entries that the GPU lacks, or `None` for all.
    dirty: Option<Vec<usize>>,
    /// The first blocks of the groups whose free cubes are out of date.
    stale: FxHashSet<BlockKey>,
}

impl Table {
    pub(super) fn new(grid: &Grid) -> Self {
        Self {
            grid: grid.clone(),
            entries: vec![u32::MAX << CUBES_SHIFT; grid.len()],
            dirty: None,
            stale: FxHashSet::default(),
        }
    }

    pub(super) fn set(&mut self, key: BlockKey, whereabouts: Whereabouts) {
        let index = self.grid.index(key);
        let entry = match whereabouts {
            Whereabouts::Empty if self.entries[index] & 1 == 0 => return,
            Whereabouts::Empty => 0,
            Whereabouts::Missing => 1,
            Whereabouts::At(address) => address << 1 | 1,
        };
        if (entry ^ self.entries[index]) & 1 == 1 {
            self.stale.insert(BlockKey::new(key.level(), key.position() & !7));
        }
        self.put(index, entry);
    }

    fn put(&mut self, index: usize, entry: u32) {
        if std::mem::replace(&mut self.entries[index], entry) != entry {
            self.dirty.iter_mut().for_each(|dirty| dirty.push(index));
        }
    }

    /// Brings the copy at the start of a span up to date.
    pub(super) fn upload(&mut self, pool: &mut Pool, span: &mut Span) {
        for group in std::mem::take(&mut self.stale) {
            let (first, strides) = (self.grid.index(group), self.strides(group.level()));
            let index = |cell| first + brick_offset(cell).as_uvec3().dot(strides) as usize;
            let mut occupied = Bits::default();
            (0..512).for_each(|cell| occupied.set(cell, self.entries[index(cell)] & 1 == 1));
            let empty = free_cubes(&occupied).into_iter().enumerate().filter(|(cell, _)| !occupied.get(*cell));
            empty.for_each(|(cell, cubes)| self.put(index(cell), cubes));
        }
        let Some(mut dirty) = self.dirty.replace(Vec::new()) else { return pool.write(span, 0, &self.entries) };
        dirty.sort_unstable();
        dirty.dedup();
        dirty.into_iter().for_each(|index| pool.write(span, index, &self.entries[index..=index]));
    }

    fn strides(&self, level: usize) -> UVec3 {
        let padded = self.grid.levels[level].padded;
        UVec3::new(1, padded.x, padded.x * padded.y)
    }

    /// For the part of a level that covers `shown`, if the table is at `address`.
    pub(super) fn uniform(&self, level: usize, shown: VoxelBox, address: u32) -> GridUniform {
        let shown = Some(shown.intersection(self.grid.bounds)).filter(|shown| !shown.is_empty());
        let shown = shown.map(|shown| shown.moved(-self.grid.origin).cells(1 << level)).unwrap_or_default();
        let (table, strides) = (address + self.grid.levels[level].first, self.strides(level));
        GridUniform { low: shown.min, table, high: shown.max, strides: strides.y | strides.z << 12 }
    }
}
