//! A view as `view.wgsl` reads it.
//!
//! All geometry is worked out here in double precision, and handed over relative to the eye or to a page near it,
//! so that single precision is enough for a volume of any size.

use brickyard_pyramid::{Level, Region};
use bytemuck::{Pod, Zeroable};
use glam::{DMat3, DVec2, DVec3, IVec3, UVec2, UVec3, Vec2, Vec3, Vec4};

use crate::{
    Detail, MAX_CHANNELS, MAX_PLANES, MAX_VOLUMES, Mode, Plane, View,
    layers::{Layers, Volume},
    renderer::LARGE_PAGE,
    stretches::{BLEND, stretches},
};

/// Of all volumes together.
pub(crate) const MAX_LEVELS: usize = 96;
/// The channels and the labels, in whole vectors.
pub(crate) const MAX_LAYERS: usize = MAX_CHANNELS + 4;
/// Sample indices are floats, which must be able to count in steps of a half.
const MOST_SAMPLES: f64 = (1 << 22) as f64;
/// Multiples of it cover a pixel evenly.
const JITTER: DVec2 = DVec2::new(0.754_877_666_246_693, 0.569_840_290_998_053);

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct ViewUniform {
    pub(crate) background: Vec4,
    pub(crate) slice: Vec4,
    pub(crate) size: UVec2,
    pub(crate) origin: UVec2,
    pub(crate) corner: Vec2,
    pub(crate) pixel: Vec2,
    pub(crate) host_depths: Vec2,
    pub(crate) magnification: Vec2,
    pub(crate) first_stretch: u32,
    pub(crate) last_stretch: u32,
    pub(crate) top_stretch: u32,
    pub(crate) sample: u32,
    pub(crate) plane_count: u32,
    pub(crate) half_thickness: f32,
    pub(crate) height: f32,
    pub(crate) reach: f32,
    pub(crate) planes: [Vec4; MAX_PLANES],
    pub(crate) channels: [ChannelUniform; MAX_CHANNELS],
    pub(crate) volumes: [VolumeUniform; MAX_VOLUMES],
    pub(crate) stretches: [StretchUniform; MAX_LEVELS],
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
    pub(crate) threshold: f32,
    pub(crate) gamma: f32,
    pub(crate) mapped: f32,
    pub(crate) curved: f32,
    pub(crate) padding: f32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct VolumeUniform {
    pub(crate) right: Vec3,
    pub(crate) top_level: u32,
    pub(crate) up: Vec3,
    pub(crate) clipped: u32,
    pub(crate) forward: Vec4,
    pub(crate) box_low: Vec4,
    pub(crate) box_high: Vec4,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct StretchUniform {
    pub(crate) step: f32,
    pub(crate) near: f32,
    pub(crate) far: f32,
    pub(crate) voxel: f32,
    pub(crate) levels: [u32; MAX_VOLUMES],
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct LevelUniform {
    pub(crate) eye: Vec3,
    pub(crate) on_the_way: u32,
    pub(crate) per_voxel: Vec3,
    pub(crate) root_height: u32,
    pub(crate) base_page: IVec3,
    pub(crate) number: u32,
    pub(crate) last_page: IVec3,
    padding: u32,
    pub(crate) roots: [u32; MAX_LAYERS],
}

/// The rays of one pass.
#[derive(Clone, Copy)]
pub(crate) struct Shot {
    /// The rays across the whole picture. Levels are chosen for the view's own size, however few these are.
    pub(crate) rays: UVec2,
    /// Those that are traced.
    pub(crate) origin: UVec2,
    pub(crate) size: UVec2,
    pub(crate) sample: u32,
    pub(crate) coarsening: f32,
    /// The physical depths that 0 and 1 stand for in the host's depth buffer.
    pub(crate) host_depths: [f64; 2],
}

impl Shot {
    pub(crate) fn whole(rays: UVec2) -> Self {
        Self { rays, origin: UVec2::ZERO, size: rays, sample: 0, coarsening: 0.0, host_depths: [1.0; 2] }
    }
}

impl Volume {
    /// The eye, in full-resolution voxels from the low corner of the box.
    fn eye_in_voxels(&self, view: &View) -> DVec3 {
        self.world_from_voxel.inverse().transform_point3(view.camera.eye) + 0.5
    }

    /// The eye, in pages of a level.
    pub(crate) fn eye_in_pages(&self, view: &View, level: &Level) -> DVec3 {
        (self.eye_in_voxels(view) - level.corner) / level.scale / self.pyramid.shape.size.as_dvec3()
    }

    /// The physical distance from the eye to the farthest corner of the box.
    fn farthest(&self, view: &View) -> f64 {
        let (eye, extent) = (self.eye_in_voxels(view), self.dataset.metadata().extent().as_dvec3());
        let corners = Region::whole(UVec3::splat(2)).positions().map(|corner| corner.as_dvec3() * extent - eye);
        corners.map(|corner| (self.world_from_voxel.matrix3 * corner).length()).fold(0.0, f64::max)
    }
}

impl Layers {
    /// The physical length in which the shader measures distances: the smallest spacing.
    pub(crate) fn unit(&self) -> f64 {
        self.volumes.iter().map(|volume| volume.spacing().min_element()).fold(f64::MAX, f64::min)
    }

    /// `root` gives the root and its height for the place of a layer in the view, and a level.
    pub(crate) fn uniform(
        &self,
        shot: &Shot,
        root: impl Fn(usize, usize) -> (u32, u32),
    ) -> Result<Box<ViewUniform>, String> {
        let (view, unit) = (&self.view, self.unit());
        if self.volumes.iter().map(|volume| volume.pyramid.levels.len()).sum::<usize>() > MAX_LEVELS {
            return Err(format!("the volumes together have more than {MAX_LEVELS} levels"));
        }
        let [right, up, forward] = view.camera.basis();
        let world_from_camera = DMat3::from_cols(right, up, forward);
        let in_camera = |plane: &Plane| {
            let normal = plane.normal.normalize();
            (world_from_camera.transpose() * normal).extend(normal.dot(view.camera.eye - plane.point) / unit).as_vec4()
        };
        let (height, magnification) = (view.camera.height_at(unit) / unit, view.size.as_dvec2() / shot.rays.as_dvec2());
        let jitter = (0.5 + JITTER * f64::from(shot.sample)).fract();
        let depths = DVec2::from(shot.host_depths) / unit;

        let mut uniform: Box<ViewUniform> = bytemuck::zeroed_box();
        uniform.background = view.background.into();
        (uniform.size, uniform.origin, uniform.sample) = (shot.size, shot.origin, shot.sample);
        uniform.corner = (shot.origin.as_dvec2() + jitter - shot.rays.as_dvec2() / 2.0).as_vec2();
        uniform.pixel = (height / f64::from(view.size.y) * magnification).as_vec2();
        (uniform.height, uniform.magnification) = (height as f32, magnification.as_vec2());
        uniform.host_depths = if view.camera.height.is_some() { depths } else { depths.recip() }.as_vec2();
        (uniform.slice, uniform.half_thickness) =
            (in_camera(&view.slice.plane), (view.slice.thickness / unit / 2.0) as f32);
        uniform.planes.iter_mut().zip(&view.clip).for_each(|(packed, plane)| *packed = in_camera(plane));
        uniform.plane_count = view.clip.len() as u32;
        // A surface may lie a step outside its page, and its gradient must stay within the border.
        uniform.reach = if view.mode == Mode::Iso { (1.5 - view.step as f32).clamp(0.5, 1.0) } else { 1.0 };
        uniform.channels[..self.channels.len()].copy_from_slice(&self.channels);

        let mut first_levels = vec![0];
        for (index, volume) in self.volumes.iter().enumerate() {
            let first = first_levels[index];
            first_levels.push(first + volume.pyramid.levels.len());
            let axes = volume.world_from_voxel.matrix3.inverse() * unit * world_from_camera;
            let (eye, extent) = (volume.eye_in_voxels(view), volume.dataset.metadata().extent().as_dvec3());
            uniform.volumes[index] = VolumeUniform {
                right: axes.x_axis.as_vec3(),
                top_level: first_levels[index + 1] as u32 - 1,
                up: axes.y_axis.as_vec3(),
                clipped: volume.clipped.into(),
                forward: axes.z_axis.as_vec3().extend(0.0),
                box_low: (-eye).as_vec3().extend(0.0),
                box_high: (extent - eye).as_vec3().extend(0.0),
            };
            for (number, packed) in uniform.levels[first..first_levels[index + 1]].iter_mut().enumerate() {
                *packed = level_uniform(view, volume, number);
                for &place in &volume.layers {
                    (packed.roots[place], packed.root_height) = root(place, number);
                }
            }
            for channel in (0..self.channels.len())
                .filter(|channel| volume.layers.contains(&(channel / self.lanes)) && view.mode != Mode::Iso)
            {
                uniform.channels[channel].density *= (unit / volume.spacing().min_element()) as f32;
            }
        }
        self.fill_stretches(&mut uniform, &first_levels, shot.coarsening)?;
        Ok(uniform)
    }

    fn fill_stretches(&self, uniform: &mut ViewUniform, first_levels: &[usize], coarsening: f32) -> Result<(), String> {
        let (view, unit, stretches) = (&self.view, self.unit(), stretches(&self.view, &self.volumes));
        let pixel = view.camera.height_at(unit) / unit / f64::from(view.size.y);
        let farthest = self.volumes.iter().map(|volume| volume.farthest(view) / unit).fold(1.0, f64::max);
        let corner_ray = (view.size.as_dvec2() * pixel / 2.0).extend(1.0).length();
        // The depth at which each takes over.
        let fixed = (coarsening.ceil() as usize).min(stretches.len() - 1);
        let near = |index: usize| match (stretches.get(index), view.detail) {
            (Some(stretch), Detail::Auto) => stretch.footprint / unit / pixel / f64::from(coarsening).exp2(),
            (Some(_), _) if index <= fixed => 0.0,
            _ => f64::MAX,
        };
        (uniform.first_stretch, uniform.top_stretch) = (u32::MAX, stretches.len() as u32 - 1);
        for (index, (stretch, packed)) in stretches.iter().zip(&mut uniform.stretches).enumerate() {
            let ([near, far], step) =
                ([near(index), near(index + 1)].map(|depth| depth.min(2.0 * farthest)), stretch.step / unit);
            (packed.step, packed.near, packed.far, packed.voxel) =
                (step as f32, near as f32, far as f32, (stretch.voxel / unit) as f32);
            for ((packed, level), first) in packed.levels.iter_mut().zip(&stretch.levels).zip(first_levels) {
                *packed = (first + level) as u32;
            }
            let is_flat = view.camera.height.is_some();
            if near < far && (!is_flat || (packed.near <= 1.0 && far * BLEND > 1.0)) {
                uniform.first_stretch = uniform.first_stretch.min(index as u32);
                uniform.last_stretch = index as u32;
                let samples = if is_flat { farthest } else { farthest.min(far * BLEND * corner_ray) } / step;
                if samples > MOST_SAMPLES {
                    return Err(format!(
                        "a ray would reach {samples:.0} steps from the eye, past the limit of {MOST_SAMPLES}: \
                         move the camera closer, or use a larger step or a coarser level"
                    ));
                }
            }
        }
        if uniform.first_stretch == u32::MAX { Err("the camera is too far from the volume".into()) } else { Ok(()) }
    }
}

fn level_uniform(view: &View, volume: &Volume, index: usize) -> LevelUniform {
    let (level, page) = (&volume.pyramid.levels[index], volume.pyramid.shape.size);
    let (eye, last_page) = (volume.eye_in_pages(view, level), (level.pages - 1).as_ivec3());
    // On a grid common to all sizes of page, so that they all round a sample's position alike.
    let grid = (LARGE_PAGE / page).as_ivec3();
    let base_page = eye.floor().as_ivec3().clamp(IVec3::ZERO, last_page) / grid * grid;
    LevelUniform {
        eye: (eye - base_page.as_dvec3()).as_vec3(),
        // A slow level stands on far more data than the finer pages that are wanted.
        on_the_way: if level.grid.preview { 3 } else { u32::from(!volume.dataset.is_slow(level.grid)) },
        per_voxel: (1.0 / level.scale / page.as_dvec3()).as_vec3(),
        base_page,
        number: index as u32 + if let Detail::Level(first) = view.detail { first } else { 0 },
        last_page,
        ..LevelUniform::zeroed()
    }
}
