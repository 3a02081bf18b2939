//! Names and shapes of pages.

use glam::UVec3;

/// One channel of one time point of one source, with all its levels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct LayerId(pub u16);

/// The name of a page.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct PageKey {
    /// Which source, time point and channel.
    pub layer: LayerId,
    /// An index into the layer's [`Pyramid`](crate::Pyramid), finest first.
    pub level: u8,
    /// Its place in the level's grid of pages.
    pub position: UVec3,
}

/// The geometry of a page. An image's pages are one voxel deep, with no border in z.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct PageShape {
    /// The voxels that the page is responsible for.
    pub size: UVec3,
    /// The true neighbours stored on each side, so that filtering shows no seam.
    pub border: UVec3,
}

impl PageShape {
    /// A cube with a border for trilinear filtering.
    pub const fn cube(side: u32) -> Self {
        Self { size: UVec3::splat(side), border: UVec3::ONE }
    }

    /// The voxels stored, border included.
    pub fn padded(self) -> UVec3 {
        self.size + 2 * self.border
    }
}

/// Inclusive bounds on a set of values.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ValueRange {
    /// No value is lower.
    pub min: f64,
    /// No value is higher.
    pub max: f64,
}

impl ValueRange {
    /// The bounds of no values at all.
    pub const EMPTY: Self = Self { min: f64::INFINITY, max: f64::NEG_INFINITY };

    /// Bounds on the values of both.
    pub fn union(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }
}
