//! A cache's contents, for people to look at.

use brickyard_pyramid::{LayerId, PageKey};
use brickyard_residency::PageState;
use glam::{DVec3, UVec3};

/// The pages that a cache holds and wants, at one moment.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Census {
    /// The most pages that it can hold, if they are all of one size.
    pub slots: Option<u32>,
    /// In the order of their ids.
    pub layers: Vec<LayerCensus>,
    /// In no order.
    pub pages: Vec<(PageKey, PageState)>,
}

/// One layer of a [`Census`].
#[derive(Clone, Debug, PartialEq)]
pub struct LayerCensus {
    /// What its pages' keys call it.
    pub id: LayerId,
    /// The name of its dataset.
    pub dataset: String,
    /// What it holds of that, in words.
    pub content: String,
    /// Finest first.
    pub levels: Vec<LevelCensus>,
}

/// The pages of one level. Lengths are in full-resolution voxels.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LevelCensus {
    /// How many there are.
    pub pages: UVec3,
    /// The low corner of the first.
    pub corner: DVec3,
    /// The size of each.
    pub span: DVec3,
}
