//! The application's own rendering, which knows nothing of brickyard.

use wgpu::{CompareFunction, TextureFormat, TextureUsages, TextureView, util::DeviceExt};

pub struct Host {
    pub color: TextureView,
    /// Reversed, with no far plane.
    pub depth: TextureView,
    pub volume_color: TextureView,
    pub volume_distance: TextureView,
    pub bars: Step,
    pub volume_light: Step,
    pub volume_depth: Step,
}

pub struct Step(wgpu::RenderPipeline, wgpu::BindGroup);

impl Host {
    /// `uniform` is `Host` in `scene.wgsl`.
    pub fn new(device: &wgpu::Device, [width, height]: [u32; 2], uniform: &[f32]) -> Self {
        let texture = |format, usage| {
            let descriptor = wgpu::TextureDescriptor {
                label: None,
                size: wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
                mip_level_count: 1,
                sample_count: 1,
                dimension: wgpu::TextureDimension::D2,
                format,
                usage: usage | TextureUsages::TEXTURE_BINDING,
                view_formats: &[],
            };
            device.create_texture(&descriptor).create_view(&Default::default())
        };
        let volume_color = texture(TextureFormat::Rgba8Unorm, TextureUsages::STORAGE_BINDING);
        let volume_distance = texture(TextureFormat::R32Float, TextureUsages::STORAGE_BINDING);
        let contents: Vec<u8> = uniform.iter().flat_map(|value| value.to_ne_bytes()).collect();
        let uniform =
            wgpu::util::BufferInitDescriptor { label: None, contents: &contents, usage: wgpu::BufferUsages::UNIFORM };
        let uniform = device.create_buffer_init(&uniform);
        let resources = [
            uniform.as_entire_binding(),
            wgpu::BindingResource::TextureView(&volume_color),
            wgpu::BindingResource::TextureView(&volume_distance),
        ];
        let module = device.create_shader_module(wgpu::include_wgsl!("scene.wgsl"));
        let step = |entries, has_depth, bindings: &[u32]| {
            let pipeline = pipeline(device, &module, entries, has_depth);
            let entry =
                |&binding: &u32| wgpu::BindGroupEntry { binding, resource: resources[binding as usize].clone() };
            let (layout, entries) =
                (&pipeline.get_bind_group_layout(0), &bindings.iter().map(entry).collect::<Vec<_>>());
            Step(pipeline, device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries }))
        };
        Self {
            bars: step(["bar", "paint"], true, &[0]),
            volume_light: step(["whole_screen", "volume_light"], false, &[1]),
            volume_depth: step(["whole_screen", "volume_depth"], true, &[0, 1, 2]),
            color: texture(TextureFormat::Rgba8Unorm, TextureUsages::RENDER_ATTACHMENT | TextureUsages::COPY_SRC),
            depth: texture(TextureFormat::Depth32Float, TextureUsages::RENDER_ATTACHMENT),
            volume_color,
            volume_distance,
        }
    }

    /// One pass. Each step has its number of vertices, and its instance.
    pub fn draw(&self, encoder: &mut wgpu::CommandEncoder, clears: bool, steps: &[(&Step, u32, u32)]) {
        fn operations<T>(clear: Option<T>) -> wgpu::Operations<T> {
            wgpu::Operations {
                load: clear.map_or(wgpu::LoadOp::Load, wgpu::LoadOp::Clear),
                store: wgpu::StoreOp::Store,
            }
        }
        let (ops, depth_ops) =
            (operations(clears.then_some(wgpu::Color::BLACK)), Some(operations(clears.then_some(0.0))));
        let color = wgpu::RenderPassColorAttachment { view: &self.color, depth_slice: None, resolve_target: None, ops };
        let depth = wgpu::RenderPassDepthStencilAttachment { view: &self.depth, depth_ops, stencil_ops: None };
        let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &[Some(color)],
            depth_stencil_attachment: Some(depth),
            ..Default::default()
        });
        for &(Step(pipeline, bind_group), vertices, instance) in steps {
            pass.set_pipeline(pipeline);
            pass.set_bind_group(0, bind_group, &[]);
            pass.draw(0..vertices, instance..instance + 1);
        }
    }
}

fn pipeline(
    device: &wgpu::Device,
    module: &wgpu::ShaderModule,
    [vertex, fragment]: [&str; 2],
    has_depth: bool,
) -> wgpu::RenderPipeline {
    let blend = Some(wgpu::BlendState::PREMULTIPLIED_ALPHA_BLENDING);
    let targets = &[Some(wgpu::ColorTargetState { blend, ..TextureFormat::Rgba8Unorm.into() })];
    device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: Some(fragment),
        layout: None,
        vertex: wgpu::VertexState {
            module,
            entry_point: Some(vertex),
            compilation_options: Default::default(),
            buffers: &[],
        },
        fragment: Some(wgpu::FragmentState {
            module,
            entry_point: Some(fragment),
            compilation_options: Default::default(),
            targets,
        }),
        depth_stencil: Some(wgpu::DepthStencilState {
            format: TextureFormat::Depth32Float,
            depth_write_enabled: Some(has_depth),
            depth_compare: Some(if has_depth { CompareFunction::Greater } else { CompareFunction::Always }),
            stencil: Default::default(),
            bias: Default::default(),
        }),
        primitive: Default::default(),
        multisample: Default::default(),
        multiview_mask: None,
        cache: None,
    })
}
