//! Draws a plane from a compute shader, with an ordinary mip-mapped texture and with a virtual one.

use brickyard::{
    Gpu, Picture, TARGET_FORMAT,
    glam::{Mat3, UVec2, vec3},
    native::block_on,
    texture::{Filter, Textures, Wrap},
    wgpu::{self, BindingResource, util::DeviceExt},
};

pub struct Plane {
    gpu: Gpu,
    target: wgpu::Texture,
    uniform: wgpu::Buffer,
    group: wgpu::BindGroup,
    most_taps: u16,
    /// Ordinary, and paged.
    pipelines: [wgpu::ComputePipeline; 2],
}

/// From just below the horizon to the viewer's feet, where a pixel is about `near` of the texture wide.
pub fn grazing(size: UVec2, near: f32) -> Mat3 {
    let (size, turn) = (size.as_vec2(), Mat3::from_angle(0.4));
    let ground = Mat3::from_cols(
        vec3(near, 0.0, 0.0),
        vec3(0.0, 0.0, 0.95 / size.y),
        vec3(-near * size.x / 2.0, -1.6 * near * size.y, 0.05),
    );
    Mat3::from_translation([0.3, 1.0].into()) * turn * ground
}

/// Opaque sRGB texels of a square whose side is a power of two, and each of its halvings in linear light.
pub fn mip_chain(texels: Vec<[u8; 4]>) -> Vec<Vec<[u8; 4]>> {
    let light = |value: f32| if value <= 0.04045 { value / 12.92 } else { ((value + 0.055) / 1.055).powf(2.4) };
    let value = |light: f32| if light <= 0.003_130_8 { light * 12.92 } else { 1.055 * light.powf(1.0 / 2.4) - 0.055 };
    let lights: [f32; 256] = std::array::from_fn(|stored| light(stored as f32 / 255.0));
    let halved = |finer: &Vec<[u8; 4]>| {
        let side = finer.len().isqrt();
        let mean = |first: usize, part: usize| {
            [0, 1, side, side + 1].map(|step| lights[usize::from(finer[first + step][part])]).iter().sum::<f32>() / 4.0
        };
        let firsts = (0..finer.len() / 4).map(|at| 2 * at % side + 2 * at / side * 2 * side);
        (side > 1).then(|| {
            firsts.map(|first| [0, 1, 2, 3].map(|part| (255.0 * value(mean(first, part))).round() as u8)).collect()
        })
    };
    std::iter::successors(Some(texels), halved).collect()
}

impl Plane {
    /// The virtual texture is the first in `textures`.
    pub fn new(
        gpu: &Gpu,
        textures: &Textures,
        size: UVec2,
        levels: &[Vec<[u8; 4]>],
        (filter, wrap): (Filter, Wrap),
    ) -> Self {
        let side = levels[0].len().isqrt() as u32;
        let descriptor = wgpu::TextureDescriptor {
            label: None,
            size: wgpu::Extent3d { width: side, height: side, depth_or_array_layers: 1 },
            mip_level_count: levels.len() as u32,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format: wgpu::TextureFormat::Rgba8UnormSrgb,
            usage: wgpu::TextureUsages::TEXTURE_BINDING,
            view_formats: &[],
        };
        let ordinary = gpu.device.create_texture_with_data(
            &gpu.queue,
            &descriptor,
            Default::default(),
            levels.concat().as_flattened(),
        );
        let address =
            [wgpu::AddressMode::ClampToEdge, wgpu::AddressMode::Repeat, wgpu::AddressMode::MirrorRepeat][wrap as usize];
        let most_taps = if filter == Filter::Anisotropic { 16 } else { 1 };
        let sampler = |anisotropy_clamp| {
            gpu.device.create_sampler(&wgpu::SamplerDescriptor {
                address_mode_u: address,
                address_mode_v: address,
                mag_filter: wgpu::FilterMode::Linear,
                min_filter: wgpu::FilterMode::Linear,
                mipmap_filter: if filter == Filter::Bilinear {
                    wgpu::MipmapFilterMode::Nearest
                } else {
                    wgpu::MipmapFilterMode::Linear
                },
                anisotropy_clamp,
                ..Default::default()
            })
        };
        let filtered = Gpu::sampled(wgpu::TextureSampleType::Float { filterable: true });
        let filtering = wgpu::BindingType::Sampler(wgpu::SamplerBindingType::Filtering);
        let layout = gpu.layout("plane", [Gpu::UNIFORM, Gpu::written(TARGET_FORMAT), filtered, filtering, filtering]);
        let (target, uniform) = (
            Picture::target(gpu, size),
            gpu.buffer("plane", 64, wgpu::BufferUsages::UNIFORM | wgpu::BufferUsages::COPY_DST),
        );
        let [picture, texels] = [&target, &ordinary].map(|texture| texture.create_view(&Default::default()));
        let [plain, own] = [1, most_taps].map(sampler);
        let resources = [
            uniform.as_entire_binding(),
            BindingResource::TextureView(&picture),
            BindingResource::TextureView(&texels),
            BindingResource::Sampler(&own),
            BindingResource::Sampler(&plain),
        ];
        let source =
            wgpu::ShaderSource::Wgsl((textures.wgsl(1).expect("it composes") + include_str!("plane.wgsl")).into());
        let module = &gpu.device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source });
        let groups = wgpu::PipelineLayoutDescriptor {
            bind_group_layouts: &[Some(&layout), Some(textures.layout())],
            ..Default::default()
        };
        let groups = gpu.device.create_pipeline_layout(&groups);
        let pipelines = [Some("ordinary"), Some("paged")].map(|entry_point| {
            let (layout, compilation_options) = (Some(&groups), Default::default());
            gpu.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                label: None,
                layout,
                module,
                entry_point,
                compilation_options,
                cache: None,
            })
        });
        Self { gpu: gpu.clone(), group: gpu.bind(&layout, resources), target, uniform, pipelines, most_taps }
    }

    /// `by_formula`, the ordinary texture's footprint is worked out in `plane.wgsl` rather than by the driver.
    pub fn aim(&self, uv_from_pixel: Mat3, by_formula: bool) {
        let columns = [0, 1, 2].map(|column| uv_from_pixel.col(column).extend(0.0).to_array());
        let bytes: Vec<_> = columns
            .as_flattened()
            .iter()
            .chain(&[f32::from(by_formula) * f32::from(self.most_taps)])
            .flat_map(|part| part.to_ne_bytes())
            .collect();
        self.gpu.queue.write_buffer(&self.uniform, 0, &bytes);
    }

    /// One frame. A paged one includes its feedback.
    pub fn encode(&self, encoder: &mut wgpu::CommandEncoder, textures: &mut Textures, paged: bool) {
        if paged {
            textures.begin_frame().expect("pages load");
        }
        let mut pass = encoder.begin_compute_pass(&Default::default());
        pass.set_pipeline(&self.pipelines[usize::from(paged)]);
        pass.set_bind_group(0, &self.group, &[]);
        pass.set_bind_group(1, &textures.bind_group(), &[]);
        pass.dispatch_workgroups(self.target.width().div_ceil(16), self.target.height().div_ceil(8), 1);
        drop(pass);
        if paged {
            textures.end_frame(encoder);
        }
    }

    /// One frame's picture.
    pub fn frame(&self, textures: &mut Textures, paged: bool) -> Picture {
        let mut encoder = self.gpu.device.create_command_encoder(&Default::default());
        self.encode(&mut encoder, textures, paged);
        self.gpu.queue.submit([encoder.finish()]);
        block_on(Picture::read(&self.gpu, &self.target, UVec2::new(self.target.width(), self.target.height())))
            .expect("it is read back")
    }

    pub fn settled(&self, textures: &mut Textures) -> Picture {
        textures.view_changed();
        std::iter::repeat_with(|| (self.frame(textures, true), textures.status().settled))
            .find(|frame| frame.1)
            .expect("it never ends")
            .0
    }
}

pub fn psnr(a: &Picture, b: &Picture) -> f64 {
    let colors = a.rgba.iter().zip(&b.rgba).enumerate().filter(|(at, _)| at % 4 < 3);
    let squares: f64 = colors.map(|(_, (a, b))| f64::from(a.abs_diff(*b)).powi(2)).sum();
    10.0 * (255.0 * 255.0 * 0.75 * a.rgba.len() as f64 / squares).log10()
}
