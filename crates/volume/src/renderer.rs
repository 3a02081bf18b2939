//! Keeps a cache in step with a view, and encodes marching passes.

use brickyard_paging::{CacheStatus, Capacity, Gpu, PageCache, Readiness, dispatch};
use brickyard_pyramid::PageShape;
use brickyard_streaming::{Reader, TexelFormat, TexelType};
use glam::{UVec2, UVec3};
use wgpu::{BindingResource, BufferUsages, TextureView};

use crate::{
    Detail, Mode, View, VolumeError,
    canvas::Canvas,
    layers::{self, Layers},
    pipelines::Pipelines,
    uniform::{Shot, ViewUniform},
    variant::Variant,
};

/// Small pages follow surfaces closely, so they make a budget or a network go furthest.
const SMALL_PAGE: UVec3 = UVec3::splat(32);
/// Large ones are a quarter faster to march through and twice as fast to upload.
pub(crate) const LARGE_PAGE: UVec3 = UVec3::splat(64);

/// Draws some datasets through one cache, which lasts from frame to frame.
pub struct VolumeRenderer {
    pub(crate) gpu: Gpu,
    readers: Vec<Reader>,
    budget: u64,
    pub(crate) lockstep: bool,
    paged: Option<Paged>,
    /// For frames that are drawn without a [`Refiner`](crate::Refiner).
    pub(crate) canvas: Option<Canvas>,
}

/// A cache, and all that depends on how it was made.
struct Paged {
    needs: Needs,
    cache: PageCache,
    pipelines: Pipelines,
    /// For the time shown, and for each that is loaded ahead.
    uniforms: Vec<wgpu::Buffer>,
    layers: Option<Layers>,
}

/// What a view asks of a cache.
struct Needs {
    /// For each dataset.
    layers: Vec<usize>,
    labels: u32,
    border: u32,
    texel: TexelFormat,
}

/// A renderer that is ready to draw one view.
pub(crate) struct Prepared<'a> {
    pub(crate) gpu: &'a Gpu,
    pub(crate) cache: &'a mut PageCache,
    pub(crate) pipelines: &'a mut Pipelines,
    pub(crate) layers: &'a Layers,
    uniforms: &'a [wgpu::Buffer],
}

/// The textures of one marching pass.
pub(crate) struct Outputs<'a> {
    pub(crate) picture: &'a TextureView,
    pub(crate) surfaces: Option<&'a TextureView>,
    pub(crate) sunlight: Option<&'a TextureView>,
    pub(crate) given: Option<&'a TextureView>,
}

impl<'a> Outputs<'a> {
    pub(crate) fn new(picture: &'a TextureView) -> Self {
        Self { picture, surfaces: None, sunlight: None, given: None }
    }
}

impl Needs {
    fn of(view: &View, readers: &[Reader]) -> Self {
        let times = layers::times(view, readers).len();
        let metadata = |volume: usize| readers[volume].dataset().metadata();
        let copies = |volume| if metadata(volume).times > 1 { times } else { 1 };
        let lanes = layers::lanes(view, readers);
        let count = |volume| view.layer_volumes().step_by(lanes).filter(|&own| own == volume).count() * copies(volume);
        let values = view.channels.iter().map(|channel| TexelType::of(metadata(channel.volume).sample_type));
        let labels = view.labels.as_ref().map(|labels| TexelType::of_labels(metadata(labels.volume).sample_type));
        Self {
            layers: (0..readers.len()).map(count).collect(),
            labels: view.labels.as_ref().map_or(0, |labels| copies(labels.volume) as u32),
            // Gradients and refined surfaces read a voxel further than samples do.
            border: 1 + u32::from(view.is_shaded() || view.mode == Mode::Iso || view.labels.is_some()),
            texel: TexelFormat::new(values.chain(labels).fold(TexelType::Unorm8, Ord::max), lanes as u32),
        }
    }

    fn covers(&self, other: &Self) -> bool {
        self.layers.iter().zip(&other.layers).all(|(own, other)| own >= other)
            && self.labels >= other.labels
            && self.border >= other.border
            && self.texel.part >= other.texel.part
            && self.texel.lanes == other.texel.lanes
    }
}

impl VolumeRenderer {
    /// `budget` is a hard ceiling on the bytes of pages, tables, palettes and skip data on the GPU.
    pub fn new(gpu: &Gpu, readers: Vec<Reader>, budget: u64) -> Self {
        Self { gpu: gpu.clone(), readers, budget, lockstep: !gpu.is_software(), paged: None, canvas: None }
    }

    /// Makes the software driver run the loop that GPUs do, so that tests can check it there.
    #[doc(hidden)]
    pub fn march_as_on_a_gpu(&mut self) {
        self.lockstep = true;
    }

    /// How far the cache has got.
    pub fn status(&self) -> CacheStatus {
        self.paged.as_ref().map(|paged| paged.cache.status()).unwrap_or_default()
    }

    /// How much is there of the time point last drawn, and of each that is loaded ahead.
    pub fn readiness(&self) -> Vec<Readiness> {
        let Some(Paged { cache, layers: Some(layers), .. }) = &self.paged else { return Vec::new() };
        layers
            .ids
            .iter()
            .map(|ids| ids.iter().map(|&id| cache.readiness(id)).fold(Readiness::Complete, Ord::min))
            .collect()
    }

    fn new_cache(&self, view: &View, needs: Needs) -> Result<Paged, VolumeError> {
        let mut finest = view.clone();
        finest.detail = Detail::Auto;
        let [small, large] = [SMALL_PAGE, LARGE_PAGE].map(|size| {
            let shape = PageShape { size, border: UVec3::splat(needs.border) };
            self.readers
                .iter()
                .map(|reader| layers::pyramid(&finest, reader.dataset(), shape, true))
                .collect::<Result<Vec<_>, _>>()
        });
        let (small, large) = (small?, large?);
        let [small, large] = [&small, &large].map(|pyramids| {
            let layers =
                pyramids.iter().zip(&needs.layers).flat_map(|(pyramid, &count)| std::iter::repeat_n(pyramid, count));
            Capacity { budget: self.budget, texel: needs.texel, layers: layers.collect(), labels: needs.labels }
        });
        let is_remote = self.readers.iter().any(|reader| reader.dataset().source().is_remote());
        // A large page could hold more labels than 16 bits can number.
        let capacity = if large.holds_everything(&self.gpu) && !is_remote && needs.labels == 0 { large } else { small };
        let cache = PageCache::new(&self.gpu, self.readers.iter().map(Reader::page_budget).sum(), &capacity)?;
        Ok(Paged { needs, cache, pipelines: Pipelines::new(&self.gpu), uniforms: Vec::new(), layers: None })
    }

    pub(crate) fn prepare(&mut self, view: &View) -> Result<Prepared<'_>, VolumeError> {
        let metadata: Vec<_> = self.readers.iter().map(|reader| reader.dataset().metadata()).collect();
        view.validate(&metadata).map_err(VolumeError::View)?;
        let needs = Needs::of(view, &self.readers);
        // The old cache goes before the new one comes, so that the budget holds.
        let paged = match self.paged.take().filter(|paged| paged.needs.covers(&needs)) {
            Some(kept) => kept,
            None => self.new_cache(view, needs)?,
        };
        let Paged { needs, cache, pipelines, uniforms, layers } = self.paged.insert(paged);
        let current = match layers.take() {
            Some(current) if current.view == *view => current,
            before => Layers::new(view, (&self.gpu, &self.readers), (cache, needs.texel), before.as_ref())?,
        };
        let usage = BufferUsages::UNIFORM | BufferUsages::COPY_DST;
        uniforms
            .resize_with(current.ids.len(), || self.gpu.buffer("volume view", size_of::<ViewUniform>() as u64, usage));
        Ok(Prepared { gpu: &self.gpu, cache, pipelines, layers: layers.insert(current), uniforms })
    }
}

impl Prepared<'_> {
    /// Uploads the view for the time shown, or for one that is `ahead`.
    pub(crate) fn aim(&self, shot: &Shot, ahead: usize) -> Result<(), VolumeError> {
        let root = |place: usize, level| self.cache.root(self.layers.ids[ahead][place], level);
        let uniform = self.layers.uniform(shot, root).map_err(VolumeError::View)?;
        self.gpu.queue.write_buffer(&self.uniforms[ahead], 0, bytemuck::bytes_of(&*uniform));
        Ok(())
    }

    /// Encodes one pass over `pixels`, within a frame of the cache. An exact pass also takes its `tile`.
    pub(crate) fn march(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        (variant, ahead): (&Variant, usize),
        (outputs, tile): (&Outputs<'_>, Option<&wgpu::BindGroup>),
        pixels: UVec2,
    ) -> Result<(), VolumeError> {
        let pipeline = self.pipelines.march(self.gpu, self.cache, variant)?;
        let transfer = self.layers.transfer.as_ref().filter(|_| variant.transfer);
        let textures = [Some(outputs.picture), transfer, outputs.surfaces, outputs.sunlight, outputs.given];
        let textures = textures.map(|texture| texture.map(BindingResource::TextureView));
        let view = self
            .gpu
            .bind(&pipeline.layout, [Some(self.uniforms[ahead].as_entire_binding())].into_iter().chain(textures));
        let cache = self.cache.bind_group();
        let groups: Vec<_> = [&cache, &view].into_iter().chain(tile).collect();
        let pixels = pixels * UVec2::new(1, 1 + u32::from(variant.pass.secondary));
        dispatch(encoder, "march volume", &pipeline.pipeline, &groups, pixels);
        Ok(())
    }
}
