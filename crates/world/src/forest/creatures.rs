//! Deer and birds: instances whose legs and wings are posed parts.

use std::f32::consts::{PI, TAU};

use glam::{Affine3A, IVec2, Quat, Vec2, Vec3};

use super::{
    Stuff, land,
    noise::{hash, random},
};
use crate::{Instance, InstanceId, Model, Part, SparseVoxels, VoxelBox, World, error::Result};

const HERDS: i32 = 60;
const HERD: i32 = 12;
const HIPS: [Vec3; 4] = [
    Vec3::new(-3.0, 20.0, 10.0),
    Vec3::new(3.0, 20.0, 10.0),
    Vec3::new(3.0, 20.0, -10.0),
    Vec3::new(-3.0, 20.0, -10.0),
];

/// What moves in the forest.
pub struct Creatures {
    deer: Vec<InstanceId>,
    birds: Vec<InstanceId>,
}

/// Ellipsoids, each a centre, radii and what it is made of. Creatures face +z.
fn sculpt(blobs: &[([f32; 3], [f32; 3], Stuff)]) -> Result<Model> {
    let mut voxels = SparseVoxels::default();
    for &(center, radii, stuff) in blobs {
        let (center, radii) = (Vec3::from(center), Vec3::from(radii));
        let around = VoxelBox::new((center - radii).floor().as_ivec3(), (center + radii).ceil().as_ivec3());
        let inside = around.voxels().filter(|voxel| ((voxel.as_vec3() + 0.5 - center) / radii).length() <= 1.0);
        voxels.extend(inside.map(|voxel| (voxel, stuff.shade(hash(voxel)))));
    }
    Model::new(&voxels)
}

impl Creatures {
    pub(super) fn release(world: &mut World) -> Result<Self> {
        let body = sculpt(&[
            ([0.0, 24.0, 0.0], [5.5, 6.5, 15.0], Stuff::Fur),
            ([0.0, 32.0, 13.0], [2.8, 9.0, 3.6], Stuff::Fur),
            ([0.0, 40.0, 16.5], [2.8, 2.8, 6.0], Stuff::Fur),
            ([0.0, 27.0, -14.5], [2.0, 3.0, 2.0], Stuff::Feather),
            ([-2.5, 47.0, 13.5], [0.9, 6.0, 0.9], Stuff::Birch),
            ([2.5, 47.0, 13.5], [0.9, 6.0, 0.9], Stuff::Birch),
            ([0.0, 48.5, 13.5], [6.5, 0.9, 0.9], Stuff::Birch),
        ])?;
        let leg = sculpt(&[
            ([0.0, -10.0, 0.0], [1.4, 11.0, 1.4], Stuff::Bark),
            ([0.0, -2.0, 0.0], [2.2, 7.0, 3.0], Stuff::Fur),
        ])?;
        let bird =
            sculpt(&[([0.0; 3], [2.2, 2.0, 8.0], Stuff::Feather), ([0.0, 0.5, 9.0], [1.0, 1.0, 2.5], Stuff::Gold)])?;
        let wing = sculpt(&[
            ([9.0, 0.5, 0.0], [9.5, 0.8, 3.6], Stuff::Feather),
            ([17.0, 0.5, -1.0], [3.0, 0.8, 2.0], Stuff::Bark),
        ])?;
        let [body, leg, bird, wing] = [body, leg, bird, wing].map(|model| world.scenery.add_model(model));
        let mut breed = |models: &[_]| {
            let parts = models.iter().map(|&model| Part { model, instance_from_model: Affine3A::IDENTITY }).collect();
            let instance = Instance { parts, ..Instance::new(models[0], Affine3A::IDENTITY) };
            (0..HERDS * HERD).map(|_| world.scenery.add(instance.clone())).collect::<Result<_>>()
        };
        let creatures = Self { deer: breed(&[body, leg, leg, leg, leg])?, birds: breed(&[bird, wing, wing])? };
        creatures.animate(world, 0.0)?;
        Ok(creatures)
    }

    /// Puts them where they are after this many seconds.
    ///
    /// # Errors
    /// If one has been removed from the world.
    pub fn animate(&self, world: &mut World, seconds: f32) -> Result<()> {
        let scenery = &mut world.scenery;
        for (number, (&deer, &bird)) in (0..).zip(self.deer.iter().zip(&self.birds)) {
            let (herd, roll) = (number / HERD, |salt: i32| random(IVec2::new(number, 0), salt));
            let z = 5600.0 - 8000.0 * herd as f32 / HERDS as f32;
            // Each goes round its herd's place, facing the way it goes.
            let circle = |home: Vec2, radius: f32, speed: f32, start: f32| {
                let angle = start + seconds * speed / radius;
                (home + radius * Vec2::from_angle(angle), Quat::from_rotation_y(-angle))
            };
            let bank = if herd % 2 == 0 { 220.0 } else { -220.0 };
            let (at, heading) = circle(Vec2::new(land::river(z) + bank, z), 20.0 + 55.0 * roll(0), 9.0, TAU * roll(1));
            let place = Vec3::new(at.x, land::height(at) + 0.7, at.y);
            scenery.set_transform(
                deer,
                Affine3A::from_scale_rotation_translation(Vec3::splat(0.35 + 0.2 * roll(2)), heading, place),
            )?;
            for (leg, hip) in HIPS.into_iter().enumerate() {
                let swing = 0.45 * (4.0 * seconds + TAU * roll(3) + PI * leg as f32).sin();
                scenery.set_pose(
                    deer,
                    1 + leg,
                    Affine3A::from_rotation_translation(Quat::from_rotation_x(swing), hip),
                )?;
            }

            let (at, heading) =
                circle(Vec2::new(land::river(z), z), 150.0 + 40.0 * roll(4), 55.0, herd as f32 + 0.7 * roll(5));
            let place = Vec3::new(at.x, land::WATER + 150.0 + 25.0 * (herd % 7) as f32 + 30.0 * roll(6), at.y);
            scenery.set_transform(bird, Affine3A::from_scale_rotation_translation(Vec3::splat(0.3), heading, place))?;
            let flap = Affine3A::from_rotation_z(0.7 * (7.0 * seconds + TAU * roll(7)).sin());
            scenery.set_pose(bird, 1, flap)?;
            scenery.set_pose(bird, 2, Affine3A::from_scale(Vec3::new(-1.0, 1.0, 1.0)) * flap)?;
        }
        Ok(())
    }
}
