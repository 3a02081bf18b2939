//! Puts an exact picture together from its tiles.

use brickyard_pyramid::Region;
use glam::UVec2;

use crate::{Gpu, PagingError, Picture};

/// The pixels and depths of a region of a picture, as far as they have been read back.
pub struct Mosaic {
    region: Region,
    rgba: Vec<u8>,
    depths: Vec<f32>,
}

impl Mosaic {
    /// With no tile read yet.
    pub fn new(region: Region, with_depth: bool) -> Self {
        let count = region.count() as usize;
        Self { region, rgba: vec![0; 4 * count], depths: vec![0.0; if with_depth { count } else { 0 }] }
    }

    /// The tiles that cover it, row by row. Those at its edges are cut off there.
    pub fn tiles(&self, size: UVec2) -> impl Iterator<Item = Region> + use<> {
        let (region, size) = (self.region, size.extend(1));
        let starts = Region::whole(region.size()).tiles(size).positions().map(move |index| region.start + index * size);
        starts.map(move |start| Region { start, end: (start + size).min(region.end) })
    }

    /// Reads a tile from the top left of the textures that it was drawn into.
    ///
    /// # Errors
    /// If the device fails.
    pub async fn read(
        &mut self,
        gpu: &Gpu,
        tile: Region,
        color: &wgpu::Texture,
        depth: Option<&wgpu::Texture>,
    ) -> Result<(), PagingError> {
        let depths = depth.map(|depth| (depth, bytemuck::cast_slice_mut(&mut self.depths)));
        for (texture, plane) in std::iter::once((color, &mut self.rgba[..])).chain(depths) {
            let read = Picture::read(gpu, texture, tile.size().truncate()).await?;
            Region::copy_overlap(tile, read.rgba.as_chunks::<4>().0, self.region, plane.as_chunks_mut().0);
        }
        Ok(())
    }

    /// The picture, and any depths.
    pub fn finish(self) -> (Picture, Vec<f32>) {
        (Picture { size: self.region.size().truncate(), rgba: self.rgba }, self.depths)
    }
}
