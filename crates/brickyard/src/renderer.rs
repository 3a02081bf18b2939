//! The renderer that most programs use.

use std::sync::Arc;

use brickyard_streaming::Reader;
use brickyard_volume::VolumeRenderer;

use crate::{
    CacheStatus, Dataset, Error, Executor, Gpu, LevelCache, Picture, Scene, View,
    auto::{self, Look},
};

/// What a renderer may use.
#[derive(Clone)]
#[non_exhaustive]
pub struct Options {
    /// A hard ceiling on the bytes of pages, tables and skip data on the GPU. Frame targets are counted apart.
    pub gpu_memory: u64,
    /// A hard ceiling on the bytes of decoded data in RAM.
    pub ram: u64,
    /// Where reading and decoding run.
    pub executor: Arc<dyn Executor>,
    /// Where levels that were slow to derive are kept for later runs. By default, nowhere.
    pub level_cache: Option<Arc<dyn LevelCache>>,
}

impl Options {
    /// Budgets in bytes, and the host's executor.
    pub fn new(gpu_memory: u64, ram: u64, executor: Arc<dyn Executor>) -> Self {
        Self { gpu_memory, ram, executor, level_cache: None }
    }
}

/// Draws one dataset, and keeps its caches from picture to picture.
pub struct Renderer {
    reader: Reader,
    volume: VolumeRenderer,
}

impl Renderer {
    /// Nothing is read, and little is allocated, until something is drawn.
    ///
    /// # Errors
    /// If the RAM budget is too small for this data's chunks.
    pub fn new(gpu: &Gpu, dataset: &Dataset, options: &Options) -> Result<Self, Error> {
        let reader = Reader::new(dataset, options.executor.clone(), options.ram, options.level_cache.clone())?;
        Ok(Self { volume: VolumeRenderer::new(gpu, reader.clone(), options.gpu_memory), reader })
    }

    /// Makes the choices that a scene leaves open, for a picture of `[width, height]`. Framing and contrast are
    /// measured from the data, so keep the view and change its fields to animate it.
    ///
    /// # Errors
    /// If the scene does not fit the data, or the data cannot be read.
    pub fn view(&self, scene: &Scene, size: [u32; 2]) -> impl Future<Output = Result<View, Error>> + use<> {
        let (reader, scene) = (self.reader.clone(), scene.clone());
        async move { auto::resolve(&reader, &scene, size.into(), Look::Thorough).await }
    }

    /// A view to [draw](Self::draw) while [`Self::view`] is still measuring. It needs only the coarsest page.
    ///
    /// # Errors
    /// As for [`Self::view`].
    pub async fn first_view(&self, scene: &Scene, size: [u32; 2]) -> Result<View, Error> {
        auto::resolve(&self.reader, scene, size.into(), Look::Glance).await
    }

    /// The final picture, which is the same at any budget. `progress` is told the fraction done.
    ///
    /// # Errors
    /// If the view is invalid, the data cannot be read, or a budget or the device falls short.
    pub async fn render(&mut self, view: &View, progress: impl FnMut(f64)) -> Result<Picture, Error> {
        Ok(self.volume.render(view, progress).await?)
    }

    /// Encodes an interactive frame into a [`TARGET_FORMAT`](crate::TARGET_FORMAT) storage texture, from the pages
    /// that are there. It never waits. Submit the encoder before the next call, and keep drawing until the status
    /// is [settled](CacheStatus::settled).
    ///
    /// # Errors
    /// As for [`Self::render`].
    pub fn draw(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        view: &View,
        target: &wgpu::TextureView,
    ) -> Result<CacheStatus, Error> {
        Ok(self.volume.draw(encoder, view, target)?)
    }

    #[doc(hidden)]
    pub fn march_as_on_a_gpu(&mut self) {
        self.volume.march_as_on_a_gpu();
    }

    /// How far loading has got, and how much memory is held.
    pub fn status(&self) -> CacheStatus {
        self.volume.status()
    }
}
