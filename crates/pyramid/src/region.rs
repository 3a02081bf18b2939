//! Boxes of voxels, and copies between them.

use glam::UVec3;

/// The voxels from `start` up to, but not including, `end`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub struct Region {
    /// The first voxel.
    pub start: UVec3,
    /// One past the last voxel, on each axis.
    pub end: UVec3,
}

impl Region {
    /// All of an array of this extent.
    pub fn whole(extent: UVec3) -> Self {
        Self { start: UVec3::ZERO, end: extent }
    }

    /// One tile of a regular tiling, cut off at the array's extent.
    pub fn tile(index: UVec3, tile: UVec3, extent: UVec3) -> Self {
        let start = index * tile;
        Self { start, end: start.saturating_add(tile).min(extent) }
    }

    /// The number of voxels along each axis.
    pub fn size(self) -> UVec3 {
        self.end.saturating_sub(self.start)
    }

    /// The number of voxels, saturating.
    pub fn count(self) -> u64 {
        self.size().to_array().into_iter().fold(1, |count, side| count.saturating_mul(side.into()))
    }

    /// The voxels in both.
    pub fn intersection(self, other: Self) -> Self {
        Self { start: self.start.max(other.start), end: self.end.min(other.end) }
    }

    /// The indices of the tiles that this region touches.
    pub fn tiles(self, tile: UVec3) -> Self {
        Self { start: self.start / tile, end: (self.end.saturating_sub(UVec3::ONE)) / tile + 1 }
    }

    /// Every position, x fastest.
    pub fn positions(self) -> impl Iterator<Item = UVec3> + Clone {
        let Self { start, end } = self;
        (start.z..end.z)
            .flat_map(move |z| (start.y..end.y).flat_map(move |y| (start.x..end.x).map(move |x| UVec3::new(x, y, z))))
    }

    /// Where a position lies in a buffer that holds this region.
    #[inline]
    pub fn index_of(self, position: UVec3) -> usize {
        let (at, size) = ((position - self.start).as_usizevec3(), self.size().as_usizevec3());
        (at.z * size.y + at.y) * size.x + at.x
    }

    /// Copies the voxels that two regions share from the buffer of one to the buffer of the other.
    pub fn copy_overlap<T: Copy>(from: Self, source: &[T], to: Self, target: &mut [T]) {
        let shared = from.intersection(to);
        if shared.count() == 0 {
            return;
        }
        let (width, from_pitch, to_pitch) = (shared.size().x as usize, from.size().x as usize, to.size().x as usize);
        for z in shared.start.z..shared.end.z {
            let first = shared.start.with_z(z);
            let (mut read, mut write) = (from.index_of(first), to.index_of(first));
            for _ in shared.start.y..shared.end.y {
                // A border column is one voxel wide, where a call to memcpy costs more than the copy.
                if width == 1 {
                    target[write] = source[read];
                } else {
                    target[write..write + width].copy_from_slice(&source[read..read + width]);
                }
                read += from_pitch;
                write += to_pitch;
            }
        }
    }
}
