//! The compute pass that draws a flat picture.

use brickyard_paging::{Channel, Gpu, MAX_CHANNELS, TARGET_FORMAT, dispatch};
use bytemuck::{Pod, Zeroable};
use glam::{DVec2, IVec2, Vec2, Vec3};
use wgpu::{BindingResource, BufferUsages};

use crate::{
    ImageView, TextureError, Textures,
    exact::{FrameUniform, Shot},
    shaders,
};

/// The colours that stand for each channel's colour map.
pub(crate) const RAMP: usize = 256;

/// `Image` in `image.wgsl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct ImageUniform {
    pub(crate) frame: FrameUniform,
    pub(crate) origin: IVec2,
    pub(crate) offset: Vec2,
    pub(crate) step: Vec2,
    pub(crate) channels: u32,
    padding: u32,
    pub(crate) gammas: [f32; MAX_CHANNELS],
}

pub(super) struct Pass {
    gpu: Gpu,
    layout: wgpu::BindGroupLayout,
    pipeline: wgpu::ComputePipeline,
    uniform: wgpu::Buffer,
    ramps: wgpu::Buffer,
}

impl Pass {
    pub(super) fn new(textures: &Textures, channels: usize) -> Result<Self, TextureError> {
        let gpu = textures.gpu.clone();
        let layout = gpu.layout("image", [Gpu::UNIFORM, Gpu::written(TARGET_FORMAT), Gpu::READ_ONLY]);
        let shader = shaders::with_modules(textures.cache.shader(), false)
            .flag("COLOR", channels == 0)
            .count("LAYERS", channels.div_ceil(4));
        Ok(Self {
            pipeline: shader.pipeline(&gpu, "textures::image", &[textures.layout(), &layout])?,
            uniform: gpu.uniform::<ImageUniform>("image"),
            ramps: gpu.buffer(
                "colour maps",
                (16 * RAMP * channels.max(1)) as u64,
                BufferUsages::STORAGE | BufferUsages::COPY_DST,
            ),
            layout,
            gpu,
        })
    }

    pub(super) fn set_ramps(&self, channels: &[Channel]) {
        let color = |channel: &Channel, value: f32| {
            (Vec3::from(channel.color_at(value)) * channel.opacity_at(value).unwrap_or(1.0)).extend(0.0)
        };
        let colors: Vec<_> = channels
            .iter()
            .flat_map(|channel| (0..RAMP).map(|at| color(channel, at as f32 / (RAMP - 1) as f32)))
            .collect();
        self.gpu.queue.write_buffer(&self.ramps, 0, bytemuck::cast_slice(&colors));
    }

    pub(super) fn encode(&self, encoder: &mut wgpu::CommandEncoder, view: &ImageView, shot: &Shot<'_>) {
        let first = view.point_at(shot.tile.start.truncate().as_dvec2() + 0.5);
        let origin = first.floor().clamp(DVec2::splat(-1e9), DVec2::splat(2e9));
        let uniform = ImageUniform {
            frame: shot.frame(view.background),
            origin: origin.as_ivec2(),
            offset: (first - origin).as_vec2(),
            step: view.zoom.recip().as_vec2(),
            channels: view.channels.len() as u32,
            padding: 0,
            gammas: std::array::from_fn(|place| view.channels.get(place).map_or(1.0, |channel| channel.gamma)),
        };
        self.gpu.queue.write_buffer(&self.uniform, 0, bytemuck::bytes_of(&uniform));
        let resources = [
            self.uniform.as_entire_binding(),
            BindingResource::TextureView(shot.color),
            self.ramps.as_entire_binding(),
        ];
        dispatch(
            encoder,
            "image",
            &self.pipeline,
            &[&shot.cache, &self.gpu.bind(&self.layout, resources)],
            shot.part.size().truncate(),
        );
    }
}
