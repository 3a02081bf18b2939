//! `demo:forest`: a wooded valley 12800 voxels wide, with a river, deer and birds. It is computed as it is seen.

mod creatures;
mod land;
mod noise;
mod trees;

use std::sync::Arc;

use brickyard_paging::Camera;
use glam::{DVec3, IVec3, Vec2, Vec3, Vec3Swizzles};

pub use self::creatures::Creatures;
use crate::{Generator, Light, Material, Palette, VoxelBox, World, WorldOptions, error::Result};

const BOUNDS: VoxelBox = VoxelBox { min: IVec3::new(-6400, 0, -6400), max: IVec3::new(6400, 2048, 6400) };
/// The values that each kind of stuff has, from dark to light.
const SHADES: u8 = 4;

#[derive(Clone, Copy, PartialEq)]
enum Stuff {
    Soil,
    Turf,
    Meadow,
    Sand,
    Rock,
    Snow,
    Water,
    Bark,
    Birch,
    Needle,
    Leaf,
    PaleLeaf,
    Gold,
    Rust,
    Bloom,
    Fur,
    Feather,
}

const COLORS: [[u8; 3]; 17] = [
    [104, 80, 56],
    [74, 108, 48],
    [122, 150, 60],
    [184, 168, 128],
    [128, 124, 120],
    [226, 230, 238],
    [62, 122, 150],
    [96, 72, 52],
    [206, 202, 188],
    [44, 92, 58],
    [72, 128, 48],
    [132, 164, 58],
    [216, 168, 52],
    [188, 92, 40],
    [196, 150, 214],
    [158, 104, 58],
    [228, 226, 220],
];

impl Stuff {
    fn shade(self, random: u32) -> u8 {
        1 + SHADES * self as u8 + (random >> 24) as u8 % SHADES
    }
}

/// The valley's generator.
pub struct Valley;

impl Generator for Valley {
    fn name(&self) -> String {
        "brickyard forest 1".into()
    }

    fn may_hold(&self, region: VoxelBox) -> bool {
        let (center, reach) =
            ((region.min + region.max).as_vec3().xz() / 2.0, region.size().as_vec3().xz().length() / 2.0);
        region.min.y as f32 <= land::height(center) + land::STEEPEST * reach + trees::TALLEST
    }

    fn generate(&self, corner: IVec3, step: i32, voxels: &mut [u8]) {
        land::fill(corner, step, voxels);
        trees::plant(corner, step, voxels);
    }
}

/// The valley, with its creatures in it.
///
/// # Errors
/// None are expected.
pub fn forest(options: &WorldOptions) -> Result<(World, Creatures)> {
    let palette = Palette::from_fn(|value| {
        let (kind, shade) = (value.saturating_sub(1) / SHADES, value.saturating_sub(1) % SHADES);
        let color = COLORS.get(usize::from(kind)).unwrap_or(&[0; 3]);
        let matte = Material::matte(color.map(|part| (f32::from(part) * (0.86 + 0.07 * f32::from(shade))) as u8));
        if kind == Stuff::Water as u8 { Material { glass: 0.6, metal: 0.45, roughness: 0.15, ..matte } } else { matte }
    });
    let mut world = World::generated(BOUNDS, palette, Arc::new(Valley), options)?;
    let creatures = Creatures::release(&mut world)?;
    Ok((world, creatures))
}

/// A camera that flies up the river, after this many seconds.
pub fn flight(seconds: f32) -> Camera {
    let over = |z: f32, height: f32| {
        Vec3::new(land::river(z), ground(land::river(z), z).max(land::WATER) + height, z).as_dvec3()
    };
    let z = 5000.0 - (1400.0 + 150.0 * seconds).rem_euclid(10000.0);
    Camera { eye: over(z, 250.0), target: over(z - 1000.0, 150.0), up: DVec3::Y, fov_y: 50.0, height: None }
}

/// Afternoon sun, and haze.
pub fn light() -> Light {
    Light { sun: Vec3::new(-0.7, 0.6, 0.25), sun_color: Vec3::new(1.6, 1.35, 0.95), fog: 5e-5, ..Light::default() }
}

/// The height of the ground, as it is generated.
pub fn ground(x: f32, z: f32) -> f32 {
    land::height(Vec2::new(x, z))
}
