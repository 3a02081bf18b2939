//! The renderer that most programs use.

use std::time::Duration;

use brickyard_volume::VolumeRenderer;

use crate::{
    CacheStatus, Dataset, Error, Gpu, Options, Pick, Picture, Refinement, Refiner, Scene, Survey, Target, View,
    auto::{self, Look},
    source::Metadata,
};

/// Draws some datasets, and keeps its caches from picture to picture.
pub struct Renderer {
    pub(crate) survey: Survey,
    pub(crate) volume: VolumeRenderer,
}

impl Renderer {
    /// Nothing is read, and little is allocated, until something is drawn.
    ///
    /// # Errors
    /// If the RAM budget is too small for this data's chunks.
    pub fn new(gpu: &Gpu, dataset: &Dataset, options: &Options) -> Result<Self, Error> {
        Self::with_datasets(gpu, std::slice::from_ref(dataset), options)
    }

    /// For a [`Scene`] with further volumes or labels. They share both budgets.
    ///
    /// # Errors
    /// As for [`Self::new`].
    pub fn with_datasets(gpu: &Gpu, datasets: &[Dataset], options: &Options) -> Result<Self, Error> {
        let survey = Survey::new(datasets, options)?;
        let mut volume = VolumeRenderer::new(gpu, survey.readers.clone(), options.gpu_memory);
        volume.reserves = options.reserves;
        Ok(Self { volume, survey })
    }

    /// Goes on with this device and budget, as after [`Error::DeviceLost`] or [`Error::OutOfGpuMemory`]. What it
    /// holds in RAM stays. A [`Refiner`] has to be made anew.
    pub fn move_to(&mut self, gpu: &Gpu, gpu_memory: u64) {
        let reserves = self.volume.reserves;
        self.volume = VolumeRenderer::new(gpu, self.survey.readers.clone(), gpu_memory);
        self.volume.reserves = reserves;
    }

    /// That of each of its datasets.
    pub fn metadata(&self) -> Vec<&Metadata> {
        self.survey.metadata()
    }

    /// The number of time points that a view can be at.
    pub fn time_points(&self, view: &View) -> u32 {
        view.time_points(&self.metadata())
    }

    /// Makes the choices that a scene leaves open, for a picture of `[width, height]`. Framing and contrast are
    /// measured from the data, so keep the view and change its fields to animate it.
    ///
    /// # Errors
    /// If the scene does not fit the data, or the data cannot be read.
    pub fn view(&self, scene: &Scene, size: [u32; 2]) -> impl Future<Output = Result<View, Error>> + use<> {
        let (Survey { readers, memory }, scene) = (self.survey.clone(), scene.clone());
        async move { auto::resolve(&readers, &memory, &scene, size.into(), Look::Thorough).await }
    }

    /// A view to [draw](Self::draw) while [`Self::view`] is still measuring. It needs only the coarsest page.
    ///
    /// # Errors
    /// As for [`Self::view`].
    pub async fn first_view(&mut self, scene: &Scene, size: [u32; 2]) -> Result<View, Error> {
        let (unmeasured, _) = auto::unmeasured(&self.metadata(), scene, size.into())?;
        let (readers, volume) = (&self.survey.readers, &mut self.volume);
        // The reads start first, and the shaders compile while they are on their way.
        let (glance, floor) = (
            auto::resolve(readers, &self.survey.memory, scene, size.into(), Look::Glance),
            auto::fetch_floor(readers, &unmeasured),
        );
        Ok(futures::try_join!(glance, floor, async { Ok(volume.compile(&unmeasured)?) })?.0)
    }

    /// Compiles what the scene's final picture needs, whatever [`Self::view`] will measure.
    pub(crate) fn compile_exact(&mut self, scene: &Scene, size: [u32; 2], with_depth: bool) -> Result<(), Error> {
        let (unmeasured, _) = auto::unmeasured(&self.metadata(), scene, size.into())?;
        Ok(self.volume.compile_exact(&unmeasured, with_depth)?)
    }

    /// The final picture, which is the same at any budget. `progress` is told the fraction done.
    ///
    /// # Errors
    /// If the view is invalid, the data cannot be read, or a budget or the device falls short.
    pub async fn render(&mut self, view: &View, progress: impl FnMut(f64)) -> Result<Picture, Error> {
        Ok(self.volume.render(view, progress).await?)
    }

    /// As [`Self::render`], with the physical distance along each ray to its first surface, or infinity.
    ///
    /// # Errors
    /// As for [`Self::render`].
    pub async fn render_with_depth(
        &mut self,
        view: &View,
        progress: impl FnMut(f64),
    ) -> Result<(Picture, Vec<f32>), Error> {
        Ok(self.volume.render_with_depth(view, progress).await?)
    }

    /// What shows most in the pixel `[x, y]`, from full resolution. `None` if nothing does.
    ///
    /// # Errors
    /// As for [`Self::render`].
    pub async fn pick(&mut self, view: &View, pixel: [u32; 2]) -> Result<Option<Pick>, Error> {
        let Some(position) = self.volume.point_at(view, pixel.into()).await? else { return Ok(None) };
        self.survey.pick(view, pixel, position).await.map(Some)
    }

    /// Encodes an interactive frame into a [`TARGET_FORMAT`](crate::TARGET_FORMAT) storage texture, from the pages
    /// that are there. It never waits. Submit the encoder before the next call, and keep drawing until the status
    /// is [settled](CacheStatus::settled).
    ///
    /// # Errors
    /// As for [`Self::render`].
    pub fn draw<'a>(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        view: &View,
        target: impl Into<Target<'a>>,
    ) -> Result<CacheStatus, Error> {
        Ok(self.volume.draw(encoder, view, target.into())?)
    }

    /// As [`Self::draw`], for a window: keep drawing until the result is [idle](Refinement::idle). `last_frame` is
    /// how long the frame before took.
    ///
    /// # Errors
    /// As for [`Self::render`].
    pub fn refine<'a>(
        &mut self,
        refiner: &mut Refiner,
        encoder: &mut wgpu::CommandEncoder,
        view: &View,
        target: impl Into<Target<'a>>,
        last_frame: Duration,
    ) -> Result<Refinement, Error> {
        Ok(refiner.draw(&mut self.volume, encoder, &[(view, target.into())], last_frame)?)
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
