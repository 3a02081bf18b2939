//! Paints an egui frame into a texture, as a window would.

use std::sync::Arc;

use brickyard::{Gpu, native, wgpu};
use eframe::{
    egui::{self, TexturesDelta},
    egui_wgpu::{RenderState, RendererOptions, ScreenDescriptor, WgpuConfiguration, WgpuSetupCreateNew},
};

#[derive(Clone)]
pub struct Screen {
    pub state: RenderState,
    pub gpu: Gpu,
    pub texture: wgpu::Texture,
}

impl Screen {
    pub fn new([width, height]: [u32; 2]) -> Self {
        let mut setup = WgpuSetupCreateNew::without_display_handle();
        setup.device_descriptor = Arc::new(brickyard_viewer::device_descriptor);
        let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env());
        let configuration = WgpuConfiguration { wgpu_setup: setup.into(), ..Default::default() };
        let options = RendererOptions { dithering: false, ..Default::default() };
        let state =
            native::block_on(RenderState::create(&configuration, &instance, None, options)).expect("there is a device");
        let texture = state.device.create_texture(&wgpu::TextureDescriptor {
            label: Some("screen"),
            size: wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
            mip_level_count: 1,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format: state.target_format,
            usage: wgpu::TextureUsages::RENDER_ATTACHMENT | wgpu::TextureUsages::COPY_SRC,
            view_formats: &[],
        });
        Self { gpu: Gpu { device: state.device.clone(), queue: state.queue.clone() }, state, texture }
    }

    pub fn update_textures(&self, delta: &mut TexturesDelta) {
        let mut renderer = self.state.renderer.write();
        for (id, changes) in delta.set.drain() {
            changes.iter().for_each(|change| renderer.update_texture(&self.gpu.device, &self.gpu.queue, id, change));
        }
        delta.free.drain().for_each(|id| renderer.free_texture(&id));
    }

    pub fn paint(&self, ctx: &egui::Context, shapes: Vec<egui::epaint::ClippedShape>) {
        let (Gpu { device, queue }, pixels_per_point) = (&self.gpu, ctx.pixels_per_point());
        let descriptor =
            ScreenDescriptor { size_in_pixels: [self.texture.width(), self.texture.height()], pixels_per_point };
        let (meshes, mut renderer) = (ctx.tessellate(shapes, pixels_per_point), self.state.renderer.write());
        let (mut encoder, view) =
            (device.create_command_encoder(&Default::default()), self.texture.create_view(&Default::default()));
        let before = renderer.update_buffers(device, queue, &mut encoder, &meshes, &descriptor);
        let target = wgpu::RenderPassColorAttachment {
            view: &view,
            depth_slice: None,
            resolve_target: None,
            ops: Default::default(),
        };
        let pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &[Some(target)],
            ..Default::default()
        });
        renderer.render(&mut pass.forget_lifetime(), &meshes, &descriptor);
        queue.submit(before.into_iter().chain([encoder.finish()]));
    }
}
