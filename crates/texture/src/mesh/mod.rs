//! Pictures of textured meshes.

mod instances;
mod raster;

use std::sync::Arc;

use brickyard_paging::{CacheStatus, Camera, Gpu, Options, PageCache, Picture, check_picture};
use brickyard_pyramid::{Source, mesh::Mesh};
use brickyard_streaming::Dataset;
use glam::{DVec3, UVec2};

use self::raster::Raster;
use crate::{Filter, Texture, TextureError, TextureId, TextureOptions, Textures, exact::Shot, require};

/// A picture of a mesh, with no choice left open.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct MeshView {
    /// In pixels.
    pub size: UVec2,
    /// Where it is seen from.
    pub camera: Camera,
    /// Whether lamps that move with the camera light it.
    pub lit: bool,
    /// How texels are blended.
    pub filter: Filter,
    /// Display red, green and blue, and alpha.
    pub background: [f32; 4],
}

impl MeshView {
    /// Lit, over black.
    pub fn new(size: UVec2, camera: Camera) -> Self {
        Self { size, camera, lit: true, filter: Filter::default(), background: [0.0, 0.0, 0.0, 1.0] }
    }
}

/// Draws one mesh. Its triangles are all on the GPU, beside the budget, and its textures are paged.
pub struct MeshRenderer {
    textures: Textures,
    raster: Raster,
    last: Option<MeshView>,
}

impl MeshRenderer {
    /// `name` is what errors call it. Of `pages`, `textures` does not count.
    ///
    /// # Errors
    /// If the mesh is not valid, or a budget or the device falls short.
    pub fn new(
        gpu: &Gpu,
        name: &str,
        mesh: &Mesh,
        options: &Options,
        pages: TextureOptions,
    ) -> Result<Self, TextureError> {
        let is_valid = |part: &brickyard_pyramid::mesh::Part| {
            mesh.indices.get(part.indices.start as usize..part.indices.end as usize).is_some()
                && part.material.texture.is_none_or(|texture| texture < mesh.textures.len())
        };
        let has_vertices = mesh.indices.iter().all(|&index| (index as usize) < mesh.vertices.len());
        require(
            mesh.triangles() > 0 && has_vertices && mesh.parts.iter().all(is_valid),
            "the mesh is empty, or names what it does not have",
        )?;
        let texture = |(source, wrap): &(Arc<dyn Source>, _)| {
            Dataset::new(name, source.clone()).map(|dataset| Texture { wrap: *wrap, ..Texture::new(dataset) })
        };
        let textures =
            Textures::of_all(gpu, options, pages, mesh.textures.iter().map(texture).collect::<Result<_, _>>()?)?;
        Ok(Self { raster: Raster::new(&textures, mesh)?, textures, last: None })
    }

    /// The corners of each part's box.
    #[doc(hidden)]
    pub fn corners(&self) -> impl Iterator<Item = DVec3> {
        self.raster.parts.iter().flat_map(|part| part.corners)
    }

    /// As [`ImageRenderer::draw`](crate::ImageRenderer::draw).
    ///
    /// # Errors
    /// If the view is invalid, a page cannot be read, or a budget or the device falls short.
    pub fn draw(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        view: &MeshView,
        target: &wgpu::TextureView,
    ) -> Result<CacheStatus, TextureError> {
        self.prepare(view)?;
        self.raster.encode(encoder, view, &self.textures.frame(view.size, target)?)?;
        Ok(self.textures.end_frame(encoder))
    }

    /// The picture with every page that it needs, which is the same at any budget. `with_depth`, it also gives the
    /// distance along each ray to the first surface, or infinity.
    ///
    /// # Errors
    /// As for [`Self::draw`].
    pub async fn render(
        &mut self,
        view: &MeshView,
        with_depth: bool,
        progress: impl FnMut(f64),
    ) -> Result<(Picture, Vec<f32>), TextureError> {
        self.prepare(view)?;
        let draw = |encoder: &mut _, shot: &Shot<'_>| self.raster.encode(encoder, view, shot);
        let (picture, mut distances) = self.textures.render((view.size, with_depth), progress, draw).await?;
        distances.iter_mut().filter(|distance| **distance == 0.0).for_each(|miss| *miss = f32::INFINITY);
        Ok((picture, distances))
    }

    /// How far loading has got, and how much memory is held.
    pub fn status(&self) -> CacheStatus {
        self.textures.status()
    }

    /// Its cache.
    #[doc(hidden)]
    pub fn cache(&mut self) -> &mut PageCache {
        &mut self.textures.cache
    }

    fn prepare(&mut self, view: &MeshView) -> Result<(), TextureError> {
        check_picture(view.size, view.background).and(view.camera.validate()).map_err(TextureError::Invalid)?;
        let last = self.last.replace(view.clone());
        if last.as_ref().map_or(Filter::default(), |last| last.filter) != view.filter {
            let count = self.textures.layers().count() as u32;
            (0..count)
                .try_for_each(|id| self.textures.update(TextureId(id), |texture| texture.filter = view.filter))?;
        }
        if last.as_ref() != Some(view) {
            self.textures.view_changed();
        }
        Ok(())
    }
}
