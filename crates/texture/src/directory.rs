//! Each texture's levels and settings, as `sample.wgsl` reads them.

use brickyard_paging::PageCache;
use brickyard_streaming::Texels;
use bytemuck::{Pod, Zeroable};
use glam::{DVec2, IVec2, UVec2, UVec3, Vec2, Vec4};

use crate::{Content, textures::Entry};

/// A side of 2³⁰, with previews and stored levels that fall between.
pub(crate) const MAX_LEVELS: usize = 40;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct TextureRecord {
    pub(crate) low: Vec4,
    pub(crate) gain: Vec4,
    pub(crate) size: UVec2,
    pub(crate) wrap: UVec2,
    pub(crate) last: u32,
    pub(crate) top: u32,
    pub(crate) srgb: u32,
    pub(crate) filtering: u32,
    pub(crate) bias: f32,
    padding: [u32; 3],
    pub(crate) levels: [LevelRecord; MAX_LEVELS],
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct LevelRecord {
    pub(crate) root: u32,
    pub(crate) height: u32,
    pub(crate) last_page: IVec2,
    pub(crate) per_texel: UVec2,
    pub(crate) shift: Vec2,
    pub(crate) lod: f32,
    pub(crate) on_the_way: u32,
}

impl TextureRecord {
    /// Without a `bias` it is for an exact picture, which uses no stand-ins.
    pub(crate) fn new(entry: &Entry, cache: &PageCache, bias: Option<f32>) -> Self {
        let (pyramid, dataset) = (&entry.layer.pyramid, entry.layer.reader.dataset());
        let mut record = Self {
            gain: Vec4::ONE,
            size: dataset.metadata().extent().truncate(),
            wrap: entry.texture.wrap.map(|wrap| wrap as u32).into(),
            last: pyramid.true_levels().len() as u32 - 1,
            top: bias.map_or(0, |_| pyramid.levels.len() as u32 - 1),
            srgb: (entry.texture.content == Content::Color).into(),
            filtering: entry.texture.filter as u32,
            bias: bias.unwrap_or(0.0),
            ..Self::zeroed()
        };
        let windows = if let Content::Channels(channels) = &entry.texture.content { &channels[..] } else { &[] };
        for (index, (lane, &(_, window))) in entry.layer.lanes.iter().zip(windows).enumerate() {
            if let Texels::Values(encoding) = lane.texels {
                let [low, high] = encoding.window(dataset.metadata(), window);
                (record.low[index], record.gain[index]) = (low as f32, (1.0 / (high - low)) as f32);
            }
        }
        for (index, (level, packed)) in pyramid.levels.iter().zip(&mut record.levels).enumerate() {
            let ((root, height), [per_texel, shift]) = (cache.root(entry.id, index), entry.mapping(index));
            let is_quick = !dataset.is_slow(level.grid) && level.pages != UVec3::ONE;
            *packed = LevelRecord {
                root,
                height,
                last_page: level.pages.truncate().as_ivec2() - 1,
                per_texel: (per_texel.min(DVec2::ONE) * 2f64.powi(31)).round().as_uvec2(),
                shift: shift.as_vec2(),
                lod: entry.lod(index) as f32,
                on_the_way: is_quick.into(),
            };
        }
        record
    }
}
