//! Puts one bordered page together.

use std::sync::Arc;

use brickyard_pyramid::{Pyramid, Read, Region, Sample, Samples, SourceError, with_samples};
use glam::{I64Vec3, UVec3};

use crate::{
    Encoding, Reader, Series,
    summary::{cell_maxima, value_range},
};

/// All that decides the contents of a layer's pages, within one dataset.
#[derive(Clone, Debug, PartialEq)]
pub struct Layer {
    /// Which values.
    pub series: Series,
    /// On which levels.
    pub pyramid: Arc<Pyramid>,
    /// As which texels.
    pub encoding: Encoding,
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
}

impl Layer {
    /// Bounds on the texels of a box of pages, if the source knows them without reading.
    pub fn bounds(&self, reader: &Reader, level: u8, pages: Region) -> Option<[f32; 2]> {
        let read = self.stored_read(reader, level, pages)?;
        reader.dataset().source().bounds(&read).map(|stored| self.encoding.bounds(stored))
    }

    /// The stored values that a box of pages is made from. A preview's come from anywhere near.
    fn stored_read(&self, reader: &Reader, level: u8, pages: Region) -> Option<Read> {
        let (level, Series { time, channel, .. }) = (&self.pyramid.levels[usize::from(level)], self.series);
        let region = level.grid.stored_region(level.voxels_of(pages, self.pyramid.shape), reader.dataset().metadata());
        (!level.grid.preview).then_some(Read { level: level.grid.stored, time, channels: channel..channel + 1, region })
    }

    /// The pages that share chunks so wide that they are best loaded together, if there are such.
    pub fn sweep(&self, reader: &Reader, level: u8) -> Option<UVec3> {
        let chunk = self.pyramid.levels[usize::from(level)].grid.chunk(reader.dataset().metadata())?;
        let pages = (chunk - 1) / self.pyramid.shape.size + 1;
        (pages.max_element() > 4).then_some(pages)
    }

    /// Loads a page, and drops its texels if none is above `threshold`.
    pub(crate) async fn load(
        &self,
        reader: &Reader,
        level: u8,
        page: UVec3,
        threshold: f32,
    ) -> Result<Page, SourceError> {
        let (pages, needs_no_texels) =
            (Region { start: page, end: page + 1 }, |[low, high]: [f32; 2]| low == high || high <= threshold);
        if let Some(read) = self.stored_read(reader, level, pages)
            && let Some(stored) = reader.dataset().source().fetch_bounds(read).await?
            && needs_no_texels(self.encoding.bounds(stored))
        {
            return Ok(Page { bounds: self.encoding.bounds(stored), data: None });
        }
        let (shape, level) = (self.pyramid.shape, &self.pyramid.levels[usize::from(level)]);
        let region = level.voxels_of(pages, shape);
        let mut texels = self.encoding.encode(reader.read(level.grid, self.series, region).await?);
        let range = with_samples!(texels, values => value_range(values));
        let bounds = [range.min, range.max].map(|texel| (texel / self.encoding.texel().unit()) as f32);
        if needs_no_texels(bounds) {
            return Ok(Page { bounds, data: None });
        }
        if region.size() != shape.padded() {
            let offset = level.page_origin(page, shape) - region.start.as_i64vec3();
            texels =
                with_samples!(texels, values => repeat_edges(values, region.size(), offset, shape.padded()).into());
        }
        let cells = with_samples!(texels, values => cell_maxima(values, shape, range));
        Ok(Page { bounds, data: Some(PageData { texels, cells }) })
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
