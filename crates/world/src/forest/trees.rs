//! Trees, each a handful of ellipsoids and cones.

use std::f32::consts::TAU;

use glam::{IVec2, IVec3, Vec2, Vec3, Vec3Swizzles};

use super::{
    Stuff, land,
    noise::{hash, random, smooth},
};
use crate::{BLOCK, VoxelBox};

/// How far above the ground beneath it any part of a tree can be, on a slope too.
pub(super) const TALLEST: f32 = 170.0 + land::STEEPEST * REACH;
const REACH: f32 = 48.0;
const SPACING: f32 = 58.0;

struct Canvas<'a> {
    corner: IVec3,
    step: i32,
    voxels: &'a mut [u8],
}

impl Canvas<'_> {
    /// Fills the air in a shape. `depth` is given a place from −1 to 1 in the shape's box, and is positive inside it.
    fn draw(&mut self, center: Vec3, radii: Vec3, stuff: Stuff, is_leafy: bool, depth: impl Fn(Vec3) -> f32) {
        let step = self.step as f32;
        let (center, radii) = ((center - self.corner.as_vec3()) / step, (radii / step).max(Vec3::splat(0.6)));
        let region = VoxelBox::new((center - radii).floor().as_ivec3(), (center + radii).ceil().as_ivec3());
        for voxel in region.intersection(VoxelBox::cube(IVec3::ZERO, BLOCK)).voxels() {
            let depth = depth((voxel.as_vec3() + 0.5 - center) / radii);
            let target = &mut self.voxels[(voxel.x + BLOCK * (voxel.y + BLOCK * voxel.z)) as usize];
            if depth <= 0.0 || *target != 0 {
                continue;
            }
            let at = self.corner + self.step * voxel;
            let (clump, speck) = (hash(at.div_euclid(IVec3::new(3, 2, 3))), hash(at));
            let gap = (0.7 * f32::from((clump >> 16) as u8) + 0.3 * f32::from((speck >> 16) as u8)) / 255.0;
            if !is_leafy || gap < 0.2 + 0.06 * step + 0.9 * depth {
                *target = stuff.shade(if speck & 1 << 12 == 0 { clump } else { speck });
            }
        }
    }

    fn blob(&mut self, center: Vec3, radii: Vec3, stuff: Stuff, is_leafy: bool) {
        self.draw(center, radii, stuff, is_leafy, |at| 1.0 - at.length_squared());
    }

    fn cone(&mut self, base: Vec3, radius: f32, height: f32, stuff: Stuff, is_leafy: bool) {
        let radii = Vec3::new(radius, height / 2.0, radius);
        self.draw(base + Vec3::Y * radii.y, radii, stuff, is_leafy, |at| {
            ((1.0 - at.y) / 2.0 - at.xz().length()).min(4.0 * (at.y + 1.0))
        });
    }
}

pub(super) fn plant(corner: IVec3, step: i32, voxels: &mut [u8]) {
    let (low, high) = (corner.as_vec3(), (corner + BLOCK * step).as_vec3());
    let [first, last] = [low.xz() - REACH, high.xz() + REACH].map(|edge| (edge / SPACING).floor().as_ivec2());
    let mut canvas = Canvas { corner, step, voxels };
    for cell in (first.y..=last.y).flat_map(|z| (first.x..=last.x).map(move |x| IVec2::new(x, z))) {
        let roll = |salt: i32| random(cell, 100 + salt);
        let at = (cell.as_vec2() + 0.85 * Vec2::new(roll(0), roll(1))) * SPACING;
        let foot = Vec3::new(at.x, land::height(at) - 4.0, at.y);
        if foot.y - 10.0 > high.y || foot.y + 170.0 < low.y {
            continue;
        }
        let altitude = foot.y / land::TREE_LINE;
        if foot.y < land::WATER + 2.0 || altitude > 0.75 + 0.3 * roll(2) || roll(3) > 0.03 + 0.9 * land::woods(at) {
            if roll(4) < 0.12 {
                canvas.blob(
                    foot + 3.0 * Vec3::Y,
                    Vec3::new(roll(5), 0.6 * roll(6), roll(7)) * 9.0 + 4.0,
                    Stuff::Rock,
                    false,
                );
            }
            continue;
        }
        let height = (95.0 + 65.0 * roll(8)) * (1.0 - 0.4 * altitude);
        if roll(9) < 1.7 * altitude + 0.8 * smooth(at / 700.0, 30) - 0.45 {
            conifer(&mut canvas, foot, height);
        } else {
            let kinds = [Stuff::Leaf, Stuff::Leaf, Stuff::PaleLeaf, Stuff::Gold, Stuff::Rust];
            broadleaf(
                &mut canvas,
                foot,
                0.85 * height,
                kinds[(2.9 * smooth(at / 420.0, 31) + 2.0 * roll(10)) as usize],
                roll,
            );
        }
    }
}

fn conifer(canvas: &mut Canvas, foot: Vec3, height: f32) {
    for tier in (0..9).rev().map(|tier| tier as f32 / 9.0) {
        canvas.cone(
            foot + Vec3::Y * height * (0.18 + 0.72 * tier),
            height * (0.24 - 0.2 * tier),
            0.2 * height,
            Stuff::Needle,
            true,
        );
    }
    if canvas.step <= 4 {
        canvas.cone(foot, 3.6, 0.9 * height, Stuff::Bark, false);
    }
}

fn broadleaf(canvas: &mut Canvas, foot: Vec3, height: f32, leaf: Stuff, roll: impl Fn(i32) -> f32) {
    let bark = if leaf == Stuff::Gold { Stuff::Birch } else { Stuff::Bark };
    if canvas.step <= 4 {
        canvas.cone(foot, 4.2, height, bark, false);
    }
    for bough in 0..11 {
        let rise = bough as f32 / 10.0;
        let outward = Vec2::from_angle(2.4 * bough as f32 + TAU * roll(11)) * height * 0.2 * (1.0 - rise * rise);
        let fork = foot + Vec3::Y * height * (0.3 + 0.4 * rise);
        let tip = foot + Vec3::new(outward.x, height * (0.5 + 0.42 * rise), outward.y);
        if canvas.step == 1 {
            (0..24).for_each(|along| canvas.blob(fork.lerp(tip, along as f32 / 24.0), Vec3::splat(1.3), bark, false));
        }
        canvas.blob(tip, Vec3::new(1.0, 0.72, 1.0) * height * (0.1 + 0.045 * roll(20 + bough)), leaf, true);
    }
}
