//! What `render` and `bench` draw, of whichever kind.

use anyhow::Result;
use brickyard::{CacheStatus, Channel, Picture, glam::UVec2, wgpu};
use futures::future::LocalBoxFuture;

/// An input with its scene, ready to be drawn.
pub trait Subject {
    fn size(&self) -> UVec2;

    /// Red, green, blue and alpha.
    fn background(&self) -> [f32; 4];

    /// Encodes an interactive frame, every pixel afresh.
    fn draw(&mut self, encoder: &mut wgpu::CommandEncoder, target: &wgpu::TextureView) -> Result<CacheStatus>;

    /// Moves its windows by this fraction of their widths, if it has any.
    fn shift_windows(&mut self, _fraction: f64) {}

    /// The exact picture, with depths if they are wanted. `progress` is told the fraction done.
    fn render<'a>(&'a mut self, depth: bool, progress: &'a mut dyn FnMut(f64)) -> LocalBoxFuture<'a, Result<Rendered>>;

    fn bytes_read(&self) -> u64;

    /// A further key of `bench`'s report, for figures that only this kind has.
    fn details(&self) -> Option<(&'static str, serde_json::Value)> {
        None
    }
}

pub struct Rendered {
    pub picture: Picture,
    pub depths: Vec<f32>,
    /// As JSON, with every choice made and no local path.
    pub scene: String,
}

pub fn shift_windows(channels: &mut [Channel], fraction: f64) {
    for channel in channels {
        channel.window = channel.window.map(|edge| edge + fraction * (channel.window[1] - channel.window[0]));
    }
}
