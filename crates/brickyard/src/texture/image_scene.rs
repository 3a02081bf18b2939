//! From a scene to a flat picture of an image, and back.

use brickyard_streaming::Reader;
use glam::{BVec2, DVec2, UVec2};

use super::{Filter, ImageView};
use crate::{
    Color, Dataset, Error, Mode, Options, Scene,
    auto::{self, Look},
    scene::describe::describe_channels,
    source::{Metadata, Space},
};

/// Any other asks for the image as a thin volume.
const KEYS: [&str; 13] = [
    "version",
    "input",
    "open",
    "size",
    "camera.center",
    "camera.zoom",
    "lighting",
    "background",
    "time",
    "channels",
    "texture",
    "figure",
    "film",
];
/// Spacings that differ by less are those of square pixels, measured.
const SQUARE: f64 = 1.01;

impl Scene {
    /// Whether it asks for a flat picture of this input.
    pub fn is_flat(&self, input: &Metadata) -> bool {
        let turns = self.film.as_ref().is_some_and(|film| film.turntable.is_some());
        input.extent().z == 1 && !turns && self.key_beyond(&KEYS).is_none()
    }

    /// Makes the choices that it leaves open, for a flat picture of `[width, height]`. A photograph or a slide is shown
    /// in its own colours, unless the scene says how to show its channels. Other windows are measured.
    ///
    /// # Errors
    /// If the scene is not [flat](Self::is_flat) or does not fit the data, or the data cannot be read.
    pub async fn image_view(&self, dataset: &Dataset, options: &Options, size: [u32; 2]) -> Result<ImageView, Error> {
        self.remembered_image_view(dataset, options, &auto::Memory::default(), size).await
    }

    pub(crate) async fn remembered_image_view(
        &self,
        dataset: &Dataset,
        options: &Options,
        memory: &auto::Memory,
        size: [u32; 2],
    ) -> Result<ImageView, Error> {
        let reader = || Ok(Reader::new(dataset, options.executor.clone(), options.ram, options.level_cache.clone())?);
        self.measured_image_view(dataset.metadata(), reader, memory, size.into(), Look::Thorough).await
    }

    pub(crate) async fn measured_image_view(
        &self,
        metadata: &Metadata,
        reader: impl FnOnce() -> Result<Reader, Error>,
        memory: &auto::Memory,
        size: UVec2,
        look: Look,
    ) -> Result<ImageView, Error> {
        if !self.is_flat(metadata) {
            return Err(Error::Scene("a flat picture needs an image, and a scene with none of a volume's keys".into()));
        }
        let (extent, spacing) = (metadata.extent().truncate().as_dvec2(), metadata.spacing().truncate());
        let stretch = Some(spacing / spacing.min_element())
            .filter(|stretch| stretch.max_element() > SQUARE)
            .unwrap_or(DVec2::ONE);
        let zoom = self.camera.zoom.unwrap_or((size.as_dvec2() / extent / stretch).min_element());
        if zoom <= 0.0 {
            return Err(Error::Scene("the camera's zoom must be positive".into()));
        }
        let mut view = ImageView::new(size, self.camera.center.map_or(extent / 2.0, DVec2::from), zoom);
        view.zoom *= DVec2::select(self.mirrors(metadata), -stretch, stretch);
        (view.time, view.background) = (self.time, self.background.map_or(view.background, |color| color.0));
        view.filter = self.texture.as_ref().and_then(|texture| texture.filter).unwrap_or(Filter::Trilinear);

        let mut usual = Self::default();
        usual.list_channels(&[metadata]);
        if !metadata.is_picture() || self.channels.as_ref().is_some_and(|_| self.channels != usual.channels) {
            let sliced = Self { mode: Some(Mode::Slice), time: self.time, channels: self.channels.clone(), ..usual };
            view.channels = auto::resolve(&[reader()?], memory, &sliced, size, look).await?.channels;
        }
        Ok(view)
    }

    /// This scene with every choice made as in `view`.
    pub(crate) fn describe_image(&self, view: &ImageView) -> Self {
        let mut scene = self.clone();
        (scene.version, scene.size, scene.time) = (Some(Self::VERSION), Some(view.size.into()), view.time);
        (scene.camera.center, scene.camera.zoom) = (Some(view.center.into()), Some(view.zoom.abs().min_element()));
        scene.background = Some(Color(view.background));
        scene.texture.get_or_insert_default().filter = Some(view.filter);
        let channels = describe_channels(self.channels.as_deref(), view.channels.iter(), Mode::Slice);
        scene.channels = Some(channels).filter(|channels| !channels.is_empty());
        scene
    }

    /// A scanner's slice is stored as it is meant to be seen, whichever way the subject lay.
    fn mirrors(&self, metadata: &Metadata) -> BVec2 {
        let axes = metadata.world_from_voxel.matrix3;
        #[cfg(feature = "formats")]
        if metadata.space == Space::Anatomical {
            return self.open.as_ref().map_or(BVec2::FALSE, |open| BVec2::new(open.flip.x, open.flip.y));
        }
        BVec2::new(axes.x_axis.x < 0.0, axes.y_axis.y < 0.0) & BVec2::splat(metadata.space == Space::Image)
    }
}
