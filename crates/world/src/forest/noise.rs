//! Randomness that depends only on place.

use glam::{FloatExt, IVec2, IVec3, Vec2};

pub(super) fn hash(at: IVec3) -> u32 {
    let mixed = at.as_uvec3().wrapping_mul([0x8da6_b343, 0xd816_3841, 0xcb1a_b31f].into());
    let bits = mixed.x ^ mixed.y ^ mixed.z;
    let bits = (bits ^ bits >> 15).wrapping_mul(0x2c1b_3c6d);
    (bits ^ bits >> 13).wrapping_mul(0x297a_2d39)
}

/// From 0 to 1.
pub(super) fn random(at: IVec2, salt: i32) -> f32 {
    (hash(at.extend(salt)) >> 8) as f32 / (1 << 24) as f32
}

/// From 0 to 1, with features about one unit apart.
pub(super) fn smooth(at: Vec2, salt: i32) -> f32 {
    let (cell, within) = (at.floor().as_ivec2(), at - at.floor());
    let weight = within * within * (3.0 - 2.0 * within);
    let row = |y: i32| random(cell + IVec2::new(0, y), salt).lerp(random(cell + IVec2::new(1, y), salt), weight.x);
    row(0).lerp(row(1), weight.y)
}

/// Rises smoothly from 0 at `low` to 1 at `high`.
pub(super) fn ramp(low: f32, high: f32, value: f32) -> f32 {
    let along = ((value - low) / (high - low)).clamp(0.0, 1.0);
    along * along * (3.0 - 2.0 * along)
}
