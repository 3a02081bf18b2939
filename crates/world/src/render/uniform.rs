//! A view, as `shader/frame.wgsl` declares and explains it.

use glam::{DMat4, UVec2, Vec3, Vec4};

use super::{
    Eye, WorldView,
    props::Props,
    table::{GridUniform, Table},
};
use crate::{VoxelBox, voxels::MAX_LEVELS};

#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(super) struct FrameUniform {
    pub(super) origin: Vec3,
    pub(super) footprint: f32,
    pub(super) origin_right: Vec3,
    pub(super) spread: f32,
    pub(super) origin_up: Vec3,
    pub(super) finest: u32,
    pub(super) direction: Vec3,
    pub(super) coarsest: u32,
    pub(super) direction_right: Vec3,
    pub(super) palette: u32,
    pub(super) direction_up: Vec3,
    pub(super) sample: u32,
    pub(super) sun: Vec3,
    pub(super) sun_radius: f32,
    pub(super) sun_color: Vec3,
    pub(super) fog: f32,
    pub(super) zenith: Vec3,
    pub(super) ambient_reach: f32,
    pub(super) horizon: Vec3,
    pub(super) exposure: f32,
    pub(super) clip_z: Vec4,
    pub(super) clip_w: Vec4,
    pub(super) background: [f32; 4],
    pub(super) trees: [[u32; 2]; 2],
    pub(super) size: UVec2,
    pub(super) corner: UVec2,
    pub(super) lamps: u32,
    pub(super) lamp_count: u32,
    pub(super) samples: u32,
    pub(super) miss_depth: f32,
    pub(super) grids: [GridUniform; MAX_LEVELS],
}

impl FrameUniform {
    /// `coarsening` is the levels of detail to give up.
    pub(super) fn new(view: &WorldView, table: &Table, props: &Props, shown: VoxelBox, coarsening: f32) -> Self {
        let (rays, light, levels) = (view.eye.rays(view.size), &view.light, table.grid.levels.len());
        let coarsest = levels as u32 - 1;
        // A fixed level that does not fit gives way in the distance first.
        let is_fixed = view.level.is_some() && coarsening == 0.0;
        let per_pixel = if is_fixed { 0.0 } else { 2.0 * coarsening.exp2() / view.size.y as f32 };
        let spread = per_pixel * rays.direction[2].length() as f32;
        // Otherwise no coarsening would ever give up the block round the eye.
        let setback = if coarsening > 0.0 { 16.0 } else { 0.0 };
        let (clip_z, clip_w, miss_depth) = match view.eye {
            Eye::Camera(_) => (Vec4::ZERO, Vec4::ZERO, f32::INFINITY),
            Eye::Matrices { world_from_view, clip_from_view } => {
                let clip = clip_from_view * world_from_view.inverse() * DMat4::from_translation(rays.origin[0]);
                let depth = |distance: f64| clip.project_point3(rays.direction[0] * distance).z;
                (clip.row(2).as_vec4(), clip.row(3).as_vec4(), f32::from(depth(2.0) > depth(1.0)))
            }
        };
        Self {
            origin: (rays.origin[0] - table.grid.origin.as_dvec3()).as_vec3(),
            footprint: per_pixel * rays.origin[2].length() as f32 + setback * spread,
            origin_right: rays.origin[1].as_vec3(),
            spread,
            origin_up: rays.origin[2].as_vec3(),
            finest: view.level.unwrap_or(0).min(coarsest),
            direction: rays.direction[0].as_vec3(),
            coarsest,
            direction_right: rays.direction[1].as_vec3(),
            palette: props.palette(),
            direction_up: rays.direction[2].as_vec3(),
            sample: 0,
            sun: light.sun.normalize(),
            sun_radius: light.sun_radius.to_radians(),
            sun_color: light.sun_color,
            fog: light.fog,
            zenith: light.zenith,
            ambient_reach: light.ambient_reach,
            horizon: light.horizon,
            exposure: light.exposure,
            clip_z,
            clip_w,
            background: view.background.unwrap_or([0.0, 0.0, 0.0, -1.0]),
            trees: props.trees,
            size: view.size,
            corner: UVec2::ZERO,
            lamps: props.lamps(),
            lamp_count: light.points.len() as u32,
            samples: view.samples,
            miss_depth,
            grids: std::array::from_fn(|level| table.uniform(level.min(levels - 1), shown, 0)),
        }
    }
}
