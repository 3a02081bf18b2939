//! Names and shapes of pages.

use glam::{UVec3, Vec4};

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

    /// Whether it is an image's.
    pub fn is_flat(self) -> bool {
        self.size.z == 1
    }

    /// The voxels stored, border included.
    pub fn padded(self) -> UVec3 {
        self.size + 2 * self.border
    }
}

/// Inclusive bounds on a set of values.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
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

/// Inclusive bounds on the texels of some pages, borders included, as the shader reads them.
/// A texel has up to four lanes, and those that it lacks are 0.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bounds {
    /// No texel is lower.
    pub min: Vec4,
    /// No texel is higher.
    pub max: Vec4,
}

impl Bounds {
    /// Anything may be there. This is what keeps "not yet read" apart from "empty".
    pub const UNKNOWN: Self = Self { min: Vec4::MIN, max: Vec4::MAX };
    /// The bounds of no texels at all.
    pub const NOTHING: Self = Self { min: Vec4::MAX, max: Vec4::MIN };

    /// From the lowest and highest value of each lane.
    pub fn of_lanes(lanes: impl IntoIterator<Item = [f32; 2]>) -> Self {
        let mut bounds = Self { min: Vec4::ZERO, max: Vec4::ZERO };
        lanes.into_iter().enumerate().for_each(|(lane, [min, max])| (bounds.min[lane], bounds.max[lane]) = (min, max));
        bounds
    }

    /// Whether the bounds say all there is to say, so that no slot is needed.
    pub fn is_constant(self) -> bool {
        self.min.cmpge(self.max).all()
    }

    /// Whether some lane can be above its threshold.
    pub fn exceeds(self, threshold: Vec4) -> bool {
        self.max.cmpgt(threshold).any()
    }

    /// Bounds on the texels of both.
    pub fn union(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }
}
