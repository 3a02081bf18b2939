//! Loose voxels on the CPU.

use glam::IVec3;
use rustc_hash::FxHashMap;

use super::{
    BRICK, Brick, VoxelBox,
    brick::{self, AIR, index_in_cube},
    brick_offset,
};

/// Any number of voxels, anywhere, held as the bricks that they touch. It can be pasted or stamped into a world, or
/// encoded as a [`Model`](super::Model).
#[derive(Clone, Debug, Default)]
pub struct SparseVoxels {
    places: FxHashMap<IVec3, usize>,
    bricks: Vec<(IVec3, Brick)>,
    /// The brick that was written last, which the next voxel is likely to be in.
    recent: usize,
}

impl SparseVoxels {
    /// Asks for the value of every voxel in a box.
    pub fn from_fn(region: VoxelBox, mut value: impl FnMut(IVec3) -> u8) -> Self {
        region.voxels().map(|voxel| (voxel, value(voxel))).filter(|(_, value)| *value != 0).collect()
    }

    /// The value of a voxel.
    pub fn get(&self, voxel: IVec3) -> u8 {
        self.brick(voxel & -BRICK).map_or(0, |brick| brick[index_in_cube(voxel)])
    }

    /// Changes a voxel.
    #[inline]
    pub fn set(&mut self, voxel: IVec3, value: u8) {
        self.brick_mut(voxel & -BRICK)[index_in_cube(voxel)] = value;
    }

    /// The solid voxels, with their values.
    pub fn iter(&self) -> impl Iterator<Item = (IVec3, u8)> {
        self.bricks.iter().flat_map(|(corner, brick)| {
            let solid = brick.iter().enumerate().filter(|(_, value)| **value != 0);
            solid.map(move |(index, &value)| (corner + brick_offset(index), value))
        })
    }

    /// The least box round the solid voxels.
    pub fn bounds(&self) -> VoxelBox {
        let bounds = self.bricks.iter().map(|(corner, brick)| brick::solid_bounds(*corner, brick));
        bounds.fold(VoxelBox::default(), VoxelBox::union)
    }

    pub(crate) fn bricks(&self) -> &[(IVec3, Brick)] {
        &self.bricks
    }

    pub(crate) fn brick(&self, corner: IVec3) -> Option<&Brick> {
        self.places.get(&corner).map(|&place| &self.bricks[place].1)
    }

    #[inline]
    pub(crate) fn brick_mut(&mut self, corner: IVec3) -> &mut Brick {
        if self.bricks.get(self.recent).is_none_or(|(recent, _)| *recent != corner) {
            self.recent = *self.places.entry(corner).or_insert_with(|| {
                self.bricks.push((corner, AIR));
                self.bricks.len() - 1
            });
        }
        &mut self.bricks[self.recent].1
    }

    pub(crate) fn boxes(&self) -> impl Iterator<Item = VoxelBox> {
        self.bricks.iter().map(|(corner, _)| VoxelBox::cube(*corner, BRICK))
    }
}

impl Extend<(IVec3, u8)> for SparseVoxels {
    fn extend<T: IntoIterator<Item = (IVec3, u8)>>(&mut self, voxels: T) {
        voxels.into_iter().for_each(|(voxel, value)| self.set(voxel, value));
    }
}

impl FromIterator<(IVec3, u8)> for SparseVoxels {
    fn from_iter<T: IntoIterator<Item = (IVec3, u8)>>(voxels: T) -> Self {
        let mut sparse = Self::default();
        sparse.extend(voxels);
        sparse
    }
}
