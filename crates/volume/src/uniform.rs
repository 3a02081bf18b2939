//! A view as `view.wgsl` reads it.
//!
//! All geometry is worked out here in double precision, and handed over relative to the eye or to a page near it,
//! so that single precision is enough for a volume of any size.

use brickyard_pyramid::{Level, Metadata, Pyramid};
use brickyard_streaming::Dataset;
use bytemuck::{Pod, Zeroable};
use glam::{DMat3, DVec3, IVec3, UVec2, Vec3, Vec4};

use crate::{Detail, MAX_CHANNELS, View, renderer::LARGE_PAGE};

pub(crate) const MAX_LEVELS: usize = 48;
/// Sample indices are floats, which must be able to count in steps of a half.
const MOST_SAMPLES: f64 = (1 << 22) as f64;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct ViewUniform {
    /// Unit vectors of the camera, in full-resolution voxels per unit of distance.
    pub(crate) right: Vec3,
    pub(crate) pixel: f32,
    pub(crate) up: Vec3,
    pub(crate) first_level: u32,
    pub(crate) forward: Vec3,
    pub(crate) last_level: u32,
    pub(crate) box_low: Vec3,
    pub(crate) top_level: u32,
    pub(crate) box_high: Vec3,
    padding: u32,
    pub(crate) background: Vec4,
    pub(crate) size: UVec2,
    more_padding: UVec2,
    pub(crate) channels: [ChannelUniform; MAX_CHANNELS],
    pub(crate) levels: [LevelUniform; MAX_LEVELS],
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct ChannelUniform {
    pub(crate) color: Vec3,
    pub(crate) density: f32,
    pub(crate) low: f32,
    pub(crate) high: f32,
    pub(crate) gain: f32,
    padding: f32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct LevelUniform {
    pub(crate) eye: Vec3,
    pub(crate) step: f32,
    pub(crate) per_voxel: Vec3,
    pub(crate) root_height: u32,
    pub(crate) base_page: IVec3,
    pub(crate) near: f32,
    pub(crate) last_page: IVec3,
    pub(crate) far: f32,
    pub(crate) on_the_way: u32,
    padding: [u32; 3],
    pub(crate) roots: [u32; MAX_CHANNELS],
}

/// The eye, in full-resolution voxels from the low corner of the box.
fn eye_in_voxels(view: &View, metadata: &Metadata) -> DVec3 {
    metadata.world_from_voxel.inverse().transform_point3(view.camera.eye) + 0.5
}

/// The eye, in pages of a level.
pub(crate) fn eye_in_pages(view: &View, metadata: &Metadata, pyramid: &Pyramid, level: &Level) -> DVec3 {
    (eye_in_voxels(view, metadata) - level.corner) / level.scale / pyramid.shape.size.as_dvec3()
}

impl ViewUniform {
    /// `windows` are in texel values. The caller fills in the roots.
    pub(crate) fn new(
        view: &View,
        dataset: &Dataset,
        pyramid: &Pyramid,
        windows: &[[f32; 2]],
        coarsening: f32,
    ) -> Result<Self, String> {
        let metadata = dataset.metadata();
        let spacing = metadata.spacing();
        // Distances along a ray are in units of the smallest spacing.
        let unit = spacing.min_element();
        let voxel_from_ray = metadata.world_from_voxel.matrix3.inverse() * unit;
        let [right, up, forward] = view.camera.basis().map(|axis| (voxel_from_ray * axis).as_vec3());
        let pixel = 2.0 * view.camera.half_height() / f64::from(view.size.y);
        let (eye, extent) = (eye_in_voxels(view, metadata), metadata.extent().as_dvec3());

        let mut uniform = Self {
            right,
            up,
            forward,
            pixel: pixel as f32,
            box_low: (-eye).as_vec3(),
            box_high: (extent - eye).as_vec3(),
            background: Vec3::from(view.background).extend(1.0),
            size: view.size,
            first_level: u32::MAX,
            top_level: pyramid.levels.len() as u32 - 1,
            ..Self::zeroed()
        };
        for ((channel, &[low, high]), packed) in view.channels.iter().zip(windows).zip(&mut uniform.channels) {
            let gain = 1.0 / (high - low).max(f32::MIN_POSITIVE);
            *packed =
                ChannelUniform { color: channel.color.into(), density: channel.density, low, high, gain, padding: 0.0 };
        }

        // The depth at which each level takes over.
        let fixed = (coarsening.ceil() as usize).min(pyramid.true_levels().len() - 1);
        let near = |index: usize| match (pyramid.true_levels().get(index), view.detail) {
            (None, _) => f64::MAX,
            (Some(_), Detail::Level(_)) => {
                if index <= fixed {
                    0.0
                } else {
                    f64::MAX
                }
            }
            (Some(_), Detail::Auto) if index == 0 => 0.0,
            (Some(level), Detail::Auto) => level.footprint / unit / pixel / f64::from(coarsening).exp2(),
        };
        let long = metadata.extent().cmpgt(glam::UVec3::ONE) | glam::BVec3::splat(extent == DVec3::ONE);
        let smallest = |level: &Level| DVec3::select(long, level.scale * spacing, DVec3::INFINITY).min_element();
        let farthest = farthest_corner(voxel_from_ray, eye, extent);
        let corner_ray = (view.size.as_dvec2() * pixel / 2.0).extend(1.0).length();

        for (index, (level, packed)) in pyramid.levels.iter().zip(&mut uniform.levels).enumerate() {
            let step = view.step * (smallest(level) / smallest(&pyramid.levels[0])).max(1.0);
            let (eye, last_page) = (eye_in_pages(view, metadata, pyramid, level), (level.pages - 1).as_ivec3());
            // On a grid common to all sizes of page, so that they all round a sample's position alike.
            let grid = (LARGE_PAGE / pyramid.shape.size).as_ivec3();
            let base_page = eye.floor().as_ivec3().clamp(IVec3::ZERO, last_page) / grid * grid;
            let [near, far] = [near(index), near(index + 1)].map(|depth| depth.min(2.0 * farthest));
            *packed = LevelUniform {
                eye: (eye - base_page.as_dvec3()).as_vec3(),
                step: step as f32,
                per_voxel: (1.0 / level.scale / pyramid.shape.size.as_dvec3()).as_vec3(),
                base_page,
                near: near as f32,
                last_page,
                far: far as f32,
                // A slow level stands on far more data than the finer pages that are wanted.
                on_the_way: if level.grid.preview { 3 } else { u32::from(!dataset.is_slow(level.grid)) },
                ..LevelUniform::zeroed()
            };
            if near < far {
                uniform.first_level = uniform.first_level.min(index as u32);
                uniform.last_level = index as u32;
                let samples = farthest.min(far * corner_ray) / step;
                if samples > MOST_SAMPLES {
                    return Err(format!(
                        "a ray would reach {samples:.0} steps from the eye, past the limit of {MOST_SAMPLES}: \
                         move the camera closer, or use a larger step or a coarser level"
                    ));
                }
            }
        }
        if uniform.first_level == u32::MAX {
            return Err("the camera is too far from the volume".into());
        }
        Ok(uniform)
    }
}

/// The distance from the eye to the farthest corner of the box.
fn farthest_corner(voxel_from_ray: DMat3, eye: DVec3, extent: DVec3) -> f64 {
    let corners = brickyard_pyramid::Region::whole(glam::UVec3::splat(2)).positions();
    let ray_from_voxel = voxel_from_ray.inverse();
    corners.map(|corner| (ray_from_voxel * (corner.as_dvec3() * extent - eye)).length()).fold(0.0, f64::max)
}
