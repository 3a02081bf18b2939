//! Virtual textures: flat pictures, a host's own shader, painting and meshes.

mod images;
mod meshes;
mod painting;
#[path = "../../../examples/texture_speed/plane.rs"]
pub mod plane;
mod sampling;

use brickyard::{
    CacheStatus, Dataset, Picture, glam::UVec2, native::block_on, source::ChannelInfo, texture::TextureError, wgpu,
};

use crate::support::*;

/// An RGBA picture from a function of its pixel.
pub fn picture_of([width, height]: [u32; 2], color: impl Fn(UVec2) -> [u8; 4]) -> Dataset {
    let channel =
        |name: &str| ChannelInfo { name: Some(name.into()), window: Some([0.0, 255.0]), ..Default::default() };
    let name_channels = |metadata: &mut brickyard::source::Metadata| {
        (metadata.channels, metadata.channels_per_chunk) = (["red", "green", "blue", "alpha"].map(channel).into(), 4);
        metadata.levels[0].chunk = Some([240, 176, 1].into());
    };
    volume([width, height, 1], 4, name_channels, |channel, at| color(at.truncate().as_uvec2())[channel as usize])
}

/// No two neighbours are alike.
pub fn noise(at: UVec2) -> [u8; 4] {
    let bits = (at.x.wrapping_mul(0x9e37_79b1) ^ at.y.wrapping_mul(0x85eb_ca77)).wrapping_add(1);
    let [_, red, green, blue] = (bits ^ bits >> 15).wrapping_mul(0x2c1b_3c6d).to_le_bytes();
    [red, green, blue, u8::MAX]
}

/// One interactive frame.
fn frame(
    size: UVec2,
    draw: impl FnOnce(&mut wgpu::CommandEncoder, &wgpu::TextureView) -> Result<CacheStatus, TextureError>,
) -> (Picture, CacheStatus) {
    let (target, mut encoder) = (Picture::target(&GPU, size), GPU.device.create_command_encoder(&Default::default()));
    let status = draw(&mut encoder, &target.create_view(&Default::default())).expect("it draws");
    GPU.queue.submit([encoder.finish()]);
    (block_on(Picture::read(&GPU, &target, size)).expect("it is read back"), status)
}
