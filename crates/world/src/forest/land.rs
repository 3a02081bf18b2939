//! The ground, the river and the grass.

use glam::{FloatExt, IVec2, IVec3, Vec2, Vec3Swizzles};

use super::{
    Stuff,
    noise::{hash, ramp, random, smooth},
};
use crate::BLOCK;

/// Its voxels end at a multiple of 16, so coarser levels have the same surface.
pub(super) const WATER: f32 = 47.0;
/// No slope is steeper, which a test checks.
pub(super) const STEEPEST: f32 = 2.5;
pub(super) const TREE_LINE: f32 = 760.0;
const SNOW_LINE: f32 = 1020.0;
/// Heights are computed this many voxels apart, and interpolated.
const LATTICE: i32 = 4;

/// Where the river's middle is.
pub(super) fn river(z: f32) -> f32 {
    1500.0 * (smooth(Vec2::new(z / 2600.0, 0.5), 1) - 0.5) + 130.0 * (z / 370.0).sin()
}

pub(super) fn height(at: Vec2) -> f32 {
    let across = (at.x - river(at.y)).abs();
    let (mut ridges, mut weight, mut place) = (0.0, 0.55, at / 2300.0);
    for octave in 0..6 {
        ridges += weight * (1.0 - (2.0 * smooth(place, 2 + octave) - 1.0).abs());
        (weight, place) = (weight * 0.42, Vec2::new(1.6, 1.2).rotate(place));
    }
    // The valley closes at its far end.
    let mountains = ramp(300.0, 4300.0, across.hypot((-at.y - 1500.0).max(0.0))) * (150.0 + 1600.0 * ridges);
    let hills = ramp(150.0, 900.0, across) * 110.0 * smooth(at / 520.0, 9) + 7.0 * smooth(at / 70.0, 10);
    WATER - 20.0 + 26.0 * ramp(30.0, 170.0, across) + hills + mountains
}

/// From 0 in meadows to 1 in the thick of the woods.
pub(super) fn woods(at: Vec2) -> f32 {
    ramp(0.25, 0.5, smooth(at / 560.0, 11)) * ramp(190.0, 380.0, (at.x - river(at.y)).abs())
}

pub(super) fn fill(corner: IVec3, step: i32, voxels: &mut [u8]) {
    const POSTS: usize = (BLOCK / LATTICE) as usize + 1;
    let place = |column: IVec2| (corner.xz() + step * column).as_vec2();
    let posts: [[f32; POSTS]; POSTS] =
        std::array::from_fn(|z| std::array::from_fn(|x| height(place(LATTICE * IVec2::new(x as i32, z as i32)))));
    for column in (0..BLOCK).flat_map(|z| (0..BLOCK).map(move |x| IVec2::new(x, z))) {
        let (post, within) = ((column / LATTICE).as_usizevec2(), ((column % LATTICE).as_vec2() + 0.5) / LATTICE as f32);
        let [near, far] = [0, 1].map(|z| [0, 1].map(|x| posts[post.y + z][post.x + x]));
        let ground = near[0].lerp(near[1], within.x).lerp(far[0].lerp(far[1], within.x), within.y);
        if ground.max(WATER) + 8.0 < corner.y as f32 {
            continue;
        }
        let (at, spot) = (place(column), corner.xz() + step * column);
        let slope = Vec2::new(near[1] - near[0], far[0] - near[0]).length() / (LATTICE * step) as f32;
        let ragged = ground + 170.0 * smooth(at / 190.0, 12) + 40.0 * random(spot, 13) - 105.0;
        let cover = match () {
            _ if ground < WATER - 3.0 - 5.0 * random(spot, 14) => Stuff::Needle,
            _ if ground < WATER + 1.0 + 3.0 * random(spot, 14) => Stuff::Sand,
            _ if ragged > SNOW_LINE && slope < 0.95 => Stuff::Snow,
            _ if ragged > TREE_LINE + 90.0 || slope > 0.9 => Stuff::Rock,
            _ if woods(at) > random(spot, 15) => Stuff::Turf,
            _ => Stuff::Meadow,
        };
        let has_blade = step == 1 && cover == Stuff::Meadow && random(spot, 16) < 0.3 * smooth(at / 9.0, 17) - 0.08;
        let blade = if has_blade { 1 + (4.0 * random(spot, 18)) as i32 } else { 0 };
        let blooms = has_blade && random(spot, 19) < smooth(at / 60.0, 20) - 0.55;
        let [top, water] = [ground, WATER].map(|height| ((height - corner.y as f32) / step as f32).floor() as i32);
        for y in 0..=(top + blade).max(water).min(BLOCK - 1) {
            let random = || hash(spot.extend(corner.y + step * y));
            voxels[(column.x + BLOCK * (y + BLOCK * column.y)) as usize] = match top - y {
                // One value throughout lets the depths be stored as uniform bricks.
                6.. => Stuff::Rock.shade(0),
                2.. if matches!(cover, Stuff::Turf | Stuff::Meadow) => Stuff::Soil.shade(random()),
                ..0 if y <= water => Stuff::Water.shade(hash((spot >> IVec2::new(3, 1)).extend(0)) & 1 << 24),
                depth if blooms && depth == -blade => Stuff::Bloom.shade(random()),
                _ => cover.shade(random()),
            };
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_slope_is_steeper_than_is_promised() {
        let slopes = (0..200_000).map(|sample| {
            let at = 12800.0 * Vec2::new(random(IVec2::X * sample, 0), random(IVec2::X * sample, 1)) - 6400.0;
            (Vec2::new(height(at + 8.0 * Vec2::X), height(at + 8.0 * Vec2::Y)) - height(at)).length() / 8.0
        });
        let steepest = slopes.fold(0.0, f32::max);
        assert!((0.5..STEEPEST).contains(&steepest), "{steepest}");
    }
}
