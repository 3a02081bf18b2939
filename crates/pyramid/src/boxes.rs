//! Physical boxes, each given as its low and its high corner.

use glam::DVec3;

/// All eight. Bits 0, 1 and 2 of a corner's index say whether it is high along x, y and z.
pub fn corners([low, high]: [DVec3; 2]) -> [DVec3; 8] {
    std::array::from_fn(|corner| DVec3::select([0, 1, 2].map(|axis| corner >> axis & 1 == 1).into(), high, low))
}

/// The smallest box that holds these points.
pub fn bounds(points: impl IntoIterator<Item = DVec3>) -> [DVec3; 2] {
    points.into_iter().fold([DVec3::MAX, DVec3::MIN], |[low, high], point| [low.min(point), high.max(point)])
}
