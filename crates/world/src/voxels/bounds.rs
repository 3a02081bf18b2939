//! Boxes of voxels, on either side of zero.

use glam::{IVec3, UVec3};
use serde::{Deserialize, Serialize};

/// The voxels from `min` up to, but not including, `max`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct VoxelBox {
    /// The first voxel.
    pub min: IVec3,
    /// One past the last voxel, on each axis.
    pub max: IVec3,
}

impl VoxelBox {
    /// From `min` up to `max`.
    pub fn new(min: impl Into<IVec3>, max: impl Into<IVec3>) -> Self {
        Self { min: min.into(), max: max.into() }
    }

    /// A cube from its low corner.
    pub fn cube(min: IVec3, side: i32) -> Self {
        Self { min, max: min.saturating_add(IVec3::splat(side)) }
    }

    /// Whether it holds no voxel.
    pub fn is_empty(self) -> bool {
        self.min.cmpge(self.max).any()
    }

    /// The number of voxels along each axis.
    pub fn size(self) -> UVec3 {
        self.max.max(self.min).wrapping_sub(self.min).as_uvec3()
    }

    /// The number of voxels, saturating.
    pub fn count(self) -> u64 {
        self.size().to_array().into_iter().fold(1, |count, side| count.saturating_mul(side.into()))
    }

    /// Whether a voxel is in it.
    pub fn contains(self, voxel: IVec3) -> bool {
        (voxel.cmpge(self.min) & voxel.cmplt(self.max)).all()
    }

    /// The voxels in both.
    pub fn intersection(self, other: Self) -> Self {
        Self { min: self.min.max(other.min), max: self.max.min(other.max) }
    }

    /// The least box round both.
    pub fn union(self, other: Self) -> Self {
        match (self.is_empty(), other.is_empty()) {
            (_, true) => self,
            (true, _) => other,
            _ => Self { min: self.min.min(other.min), max: self.max.max(other.max) },
        }
    }

    /// Every voxel, x fastest.
    pub fn voxels(self) -> impl Iterator<Item = IVec3> + Clone {
        let Self { min, max } = if self.is_empty() { Self::default() } else { self };
        (min.z..max.z)
            .flat_map(move |z| (min.y..max.y).flat_map(move |y| (min.x..max.x).map(move |x| IVec3::new(x, y, z))))
    }

    /// Where a voxel lies in a dense array of this box, x fastest.
    pub fn index_of(self, voxel: IVec3) -> usize {
        let (at, size) = ((voxel - self.min).as_usizevec3(), self.size().as_usizevec3());
        (at.z * size.y + at.y) * size.x + at.x
    }

    pub(crate) fn moved(self, by: IVec3) -> Self {
        Self { min: self.min + by, max: self.max + by }
    }

    /// The cells that it touches, of a grid whose cells are `side` wide, a power of two.
    pub(crate) fn cells(self, side: i32) -> Self {
        let shift = side.trailing_zeros();
        if self.is_empty() {
            Self::default()
        } else {
            Self { min: self.min >> shift, max: ((self.max - 1) >> shift) + 1 }
        }
    }

    /// The low corners of those cells.
    pub(crate) fn corners(self, side: i32) -> impl Iterator<Item = IVec3> {
        self.cells(side).voxels().map(move |cell| cell * side)
    }

    /// Copies the voxels of `part` from a dense array of one box to a dense array of another. Both must contain it.
    pub(crate) fn copy(part: Self, (from, source): (Self, &[u8]), (to, target): (Self, &mut [u8])) {
        let width = part.size().x as usize;
        for row in (Self { max: part.max.with_x(part.max.x.min(part.min.x + 1)), ..part }).voxels() {
            target[to.index_of(row)..][..width].copy_from_slice(&source[from.index_of(row)..][..width]);
        }
    }
}
