//! Puts one bordered page together.

use std::sync::Arc;

use brickyard_pyramid::{Bounds, Level, Pyramid, Read, Region, Samples, SourceError, ValueRange, with_samples};
use glam::{DVec3, UVec3, Vec4};

use crate::{
    Encoding, Reader, Series, TexelFormat, labels,
    lanes::{dilate, interleave, repeat_edges},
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
}

/// One part of a layer's texels.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Lane {
    /// Which values.
    pub series: Series,
    /// What they become.
    pub texels: Texels,
}

/// What a lane's texels mean.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Texels {
    /// Values, which may be filtered.
    Values(Encoding),
    /// Indices into each page's [palette](PageData::palette). A page must have fewer than 2¹⁶ voxels.
    Labels,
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
    /// Each lane's maximum near each [cell](crate::CELL), as 0 to 255 across its bounds.
    pub cells: Vec<u8>,
    /// The ids of its labels, with the background first. Empty for values.
    pub palette: Vec<u64>,
}

/// One lane of the voxels of a page that lie inside its level.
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
        Bounds::of_lanes(self.lanes.iter().map(|lane| self.texel_bounds(lane, stored(lane))))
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
        let region = level.grid.stored_region(level.voxels_of(pages, self.pyramid.shape), metadata);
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

    /// Loads a page, and drops its texels if none is above `threshold`.
    pub(crate) async fn load(&self, level: u8, page: UVec3, threshold: Vec4) -> Result<Page, SourceError> {
        let (source, pages) = (self.reader.dataset().source(), Region { start: page, end: page + 1 });
        let without_texels = |bounds: Bounds| {
            (bounds.is_constant() || !bounds.exceeds(threshold)).then_some(Page { bounds, data: None })
        };
        let mut stated = Vec::new();
        for lane in &self.lanes {
            let read = self.stored_read(lane, level, pages);
            let stored = if let Some(read) = read { source.fetch_bounds(read).await? } else { None };
            stated.push(self.texel_bounds(lane, stored));
        }
        if let Some(page) = without_texels(Bounds::of_lanes(stated)) {
            return Ok(page);
        }

        let (level, mut planes) = (&self.pyramid.levels[usize::from(level)], Vec::new());
        for lane in &self.lanes {
            planes.push(self.read(lane, level, level.voxels_of(pages, self.pyramid.shape)).await?);
        }
        let read_as =
            |plane: &Plane| [plane.range.min, plane.range.max].map(|value| (value / self.format.part.unit()) as f32);
        let bounds = Bounds::of_lanes(planes.iter().map(read_as));
        Ok(without_texels(bounds).unwrap_or_else(|| Page { bounds, data: Some(self.assemble(planes, level, page)) }))
    }

    async fn read(&self, lane: &Lane, level: &Level, region: Region) -> Result<Plane, SourceError> {
        let (dataset, samples) = (self.reader.dataset(), self.reader.read(level.grid, lane.series, region).await?);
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

    fn assemble(&self, mut planes: Vec<Plane>, level: &Level, page: UVec3) -> PageData {
        let (shape, palette) = (self.pyramid.shape, std::mem::take(&mut planes[0].palette));
        let region = level.voxels_of(Region { start: page, end: page + 1 }, shape);
        let offset = level.page_origin(page, shape) - region.start.as_i64vec3();
        let coarse = level.scale.cmpgt(DVec3::splat(1.1));
        let finish = |Plane { mut texels, range, .. }| {
            if region.size() != shape.padded() {
                texels =
                    with_samples!(texels, values => repeat_edges(values, region.size(), offset, shape.padded()).into());
            }
            let cells = Samples::from(with_samples!(texels, values => cell_maxima(values, shape, range)));
            if self.dilated && coarse.any() {
                texels = with_samples!(texels, values => dilate(values, shape.padded(), coarse).into());
            }
            (texels, cells)
        };
        let (texels, cells) = planes.into_iter().map(finish).unzip();
        let cells = interleave(cells, self.format.lanes).as_bytes().to_vec();
        PageData { texels: interleave(texels, self.format.lanes), cells, palette }
    }
}
