//! Texels of four bytes that their source has packed already.

use block_compression::{BC7Settings, CompressionVariant, encode::compress_rgba8};
use brickyard_pyramid::{Bounds, Samples, srgb};
use glam::UVec3;

pub(crate) fn bounds(texels: &[u8], is_srgb: bool) -> Bounds {
    let (mut low, mut high) = ([u8::MAX; 32], [0; 32]);
    let (rows, rest) = texels.as_chunks::<32>();
    for row in rows.iter().map(|row| &row[..]).chain([rest]) {
        for (at, &byte) in row.iter().enumerate() {
            (low[at], high[at]) = (low[at].min(byte), high[at].max(byte));
        }
    }
    Bounds::of_lanes((0..4).map(|lane| {
        let bytes = [low[lane..].iter().step_by(4).min(), high[lane..].iter().step_by(4).max()];
        let values = bytes.map(|byte| f64::from(byte.copied().unwrap_or(0)) / 255.0);
        values.map(|value| if is_srgb && lane < 3 { srgb::decode(value) } else { value } as f32)
    }))
}

pub(crate) fn compress(texels: &[u8], size: UVec3, bounds: Bounds) -> Samples {
    let settings = if bounds.min.w < 1.0 { BC7Settings::alpha_ultrafast() } else { BC7Settings::opaque_ultra_fast() };
    let mut blocks = vec![0u8; texels.len() / 4];
    compress_rgba8(CompressionVariant::BC7(settings), texels, &mut blocks, size.x, size.y, 4 * size.x);
    blocks.into()
}
