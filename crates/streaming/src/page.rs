//! Puts one bordered page together.

use std::sync::Arc;

use brickyard_pyramid::{
    Bounds, Level, Metadata, Pyramid, Read, Region, Samples, SourceError, ValueRange, with_samples,
};
use glam::{BVec3, DVec3, I64Vec3, UVec3, Vec4};

use crate::{
    Encoding, Reader, Series, TexelFormat, labels,
    lanes::{dilate, interleave, repeat_edges},
    packed,
    summary::{cell_maxima, value_range},
};

/// All that decides the contents of a layer's pages.
#[derive(Clone, Debug, PartialEq)]
pub struct Layer {
    /// From which data.
    pub reader: Reader,
    /// On which levels.
    pub pyramid: Arc<Pyramid>,
    /// As which texels.
    pub format: TexelFormat,
    /// At least one, and no more than the format has.
    pub lanes: Vec<Lane>,
    /// Whether a texel is the higher of its voxel and the next, along each axis on which its level is coarse.
    /// Read without filtering, such texels cover a whole pixel, so no ray slips past what is thin.
    pub dilated: bool,
    /// The axes along which the border beyond an edge comes from the opposite edge, rather than from that edge itself.
    pub repeats: BVec3,
}

/// One part of a layer's texels.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Lane {
    /// Which values.
    pub series: Series,
    /// What they become.
    pub texels: Texels,
}

impl Lane {
    /// Its encoding, if it holds this channel and still resolves the window. Keeping that keeps the pages.
    pub fn encoding_for(&self, metadata: &Metadata, channel: u32, window: [f64; 2]) -> Option<Encoding> {
        let Texels::Values(encoding) = self.texels else { return None };
        (self.series.channel == channel && encoding.resolves(metadata, window)).then_some(encoding)
    }
}

/// What a lane's texels mean.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Texels {
    /// Values, which may be filtered.
    Values(Encoding),
    /// Indices into each page's [palette](PageData::palette). A page must have fewer than 2¹⁶ voxels.
    Labels,
    /// All four lanes, from the bytes of a `u32`. It is a layer's only lane, and the layer has no cells.
    Packed {
        /// Whether the shader reads the first three as sRGB.
        srgb: bool,
    },
}

/// A loaded page.
#[derive(Debug)]
pub struct Page {
    /// On what the shader can read from it.
    pub bounds: Bounds,
    /// `None` if it is constant or transparent.
    pub data: Option<PageData>,
}

/// What a resident page puts on the GPU.
#[derive(Debug)]
pub struct PageData {
    /// Border included, x fastest, lanes side by side.
    pub texels: Samples,
    /// Each lane's maximum near each [cell](crate::CELL), as floats like its bounds, lanes side by side.
    pub cells: Samples,
    /// The ids of its labels, with the background first. Empty for values.
    pub palette: Vec<u64>,
}

/// One lane of a page.
struct Plane {
    texels: Samples,
    range: ValueRange,
    palette: Vec<u64>,
}

impl Layer {
    /// Bounds on the texels of a box of pages, as far as the source knows them without reading.
    pub fn bounds(&self, level: u8, pages: Region) -> Bounds {
        let source = self.reader.dataset().source();
        let stored = |lane| source.bounds(&self.stored_read(lane, level, pages)?);
        self.stated_bounds(self.lanes.iter().map(stored))
    }

    /// From bounds on each lane's stored values.
    fn stated_bounds(&self, mut stored: impl Iterator<Item = Option<ValueRange>>) -> Bounds {
        let Texels::Packed { srgb } = self.lanes[0].texels else {
            return Bounds::of_lanes(
                self.lanes.iter().zip(stored).map(|(lane, stored)| self.texel_bounds(lane, stored)),
            );
        };
        let constant = stored.next().flatten().filter(|range| range.min == range.max);
        constant.map_or(Bounds::UNKNOWN, |range| packed::bounds(&(range.min as u32).to_ne_bytes(), srgb))
    }

    fn texel_bounds(&self, lane: &Lane, stored: Option<ValueRange>) -> [f32; 2] {
        let is_zero = |value| self.reader.dataset().metadata().rescale.apply(value) == 0.0;
        match (lane.texels, stored) {
            (Texels::Values(encoding), Some(stored)) => encoding.bounds(stored),
            (Texels::Labels, Some(stored)) if is_zero(stored.min) && is_zero(stored.max) => [0.0; 2],
            _ => [f32::MIN, f32::MAX],
        }
    }

    /// The stored values that a box of pages is made from. A preview's come from anywhere near.
    fn stored_read(&self, lane: &Lane, level: u8, pages: Region) -> Option<Read> {
        let (level, metadata) = (&self.pyramid.levels[usize::from(level)], self.reader.dataset().metadata());
        let Series { time, channel, .. } = lane.series;
        let Region { start, end } = level.voxels_of(pages, self.pyramid.shape);
        let wraps = self.repeats & (start.cmpeq(UVec3::ZERO) | end.cmpeq(level.extent));
        let voxels =
            Region { start: UVec3::select(wraps, UVec3::ZERO, start), end: UVec3::select(wraps, level.extent, end) };
        let region = level.grid.stored_region(voxels, metadata);
        let read = Read {
            level: lane.series.stored_level(metadata, level.grid),
            time,
            channels: channel..channel + 1,
            region,
        };
        (!level.grid.preview).then_some(read)
    }

    /// The pages that share chunks so wide that they are best loaded together, if there are such.
    pub fn sweep(&self, level: u8) -> Option<UVec3> {
        let chunk = self.pyramid.levels[usize::from(level)].grid.chunk(self.reader.dataset().metadata())?;
        let pages = (chunk - 1) / self.pyramid.shape.size + 1;
        (pages.max_element() > 4).then_some(pages)
    }

    /// Loads a page, and drops its texels if none is above `threshold`. A [`Loader`](crate::Loader) keeps to the RAM budget.
    ///
    /// # Errors
    /// If the source fails.
    pub async fn load(&self, level: u8, page: UVec3, threshold: Vec4) -> Result<Page, SourceError> {
        let (source, pages) = (self.reader.dataset().source(), Region { start: page, end: page + 1 });
        let without_texels = |bounds: Bounds| {
            (bounds.is_constant() || !bounds.exceeds(threshold)).then_some(Page { bounds, data: None })
        };
        let mut stated = Vec::new();
        for lane in &self.lanes {
            let read = self.stored_read(lane, level, pages);
            stated.push(if let Some(read) = read { source.fetch_bounds(read).await? } else { None });
        }
        if let Some(page) = without_texels(self.stated_bounds(stated.into_iter())) {
            return Ok(page);
        }

        let (level, mut planes) = (&self.pyramid.levels[usize::from(level)], Vec::new());
        for lane in &self.lanes {
            let mut samples = self.read(lane, level, page).await?;
            if let Texels::Packed { srgb } = lane.texels {
                let bounds = packed::bounds(samples.as_bytes(), srgb);
                if self.format.compressed && !bounds.is_constant() {
                    samples = packed::compress(samples.as_bytes(), self.pyramid.shape.padded(), bounds);
                }
                let data = Some(PageData { texels: samples, cells: Samples::F32(Vec::new()), palette: Vec::new() });
                return Ok(without_texels(bounds).unwrap_or(Page { bounds, data }));
            }
            planes.push(self.encode(lane, samples)?);
        }
        let read_as =
            |plane: &Plane| [plane.range.min, plane.range.max].map(|value| (value / self.format.part.unit()) as f32);
        let bounds = Bounds::of_lanes(planes.iter().map(read_as));
        Ok(without_texels(bounds).unwrap_or_else(|| Page { bounds, data: Some(self.assemble(planes, level)) }))
    }

    /// A page's stored values, border included.
    async fn read(&self, lane: &Lane, level: &Level, page: UVec3) -> Result<Samples, SourceError> {
        let (shape, padded) = (self.pyramid.shape, self.pyramid.shape.padded());
        let (region, origin) =
            (level.voxels_of(Region { start: page, end: page + 1 }, shape), level.page_origin(page, shape));
        let inside = self.reader.read(level.grid, lane.series, region).await?;
        if region.size() == padded {
            return Ok(inside);
        }
        let offset = origin - region.start.as_i64vec3();
        let mut samples: Samples =
            with_samples!(inside, values => repeat_edges(values, region.size(), offset, padded).into());
        let (reach, extent) = (UVec3::from(self.repeats), level.extent.as_i64vec3());
        for copy in Region::whole(2 * reach + 1).positions().filter(|&copy| copy != reach) {
            // The page, as a neighbouring copy of the level sees it.
            let origin = origin - (copy.as_i64vec3() - reach.as_i64vec3()) * extent;
            let [start, end] =
                [origin, origin + padded.as_i64vec3()].map(|at| at.clamp(I64Vec3::ZERO, extent).as_uvec3());
            if (Region { start, end }).count() > 0 {
                let piece = self.reader.read(level.grid, lane.series, Region { start, end }).await?;
                let [start, end] = [start, end].map(|at| (at.as_i64vec3() - origin).as_uvec3());
                crate::reader::paste(Region { start, end }, &piece, 0, Region::whole(padded), &mut samples);
            }
        }
        Ok(samples)
    }

    fn encode(&self, lane: &Lane, samples: Samples) -> Result<Plane, SourceError> {
        let dataset = self.reader.dataset();
        if let Texels::Values(encoding) = lane.texels {
            let texels = encoding.encode(samples);
            return Ok(Plane {
                range: with_samples!(texels, values => value_range(values)),
                texels,
                palette: Vec::new(),
            });
        }
        let packed =
            with_samples!(samples, values => labels::pack(values, dataset.metadata().rescale, self.format.part));
        let fraction = |value| SourceError::new(dataset.name(), format!("labels must be whole numbers, not {value}"));
        let (texels, palette) = packed.map_err(fraction)?;
        // From 0, since even a page of one label needs its palette.
        Ok(Plane { texels, range: ValueRange { min: 0.0, max: palette.len() as f64 - 1.0 }, palette })
    }

    fn assemble(&self, mut planes: Vec<Plane>, level: &Level) -> PageData {
        let (shape, palette) = (self.pyramid.shape, std::mem::take(&mut planes[0].palette));
        let coarse = level.scale.cmpgt(DVec3::splat(1.1));
        let finish = |Plane { mut texels, .. }| {
            let has_cells = !shape.is_flat();
            let cells = Samples::from(if has_cells {
                with_samples!(texels, values => cell_maxima(values, shape, self.format.part.unit()))
            } else {
                Vec::new()
            });
            if self.dilated && coarse.any() {
                texels = with_samples!(texels, values => dilate(values, shape.padded(), coarse).into());
            }
            (texels, cells)
        };
        let (texels, cells) = planes.into_iter().map(finish).unzip();
        PageData { texels: interleave(texels, self.format.lanes), cells: interleave(cells, self.format.lanes), palette }
    }
}
