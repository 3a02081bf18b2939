//! What a picture of a world shows, and where it goes.

use brickyard_paging::{Camera, Lighting, check_size};
use glam::{DMat4, DVec3, UVec2, Vec3};
use serde::{Deserialize, Serialize};

use crate::error::{Result, WorldError, require};

/// The format of a target that receives linear light, with no tone curve.
pub const HDR_FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba16Float;
const MOST_SAMPLES: u32 = 65536;
/// Every lit pixel weighs them all.
const MOST_POINT_LIGHTS: usize = 1024;

/// Where a world is seen from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Eye {
    /// Depths are distances along the ray, and infinite for a miss.
    Camera(Camera),
    /// The host's own. Depths are clip z over w, as its rasteriser would write them, reversed or not.
    Matrices {
        /// Rigid. The eye is at zero in view space, and rays start there and not at the near plane.
        world_from_view: DMat4,
        /// Perspective or orthographic, with z from 0 to 1 or from 1 to 0.
        clip_from_view: DMat4,
    },
}

/// A lamp.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PointLight {
    /// It must be in the air or in glass.
    pub position: DVec3,
    /// The linear light on a surface one voxel away.
    pub color: Vec3,
    /// A larger lamp casts softer shadows.
    #[serde(default)]
    pub radius: f32,
}

/// The light in a world. Colours are linear.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Light {
    /// Toward the sun.
    pub sun: Vec3,
    /// On a surface that faces it.
    pub sun_color: Vec3,
    /// Its angular radius in degrees, which softens shadows.
    pub sun_radius: f32,
    /// The sky overhead.
    pub zenith: Vec3,
    /// The sky at the horizon, and the fog.
    pub horizon: Vec3,
    /// The extinction per voxel.
    pub fog: f32,
    /// Only what is within this many voxels shades a surface from the sky, or glows on it.
    pub ambient_reach: f32,
    /// Multiplies all light.
    pub exposure: f32,
    /// Lamps.
    pub points: Vec<PointLight>,
}

impl Default for Light {
    fn default() -> Self {
        Self {
            sun: Vec3::new(0.4, 0.8, 0.3),
            sun_color: Vec3::new(1.0, 0.9, 0.72),
            sun_radius: 1.5,
            zenith: Vec3::new(0.2, 0.36, 0.72),
            horizon: Vec3::new(0.62, 0.68, 0.74),
            fog: 0.0,
            ambient_reach: 128.0,
            exposure: 1.0,
            points: Vec::new(),
        }
    }
}

/// All that decides a picture of a world.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct WorldView {
    /// In pixels.
    pub size: UVec2,
    /// Where it is seen from.
    pub eye: Eye,
    /// One level throughout, 0 being full resolution. Without one, no voxel is drawn larger than a pixel needlessly.
    pub level: Option<u32>,
    /// Which rays are traced.
    pub lighting: Lighting,
    /// The sun, the sky and lamps.
    pub light: Light,
    /// Display red, green, blue and alpha, to show in place of the sky.
    pub background: Option<[f32; 4]>,
    /// The samples that are averaged in each pixel. Interactive frames add one each, for as long as nothing changes.
    pub samples: u32,
    /// If given, rays see only the voxels in this box, in place of [the world's own](crate::World::clip).
    pub clip: Option<crate::VoxelBox>,
}

impl WorldView {
    /// In sunlight.
    pub fn new(size: UVec2, eye: Eye) -> Self {
        Self {
            size,
            eye,
            level: None,
            lighting: Lighting::Shaded,
            light: Light::default(),
            background: None,
            samples: 1,
            clip: None,
        }
    }

    /// Checks that it can be drawn.
    ///
    /// # Errors
    /// The first thing that is wrong.
    pub fn validate(&self) -> Result<()> {
        check_size(self.size).map_err(WorldError::Invalid)?;
        require((1..=MOST_SAMPLES).contains(&self.samples), "samples must be from 1 to 65536")?;
        if let Eye::Camera(camera) = self.eye {
            camera.validate().map_err(WorldError::Invalid)?;
        }
        let rays = self.eye.rays(self.size);
        let is_near = |vector: &DVec3| vector.abs().cmplt(DVec3::splat(1e12)).all();
        let is_sound = rays.origin.iter().chain(&rays.direction).all(is_near) && rays.direction[0].length() > 1e-9;
        require(is_sound, "the camera must be finite, and its matrices invertible")?;

        let light = &self.light;
        require(light.sun.try_normalize().is_some(), "the direction to the sun must be finite, and not zero")?;
        require((0.0..=45.0).contains(&light.sun_radius), "sun_radius must be from 0 to 45 degrees")?;
        require(light.points.len() <= MOST_POINT_LIGHTS, "there can be at most 1024 point lights")?;
        require(light.points.iter().all(|lamp| is_near(&lamp.position)), "a point light must have a finite position")?;
        let colors = [light.sun_color, light.zenith, light.horizon]
            .into_iter()
            .chain(light.points.iter().map(|lamp| lamp.color));
        let amounts = colors.flat_map(|color| color.to_array()).chain(light.points.iter().map(|lamp| lamp.radius));
        let mut amounts = amounts
            .chain([light.fog, light.ambient_reach, light.exposure])
            .chain(self.background.into_iter().flatten());
        require(
            amounts.all(|amount| (0.0..=1e12).contains(&amount)),
            "colours and amounts of light must be from 0 to 1e12",
        )
    }
}

/// The origins and directions of rays: for the middle of the picture, and what is added at its right and top edges.
pub(super) struct Rays {
    pub(super) origin: [DVec3; 3],
    pub(super) direction: [DVec3; 3],
}

impl Eye {
    pub(super) fn rays(&self, size: UVec2) -> Rays {
        let (eye, forward, [middle, right, up], is_flat) = match *self {
            Self::Camera(camera) => {
                let ([right, up, forward], half) = (camera.basis(), camera.height_at(1.0) / 2.0);
                let plane = [forward, right * half * f64::from(size.x) / f64::from(size.y), up * half];
                (camera.eye, forward, plane, camera.height.is_some())
            }
            Self::Matrices { world_from_view, clip_from_view } => {
                // Halfway in depth is a finite point under every convention.
                let view_from_clip = clip_from_view.inverse();
                let point = |clip: DVec3| {
                    world_from_view.transform_vector3(view_from_clip.project_point3(clip + DVec3::Z / 2.0))
                };
                let (middle, axis) = (point(DVec3::ZERO), world_from_view.z_axis.truncate());
                let is_flat = clip_from_view.z_axis.w == 0.0;
                let scale = if is_flat { 1.0 } else { middle.length().recip() };
                let plane = [middle, point(DVec3::X) - middle, point(DVec3::Y) - middle].map(|vector| vector * scale);
                (world_from_view.w_axis.truncate(), axis * axis.dot(middle).signum(), plane, is_flat)
            }
        };
        match is_flat {
            true => Rays {
                origin: [eye + middle.reject_from(forward), right, up],
                direction: [forward, DVec3::ZERO, DVec3::ZERO],
            },
            false => Rays { origin: [eye, DVec3::ZERO, DVec3::ZERO], direction: [middle, right, up] },
        }
    }
}

/// The textures of a frame. Each is at least as large as the view.
#[derive(Clone, Copy)]
pub struct WorldTarget<'a> {
    /// Receives premultiplied colours: for display if it is of [`TARGET_FORMAT`](brickyard_paging::TARGET_FORMAT), and
    /// linear if it is of [`HDR_FORMAT`]. It needs `STORAGE_BINDING` usage.
    pub color: &'a wgpu::TextureView,
    /// Receives depths, as the [`Eye`] defines them. It is of [`DEPTH_FORMAT`](brickyard_paging::DEPTH_FORMAT).
    pub depth: Option<&'a wgpu::TextureView>,
    /// The depths of what the host has drawn. Where that is nearer, the colour is left as it is.
    pub host_depth: Option<&'a wgpu::TextureView>,
}

impl<'a> From<&'a wgpu::TextureView> for WorldTarget<'a> {
    fn from(color: &'a wgpu::TextureView) -> Self {
        Self { color, depth: None, host_depth: None }
    }
}
