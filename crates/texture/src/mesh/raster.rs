//! The render passes that draw a mesh.

use brickyard_paging::{DEPTH_FORMAT, Gpu, Shader, TARGET_FORMAT, dispatch};
use brickyard_pyramid::mesh::{Mesh, Vertex};
use glam::UVec2;
use rustc_hash::FxHashMap;
use wgpu::{BindingResource, BufferUsages, TextureFormat, TextureUsages, TextureView, vertex_attr_array};

use super::{
    MeshView,
    instances::{self, Draw, Instance, Placed},
};
use crate::{
    TextureError, Textures,
    exact::{FrameUniform, Shot},
    shaders,
};

const LIGHT_FORMAT: TextureFormat = TextureFormat::Rgba16Float;
const Z_FORMAT: TextureFormat = TextureFormat::Depth32Float;
const SAMPLES: u32 = 4;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Output {
    Solid,
    Blended,
    Distance,
}

pub(super) struct Raster {
    gpu: Gpu,
    paging: Shader,
    cache_layout: wgpu::BindGroupLayout,
    pub(super) parts: Vec<Placed>,
    vertices: wgpu::Buffer,
    indices: wgpu::Buffer,
    instances: wgpu::Buffer,
    /// Also by whether the picture is exact.
    pipelines: FxHashMap<(Output, bool), wgpu::RenderPipeline>,
    /// By size, format and samples. Only those of the last size are kept.
    attachments: FxHashMap<(UVec2, TextureFormat, u32), TextureView>,
    present: (wgpu::ComputePipeline, wgpu::BindGroupLayout),
    frame: wgpu::Buffer,
}

impl Raster {
    pub(super) fn new(textures: &Textures, mesh: &Mesh) -> Result<Self, TextureError> {
        let (gpu, paging) = (textures.gpu.clone(), textures.cache.shader());
        let buffer = |label, bytes: usize, usage| {
            let most = gpu.device.limits().max_buffer_size;
            crate::require(
                bytes as u64 <= most,
                format_args!("the mesh's {label} take {bytes} bytes, and this device's limit is {most}"),
            )?;
            Ok::<_, TextureError>(
                gpu.allocate(bytes as u64, || gpu.buffer(label, bytes as u64, usage | BufferUsages::COPY_DST))?,
            )
        };
        let vertices = buffer("vertices", size_of_val(&mesh.vertices[..]), BufferUsages::VERTEX)?;
        let indices = buffer("triangles", size_of_val(&mesh.indices[..]), BufferUsages::INDEX)?;
        gpu.queue.write_buffer(&vertices, 0, bytemuck::cast_slice(&mesh.vertices));
        gpu.queue.write_buffer(&indices, 0, bytemuck::cast_slice(&mesh.indices));
        let layout = gpu.layout("present", [Gpu::UNIFORM, Gpu::written(TARGET_FORMAT), Gpu::LOADED]);
        let present = shaders::with_modules(paging.clone(), true).pipeline(
            &gpu,
            "textures::present",
            &[textures.layout(), &layout],
        )?;
        Ok(Self {
            instances: buffer("parts", mesh.parts.len() * size_of::<Instance>(), BufferUsages::VERTEX)?,
            frame: buffer("frame", size_of::<FrameUniform>(), BufferUsages::UNIFORM)?,
            cache_layout: textures.layout().clone(),
            parts: instances::place(mesh),
            pipelines: FxHashMap::default(),
            attachments: FxHashMap::default(),
            present: (present, layout),
            gpu,
            paging,
            vertices,
            indices,
        })
    }

    pub(super) fn encode(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        view: &MeshView,
        shot: &Shot<'_>,
    ) -> Result<(), TextureError> {
        let (draws, size) = (instances::draws(&self.parts, view, shot.tile), shot.tile.size().truncate());
        self.gpu.queue.write_buffer(
            &self.instances,
            0,
            bytemuck::cast_slice(&draws.iter().map(|draw| draw.instance).collect::<Vec<_>>()),
        );
        self.gpu.queue.write_buffer(&self.frame, 0, bytemuck::bytes_of(&shot.frame(view.background)));
        let lights = self.attachment(size, LIGHT_FORMAT, 1);
        self.rasterize(encoder, shot, &draws, Some(&lights))?;
        let resources = [
            self.frame.as_entire_binding(),
            BindingResource::TextureView(shot.color),
            BindingResource::TextureView(&lights),
        ];
        dispatch(
            encoder,
            "present",
            &self.present.0,
            &[&shot.cache, &self.gpu.bind(&self.present.1, resources)],
            shot.part.size().truncate(),
        );
        if let Some(depth) = shot.depth {
            let distances = self.rasterize(encoder, shot, &draws, None)?;
            let ([x, y, z], [width, height, _]) =
                ((shot.part.start - shot.tile.start).to_array(), shot.part.size().to_array());
            let [from, to] = [distances.texture(), depth].map(|texture| wgpu::TexelCopyTextureInfo {
                origin: wgpu::Origin3d { x, y, z },
                ..texture.as_image_copy()
            });
            encoder.copy_texture_to_texture(from, to, wgpu::Extent3d { width, height, depth_or_array_layers: 1 });
        }
        Ok(())
    }

    /// Light, resolved into `lights`; or without that, distances. Gives what it drew into.
    fn rasterize(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        shot: &Shot<'_>,
        draws: &[Draw],
        lights: Option<&TextureView>,
    ) -> Result<TextureView, TextureError> {
        let (size, (format, samples)) =
            (shot.tile.size().truncate(), if lights.is_some() { (LIGHT_FORMAT, SAMPLES) } else { (DEPTH_FORMAT, 1) });
        let [color, z] = [format, Z_FORMAT].map(|format| self.attachment(size, format, samples));
        let depth_ops = Some(wgpu::Operations { load: wgpu::LoadOp::Clear(0.0), store: wgpu::StoreOp::Discard });
        let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            label: Some("mesh"),
            color_attachments: &[Some(wgpu::RenderPassColorAttachment {
                view: &color,
                depth_slice: None,
                resolve_target: lights,
                ops: Default::default(),
            })],
            depth_stencil_attachment: Some(wgpu::RenderPassDepthStencilAttachment {
                view: &z,
                depth_ops,
                stencil_ops: None,
            }),
            ..Default::default()
        });
        let corner = shot.part.start - shot.tile.start;
        pass.set_scissor_rect(corner.x, corner.y, shot.part.size().x, shot.part.size().y);
        pass.set_bind_group(0, &shot.cache, &[]);
        pass.set_vertex_buffer(0, self.vertices.slice(..));
        pass.set_vertex_buffer(1, self.instances.slice(..));
        pass.set_index_buffer(self.indices.slice(..), wgpu::IndexFormat::Uint32);
        for (draw, index) in draws.iter().zip(0..) {
            let output = lights.map_or(Output::Distance, |_| if draw.blends { Output::Blended } else { Output::Solid });
            pass.set_pipeline(&self.pipeline(output, shot.exact)?);
            pass.draw_indexed(draw.indices.clone(), 0, index..index + 1);
        }
        drop(pass);
        Ok(color)
    }

    fn attachment(&mut self, size: UVec2, format: TextureFormat, sample_count: u32) -> TextureView {
        self.attachments.retain(|key, _| key.0 == size);
        let read = if sample_count == 1 {
            TextureUsages::TEXTURE_BINDING | TextureUsages::COPY_SRC
        } else {
            TextureUsages::empty()
        };
        let descriptor = wgpu::TextureDescriptor {
            label: Some("mesh"),
            size: wgpu::Extent3d { width: size.x, height: size.y, depth_or_array_layers: 1 },
            mip_level_count: 1,
            sample_count,
            dimension: wgpu::TextureDimension::D2,
            format,
            usage: TextureUsages::RENDER_ATTACHMENT | read,
            view_formats: &[],
        };
        let create = || self.gpu.device.create_texture(&descriptor).create_view(&Default::default());
        self.attachments.entry((size, format, sample_count)).or_insert_with(create).clone()
    }

    fn pipeline(&mut self, output: Output, exact: bool) -> Result<wgpu::RenderPipeline, TextureError> {
        if let Some(pipeline) = self.pipelines.get(&(output, exact)) {
            return Ok(pipeline.clone());
        }
        let module = &shaders::with_modules(self.paging.clone(), !exact).compile(&self.gpu, "textures::mesh")?;
        let (entry, format, count) = if output == Output::Distance {
            ("distance_along_ray", DEPTH_FORMAT, 1)
        } else {
            ("light", LIGHT_FORMAT, SAMPLES)
        };
        let blend = (output == Output::Blended).then_some(wgpu::BlendState::PREMULTIPLIED_ALPHA_BLENDING);
        let vertex = vertex_attr_array![0 => Float32x3, 1 => Float32x3, 2 => Float32x2, 3 => Float32x4];
        let instance = vertex_attr_array![4 => Float32x4, 5 => Float32x4, 6 => Float32x4, 7 => Float32x4, 8 => Float32x4, 9 => Float32x4, 10 => Float32x4, 11 => Float32];
        let buffers = [
            (size_of::<Vertex>(), wgpu::VertexStepMode::Vertex, &vertex[..]),
            (size_of::<Instance>(), wgpu::VertexStepMode::Instance, &instance[..]),
        ];
        let buffers = &buffers.map(|(stride, step_mode, attributes)| {
            Some(wgpu::VertexBufferLayout { array_stride: stride as u64, step_mode, attributes })
        });
        let layout =
            wgpu::PipelineLayoutDescriptor { bind_group_layouts: &[Some(&self.cache_layout)], ..Default::default() };
        let pipeline = self.gpu.device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: Some("mesh"),
            layout: Some(&self.gpu.device.create_pipeline_layout(&layout)),
            vertex: wgpu::VertexState { module, entry_point: None, compilation_options: Default::default(), buffers },
            fragment: Some(wgpu::FragmentState {
                module,
                entry_point: Some(entry),
                compilation_options: Default::default(),
                targets: &[Some(wgpu::ColorTargetState { blend, ..format.into() })],
            }),
            depth_stencil: Some(wgpu::DepthStencilState {
                format: Z_FORMAT,
                depth_write_enabled: Some(output != Output::Blended),
                depth_compare: Some(wgpu::CompareFunction::GreaterEqual),
                stencil: Default::default(),
                bias: Default::default(),
            }),
            primitive: Default::default(),
            multisample: wgpu::MultisampleState { count, ..Default::default() },
            multiview_mask: None,
            cache: None,
        });
        Ok(self.pipelines.entry((output, exact)).or_insert(pipeline).clone())
    }
}
