//! The table of colour maps and opacity curves.

use brickyard_paging::Gpu;
use glam::UVec2;
use half::f16;

use crate::{Channel, View};

pub(crate) const TRANSFER_SIZE: u32 = 1024;

/// A row for each channel, if any channel needs one.
pub(crate) fn table(gpu: &Gpu, view: &View) -> Option<wgpu::TextureView> {
    view.channels.iter().any(Channel::needs_transfer).then(|| {
        let entry = |channel: &Channel, column: u32| {
            let value = column as f32 / (TRANSFER_SIZE - 1) as f32;
            let [red, green, blue] = channel.color_at(value);
            [red, green, blue, channel.opacity_at(value).unwrap_or(1.0)].map(f16::from_f32)
        };
        let size = UVec2::new(TRANSFER_SIZE, view.channels.len() as u32);
        let rows =
            view.channels.iter().flat_map(|channel| (0..TRANSFER_SIZE).map(move |column| entry(channel, column)));
        let entries: Vec<_> = rows.collect();
        let texture = gpu.texture("transfer functions", size, wgpu::TextureFormat::Rgba16Float);
        let layout =
            wgpu::TexelCopyBufferLayout { offset: 0, bytes_per_row: Some(8 * TRANSFER_SIZE), rows_per_image: None };
        gpu.queue.write_texture(texture.as_image_copy(), bytemuck::cast_slice(&entries), layout, texture.size());
        texture.create_view(&Default::default())
    })
}

/// Whether two views can share a table.
pub(crate) fn is_same(a: &View, b: &View) -> bool {
    let same = |(a, b): (&Channel, &Channel)| {
        (&a.color_map, &a.opacity, a.needs_transfer()) == (&b.color_map, &b.opacity, b.needs_transfer())
    };
    a.channels.len() == b.channels.len() && a.channels.iter().zip(&b.channels).all(same)
}

/// How far up its window a composited channel stays transparent, from 0 to 1.
pub(crate) fn transparent_part(channel: &Channel) -> f32 {
    let clear = channel.opacity.iter().flat_map(|points| points.iter()).take_while(|point| point[1] == 0.0).last();
    // The table is filtered, so the entries next to the first opaque one count too.
    clear.map_or(0.0, |point| (point[0] - 2.0 / TRANSFER_SIZE as f32).max(0.0).powf(1.0 / channel.gamma))
}
