//! Puts one bordered page together.

use std::sync::Arc;

use brickyard_pyramid::{Pyramid, Read, Region, Sample, Samples, SourceError, ValueRange, with_samples};
use glam::{I64Vec3, UVec3};

use crate::{
    Encoding, Reader, Series, TexelType, labels,
    summary::{cell_maxima, value_range},
};

/// All that decides the contents of a layer's pages.
#[derive(Clone, Debug, PartialEq)]
pub struct Layer {
    /// From which data.
    pub reader: Reader,
    /// Which values.
    pub series: Series,
    /// On which levels.
    pub pyramid: Arc<Pyramid>,
    /// As which texels.
    pub texels: Texels,
}

/// What a layer's texels mean.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Texels {
    /// Values, which may be filtered.
    Values(Encoding),
    /// Indices into each page's [palette](PageData::palette). A page must have fewer than 2¹⁶ voxels.
    Labels(TexelType),
}

/// A loaded page.
#[derive(Debug)]
pub struct Page {
    /// The lowest and highest value that the shader can read from it.
    pub bounds: [f32; 2],
    /// `None` if it is constant or transparent.
    pub data: Option<PageData>,
}

/// What a resident page puts on the GPU.
#[derive(Debug)]
pub struct PageData {
    /// Border included, x fastest.
    pub texels: Samples,
    /// The maximum near each [cell](crate::CELL), as 0 to 255 across the page's bounds.
    pub cells: Vec<u8>,
    /// The ids of its labels, with the background first. Empty for values.
    pub palette: Vec<u64>,
}

impl Layer {
    /// Bounds on the texels of a box of pages, if the source knows them without reading.
    pub fn bounds(&self, level: u8, pages: Region) -> Option<[f32; 2]> {
        self.texel_bounds(self.reader.dataset().source().bounds(&self.stored_read(level, pages)?)?)
    }

    fn texel_bounds(&self, stored: ValueRange) -> Option<[f32; 2]> {
        let is_zero = |value| self.reader.dataset().metadata().rescale.apply(value) == 0.0;
        match self.texels {
            Texels::Values(encoding) => Some(encoding.bounds(stored)),
            Texels::Labels(_) => (is_zero(stored.min) && is_zero(stored.max)).then_some([0.0; 2]),
        }
    }

    /// The stored values that a box of pages is made from. A preview's come from anywhere near.
    fn stored_read(&self, level: u8, pages: Region) -> Option<Read> {
        let (level, metadata) = (&self.pyramid.levels[usize::from(level)], self.reader.dataset().metadata());
        let Series { time, channel, .. } = self.series;
        let region = level.grid.stored_region(level.voxels_of(pages, self.pyramid.shape), metadata);
        let read = Read {
            level: self.series.stored_level(metadata, level.grid),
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
    pub(crate) async fn load(&self, level: u8, page: UVec3, threshold: f32) -> Result<Page, SourceError> {
        let (dataset, pages) = (self.reader.dataset(), Region { start: page, end: page + 1 });
        let needs_no_texels = |&[low, high]: &[f32; 2]| low == high || high <= threshold;
        if let Some(read) = self.stored_read(level, pages)
            && let Some(stored) = dataset.source().fetch_bounds(read).await?
            && let Some(bounds) = self.texel_bounds(stored).filter(needs_no_texels)
        {
            return Ok(Page { bounds, data: None });
        }
        let (shape, level) = (self.pyramid.shape, &self.pyramid.levels[usize::from(level)]);
        let region = level.voxels_of(pages, shape);
        let samples = self.reader.read(level.grid, self.series, region).await?;
        let (mut texels, palette, range, texel) = match self.texels {
            Texels::Values(encoding) => {
                let texels = encoding.encode(samples);
                let range = with_samples!(texels, values => value_range(values));
                (texels, Vec::new(), range, encoding.texel())
            }
            Texels::Labels(texel) => {
                let packed = with_samples!(samples, values => labels::pack(values, dataset.metadata().rescale, texel));
                let fraction =
                    |value| SourceError::new(dataset.name(), format!("labels must be whole numbers, not {value}"));
                let (indices, palette) = packed.map_err(fraction)?;
                // From 0, since even a page of one label needs its palette.
                let range = ValueRange { min: 0.0, max: palette.len() as f64 - 1.0 };
                (indices, palette, range, texel)
            }
        };
        let bounds = [range.min, range.max].map(|value| (value / texel.unit()) as f32);
        if needs_no_texels(&bounds) {
            return Ok(Page { bounds, data: None });
        }
        if region.size() != shape.padded() {
            let offset = level.page_origin(page, shape) - region.start.as_i64vec3();
            texels =
                with_samples!(texels, values => repeat_edges(values, region.size(), offset, shape.padded()).into());
        }
        let cells = with_samples!(texels, values => cell_maxima(values, shape, range));
        Ok(Page { bounds, data: Some(PageData { texels, cells, palette }) })
    }
}

/// A box of `padded` voxels that starts at `offset` in a smaller one, whose faces are repeated outward.
fn repeat_edges<T: Sample>(values: &[T], size: UVec3, offset: I64Vec3, padded: UVec3) -> Vec<T> {
    let [xs, ys, zs] = [0, 1, 2].map(|axis| {
        let nearest = |at: u32| (offset[axis] + i64::from(at)).clamp(0, i64::from(size[axis]) - 1) as usize;
        (0..padded[axis]).map(nearest).collect::<Vec<_>>()
    });
    let mut page = Vec::with_capacity(xs.len() * ys.len() * zs.len());
    for z in zs {
        for y in &ys {
            let row = &values[(z * size.y as usize + y) * size.x as usize..];
            page.extend(xs.iter().map(|&x| row[x]));
        }
    }
    page
}
