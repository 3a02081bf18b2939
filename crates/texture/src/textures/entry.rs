//! One texture's layer of pages, and where its texels lie in them.

use std::{mem::discriminant, sync::Arc};

use brickyard_paging::Options;
use brickyard_pyramid::{LayerId, PageKey, PageShape, Pyramid, Reduction, Region, SourceError};
use brickyard_streaming::{Dataset, Encoding, Lane, Layer, Reader, Series, TexelType, Texels};
use glam::{BVec3, DVec2, UVec2, UVec3};
use rustc_hash::FxHashSet;

use crate::{
    Content, Texture, TextureError, TextureOptions, Wrap,
    directory::MAX_LEVELS,
    edits::Edited,
    require,
    sources::{Flat, rectangle},
};

#[derive(Clone)]
pub(crate) struct Entry {
    pub(crate) texture: Texture,
    pub(crate) layer: Arc<Layer>,
    pub(crate) id: LayerId,
    pub(crate) edited: Option<Arc<Edited>>,
    /// Levels and positions.
    pub(crate) pins: FxHashSet<(u8, UVec3)>,
}

impl Entry {
    /// With an equal share of the RAM budget.
    pub(crate) fn new(
        texture: Texture,
        options: &Options,
        pages: TextureOptions,
        shape: PageShape,
    ) -> Result<Self, TextureError> {
        // Half of a writable texture's share is for what is painted.
        let shares = u64::from(pages.textures) * if texture.writable { 4 } else { 1 };
        let reader = |dataset: &Dataset| {
            Reader::sharing(dataset, options.executor.clone(), options.ram, shares, options.level_cache.clone())
        };
        let mut layer = empty_layer(reader(&flattened(&texture)?)?, pages, shape)?;
        if !texture.writable {
            return Self::of_layer(texture, layer, None);
        }
        require(!matches!(texture.content, Content::Channels(_)), "only colour and data can be painted")?;
        let series = lanes(&texture, &layer)?[0].series;
        let edited = Arc::new(Edited::new(layer.reader, series, 2 * options.ram / shares));
        layer.reader = reader(&Dataset::new(texture.dataset.name(), edited.clone())?)?;
        layer.pyramid = edited.pyramid(shape).into();
        Self::of_layer(texture, layer, Some(edited))
    }

    /// Textures that are not writable, with all of the RAM budget between them.
    pub(crate) fn together(
        textures: Vec<Texture>,
        options: &Options,
        pages: TextureOptions,
        shape: PageShape,
    ) -> Result<Vec<Self>, TextureError> {
        let datasets = textures.iter().map(flattened).collect::<Result<Vec<_>, _>>()?;
        let readers = Reader::together(&datasets, options.executor.clone(), options.ram, options.level_cache.clone())?;
        let entry = |(texture, reader)| Self::of_layer(texture, empty_layer(reader, pages, shape)?, None);
        textures.into_iter().zip(readers).map(entry).collect()
    }

    fn of_layer(texture: Texture, layer: Layer, edited: Option<Arc<Edited>>) -> Result<Self, TextureError> {
        Self { texture, layer: layer.into(), id: LayerId(0), edited, pins: FxHashSet::default() }.changed(|_| {})
    }

    pub(crate) fn changed(&self, change: impl FnOnce(&mut Texture)) -> Result<Self, TextureError> {
        let (old, mut new) = (&self.texture, self.texture.clone());
        change(&mut new);
        let is_same = std::ptr::addr_eq(old.dataset.source(), new.dataset.source())
            && discriminant(&old.content) == discriminant(&new.content)
            && old.writable == new.writable
            && (old.time == new.time || !old.writable);
        require(is_same, "such a change needs a new texture")?;
        let [u, v] = new.wrap.map(|wrap| wrap == Wrap::Repeat);
        let layer =
            Layer { lanes: lanes(&new, &self.layer)?, repeats: BVec3::new(u, v, false), ..Layer::clone(&self.layer) };
        Ok(Self { texture: new, layer: layer.into(), ..self.clone() })
    }

    /// The finest level of one page that is quick to make. It is always resident, so there is never a hole.
    pub(crate) fn overview(&self) -> Option<u8> {
        let is_quick = |grid| !self.layer.reader.dataset().is_slow(grid);
        self.layer
            .pyramid
            .levels
            .iter()
            .position(|level| level.pages == UVec3::ONE && is_quick(level.grid))
            .map(|level| level as u8)
    }

    /// The level of detail at which a level is sampled alone.
    pub(crate) fn lod(&self, level: usize) -> f64 {
        self.layer.pyramid.levels[level].scale.truncate().max_element().log2()
    }

    /// The factor and then the shift that take full-resolution texels to those of a level, from its first page.
    pub(crate) fn mapping(&self, level: usize) -> [DVec2; 2] {
        let (own, repeats) = (&self.layer.pyramid.levels[level], self.layer.repeats);
        // What repeats is stretched to a whole number of texels, so that its copies meet.
        let stretched = own.extent.as_dvec3() / self.layer.pyramid.levels[0].extent.as_dvec3();
        let pairs = [(stretched, 1.0 / own.scale), (-own.first_voxel.as_dvec3(), -own.corner / own.scale)];
        pairs.map(|(repeating, plain)| glam::DVec3::select(repeats, repeating, plain).truncate())
    }

    /// The pages of a level that are sampled between two points, in full-resolution texels.
    pub(crate) fn pages_between(&self, level: usize, corners: [DVec2; 2]) -> Region {
        let ([per_texel, shift], pyramid) = (self.mapping(level), &self.layer.pyramid);
        let page = |at: DVec2| {
            ((at * per_texel + shift) / f64::from(pyramid.shape.size.x))
                .as_uvec2()
                .min(pyramid.levels[level].pages.truncate() - 1)
        };
        rectangle(page(corners[0]), page(corners[1]) + 1)
    }

    pub(crate) fn rectangle(&self, corner: [u32; 2], size: [u32; 2]) -> Result<Region, TextureError> {
        let (region, extent) = (
            rectangle(corner.into(), UVec2::from(corner).saturating_add(size.into())),
            self.layer.pyramid.levels[0].extent,
        );
        require(
            region.end.cmple(extent).all(),
            format_args!("the rectangle leaves the texture, which is {}x{}", extent.x, extent.y),
        )?;
        Ok(region)
    }

    pub(crate) fn pages_within(
        &self,
        rectangles: &[([u32; 2], [u32; 2], u32)],
        most: usize,
    ) -> Result<FxHashSet<(u8, UVec3)>, TextureError> {
        let mut pages = FxHashSet::default();
        for &(corner, size, finest) in rectangles {
            let region = self.rectangle(corner, size)?;
            let corners = [region.start.truncate().as_dvec2(), region.end.truncate().as_dvec2() - 1e-3];
            for level in (finest as usize..self.layer.pyramid.true_levels().len()).filter(|_| region.count() > 0) {
                pages.extend(
                    self.pages_between(level, corners)
                        .positions()
                        .take(most + 1)
                        .map(|position| (level as u8, position)),
                );
            }
            if pages.len() > most {
                return Err(TextureError::Budget(format!(
                    "only {most} more pages can be pinned in this GPU memory budget"
                )));
            }
        }
        Ok(pages)
    }

    /// The pages of a writable texture's level that hold any of these texels, in their borders too.
    pub(crate) fn pages_storing(&self, level: usize, texels: Region) -> impl Iterator<Item = PageKey> + use<> {
        let (own, shape) = (&self.layer.pyramid.levels[level], self.layer.pyramid.shape);
        let [xs, ys] = [0, 1].map(|axis| {
            let (start, end, border) = (texels.start[axis], texels.end[axis], shape.border[axis]);
            let between =
                |start: u32, end: u32| start / shape.size[axis]..end.div_ceil(shape.size[axis]).min(own.pages[axis]);
            let mut pages: Vec<_> = between(start.saturating_sub(border), end + border).collect();
            // A page may see a whole page's worth of the next copy.
            if self.layer.repeats.test(axis) && (start < shape.size[axis] + border || end + border > own.extent[axis]) {
                pages.extend(between(own.extent[axis].saturating_sub(border), own.extent[axis]).chain([0]));
                pages.sort_unstable();
                pages.dedup();
            }
            pages
        });
        let (layer, level) = (self.id, level as u8);
        ys.into_iter().flat_map(move |y| {
            xs.clone().into_iter().map(move |x| PageKey { layer, level, position: UVec3::new(x, y, 0) })
        })
    }
}

fn flattened(texture: &Texture) -> Result<Dataset, TextureError> {
    Ok(Dataset::new(texture.dataset.name(), Arc::new(Flat::new(&texture.dataset, &texture.content)?))?)
}

/// It has no lanes yet.
fn empty_layer(reader: Reader, pages: TextureOptions, shape: PageShape) -> Result<Layer, TextureError> {
    let (flat, format) = (reader.dataset(), pages.storage.format());
    let ladder = Pyramid::new(flat.metadata(), shape, 0).map(|pyramid| pyramid.with_tail(flat.metadata()));
    let ladder = ladder.filter(|ladder| ladder.levels.len() + 2 <= MAX_LEVELS);
    let mut pyramid = ladder.ok_or_else(|| SourceError::new(flat.name(), "it has too many levels"))?;
    if pyramid.levels.last().is_some_and(|top| flat.is_slow(top.grid)) {
        pyramid = pyramid.with_previews(flat.metadata());
    }
    Ok(Layer { reader, pyramid: pyramid.into(), format, lanes: Vec::new(), dilated: false, repeats: BVec3::FALSE })
}

/// Those of `layer` keep their encodings while these still resolve the windows.
fn lanes(texture: &Texture, layer: &Layer) -> Result<Vec<Lane>, TextureError> {
    let (metadata, format) = (texture.dataset.metadata(), layer.format);
    require(
        texture.time < metadata.times,
        format_args!("there is no time point {}: the last is {}", texture.time, metadata.times - 1),
    )?;
    let Content::Channels(channels) = &texture.content else {
        let srgb = texture.content == Content::Color;
        let suits = (format.part, format.lanes) == (TexelType::Unorm8, 4) && (srgb || !format.compressed);
        require(suits, "this cache's storage does not suit the texture's content")?;
        let reduction = if srgb { Reduction::PackedSrgb } else { Reduction::PackedMean };
        return Ok(vec![Lane {
            series: Series { time: texture.time, channel: 0, reduction },
            texels: Texels::Packed { srgb },
        }]);
    };
    let suits =
        (1..=format.lanes as usize).contains(&channels.len()) && TexelType::of(metadata.sample_type) <= format.part;
    require(suits && !format.compressed, "this cache's storage does not suit the texture's channels")?;
    let lane = |&(channel, window): &(u32, [f64; 2])| {
        require(
            (channel as usize) < metadata.channels.len(),
            format_args!("there is no channel {channel}: the last is {}", metadata.channels.len() - 1),
        )?;
        require((window[1] - window[0]).is_normal(), format_args!("the window {window:?} has no width"))?;
        let earlier = layer.lanes.iter().find_map(|lane| lane.encoding_for(metadata, channel, window));
        let texels = Texels::Values(earlier.unwrap_or_else(|| Encoding::new(metadata, window, format.part)));
        Ok(Lane { series: Series { time: texture.time, channel, reduction: Reduction::Mean }, texels })
    };
    channels.iter().map(lane).collect()
}
