//! A plain wgpu application, whose fragment shader samples a texture of 2²⁰ texels a side and a painted one over it.
//! It writes `virtual_texture.png`.

use std::error::Error;

use brickyard::{
    Gpu, Picture,
    native::{self, block_on},
    texture::{Texture, Textures},
};

const SHADER: &str = "
@vertex
fn whole_screen(@builtin(vertex_index) vertex: u32) -> @builtin(position) vec4f {
    return vec4f(vec2f(vec2u(vertex & 1, vertex >> 1)) * 4.0 - 1.0, 0.0, 1.0);
}

@fragment
fn ground(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    let uv = vec2f(0.5, 1.2) + vec2f(pixel.x - 320.0, -330.0) / (pixel.y + 260.0) * 0.9;
    let map = sample_virtual(0, uv, dpdx(uv), dpdy(uv));
    let paint = sample_virtual(1, uv, dpdx(uv), dpdy(uv));
    return paint + map * (1.0 - paint.a);
}";

fn main() -> Result<(), Box<dyn Error>> {
    Ok(brickyard::figure::write_png(std::fs::File::create("virtual_texture.png")?, &block_on(draw())?, None)?)
}

async fn draw() -> Result<Picture, Box<dyn Error>> {
    let adapter = wgpu::Instance::default().request_adapter(&Default::default()).await?;
    let (device, queue) = adapter.request_device(&Default::default()).await?;
    let gpu = Gpu { device, queue };

    let mut textures = Textures::new(&gpu, &native::default_options(&gpu)?, Default::default())?;
    textures.add(Texture::new(brickyard::open("demo:map").await?))?;
    let canvas = textures.add(Texture::blank([4096, 4096], [0; 4])?)?;
    let is_on_ring = |[x, y]: [u32; 2]| (260.0..300.0).contains(&(x as f32 - 2000.0).hypot(y as f32 - 2400.0));
    textures
        .paint(canvas, [1700, 2100], [600, 600], |at, old| if is_on_ring(at) { [255, 0, 0, 255] } else { old })
        .await?;

    let source = wgpu::ShaderSource::Wgsl((textures.wgsl(0)? + SHADER).into());
    let module = &gpu.device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source });
    let layout =
        wgpu::PipelineLayoutDescriptor { bind_group_layouts: &[Some(textures.layout())], ..Default::default() };
    let format = wgpu::TextureFormat::Rgba8UnormSrgb;
    let pipeline = gpu.device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: None,
        layout: Some(&gpu.device.create_pipeline_layout(&layout)),
        vertex: wgpu::VertexState { module, entry_point: None, compilation_options: Default::default(), buffers: &[] },
        fragment: Some(wgpu::FragmentState {
            module,
            entry_point: None,
            compilation_options: Default::default(),
            targets: &[Some(format.into())],
        }),
        primitive: Default::default(),
        depth_stencil: None,
        multisample: Default::default(),
        multiview_mask: None,
        cache: None,
    });
    let target = gpu.device.create_texture(&wgpu::TextureDescriptor {
        label: None,
        size: wgpu::Extent3d { width: 640, height: 360, depth_or_array_layers: 1 },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format,
        usage: wgpu::TextureUsages::RENDER_ATTACHMENT | wgpu::TextureUsages::COPY_SRC,
        view_formats: &[],
    });

    // A window would show each of these frames.
    while !textures.status().settled {
        textures.begin_frame()?;
        let (mut encoder, view) =
            (gpu.device.create_command_encoder(&Default::default()), &target.create_view(&Default::default()));
        let color =
            wgpu::RenderPassColorAttachment { view, depth_slice: None, resolve_target: None, ops: Default::default() };
        let mut pass = encoder
            .begin_render_pass(&wgpu::RenderPassDescriptor { color_attachments: &[Some(color)], ..Default::default() });
        pass.set_pipeline(&pipeline);
        pass.set_bind_group(0, &textures.bind_group(), &[]);
        pass.draw(0..3, 0..1);
        drop(pass);
        textures.end_frame(&mut encoder);
        gpu.queue.submit([encoder.finish()]);
        gpu.wait()?;
    }
    Ok(Picture::read(&gpu, &target, [640, 360].into()).await?)
}

#[test]
fn the_ring_lies_on_the_map() {
    let picture = block_on(draw()).unwrap();
    let count = |rule: fn(&&[u8]) -> bool| picture.rgba.chunks(4).filter(rule).count();
    assert!((300..5000).contains(&count(|pixel| *pixel == [255, 0, 0, 255])));
    assert!(count(|pixel| pixel[1] > pixel[0].max(pixel[2])) > 5000 && count(|pixel| pixel[3] < 255) == 0);
}
