//! A tiny texture whose levels hold their own numbers. Sampling it tells a shader which level of detail the driver
//! would choose, which each works out in its own way.

use wgpu::util::DeviceExt;

use crate::Gpu;

pub(crate) const RULER_SIDE: u32 = 8;
/// 0, 1, 2 and 3, as half floats.
const LEVELS: [u16; 4] = [0, 0x3c00, 0x4000, 0x4200];

pub(crate) fn ruler(gpu: &Gpu) -> wgpu::TextureView {
    let descriptor = wgpu::TextureDescriptor {
        label: Some("ruler"),
        size: wgpu::Extent3d { width: RULER_SIDE, height: RULER_SIDE, depth_or_array_layers: 1 },
        mip_level_count: LEVELS.len() as u32,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format: wgpu::TextureFormat::R16Float,
        usage: wgpu::TextureUsages::TEXTURE_BINDING,
        view_formats: &[],
    };
    let levels = LEVELS.into_iter().zip(0..).map(|(number, level)| vec![number; (RULER_SIDE as usize >> level).pow(2)]);
    let texels: Vec<u16> = levels.flatten().collect();
    let texture =
        gpu.device.create_texture_with_data(&gpu.queue, &descriptor, Default::default(), bytemuck::cast_slice(&texels));
    texture.create_view(&Default::default())
}
