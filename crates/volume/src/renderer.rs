//! Keeps a cache in step with a view, and encodes marching passes.

use brickyard_paging::{CacheStatus, Capacity, Gpu, PageCache, Readiness, dispatch};
use brickyard_pyramid::PageShape;
use brickyard_streaming::{Reader, TexelFormat, TexelType};
use glam::{UVec2, UVec3};
use wgpu::{BindingResource, TextureView};

use crate::{
    Detail, Mode, View, VolumeError,
    canvas::Canvas,
    layers::{self, Layers},
    pipelines::Pipelines,
    uniform::{Shot, ViewUniform},
    variant::{Pass, Variant},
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
    /// Whether a cache takes all the memory that it could come to need as soon as it is made.
    pub reserves: bool,
    pub(crate) lockstep: bool,
    paged: Option<Paged>,
    /// For frames that are drawn without a [`Refiner`](crate::Refiner).
    pub(crate) canvas: Option<Canvas>,
}

/// A cache, and all that depends on how it was made.
pub(crate) struct Paged {
    needs: Needs,
    pub(crate) cache: PageCache,
    pipelines: Pipelines,
    /// For each pane: for the time shown, and for each that is loaded ahead.
    uniforms: Vec<Vec<wgpu::Buffer>>,
    /// For each pane.
    layers: Vec<Layers>,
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

    /// For views of the same channels. They share layers unless their coarse levels are made differently.
    fn of_all(views: &[&View], readers: &[Reader]) -> Result<Self, VolumeError> {
        let same = |view: &&View| view.layer_volumes().eq(views[0].layer_volumes());
        if views.is_empty() || !views.iter().all(same) {
            return Err(VolumeError::View("the panes of a frame must show the same channels and labels".into()));
        }
        let mut needs = Self::of(views[0], readers);
        for (before, view) in views.iter().zip(&views[1..]) {
            let (own, shares) = (Self::of(view, readers), layers::ladder(before) == layers::ladder(view));
            for (all, own) in needs.layers.iter_mut().zip(own.layers) {
                *all = if shares { own.max(*all) } else { own + *all };
            }
            needs.labels = if shares { own.labels.max(needs.labels) } else { own.labels + needs.labels };
            needs.border = needs.border.max(own.border);
        }
        Ok(needs)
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
        Self {
            gpu: gpu.clone(),
            readers,
            budget,
            reserves: false,
            lockstep: !gpu.is_software(),
            paged: None,
            canvas: None,
        }
    }

    /// Makes the software driver upload and march as GPUs do, so that tests can check that there.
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
        let Some((layers, cache)) = self.paged.as_ref().and_then(|paged| Some((paged.layers.first()?, &paged.cache)))
        else {
            return Vec::new();
        };
        layers
            .ids
            .iter()
            .map(|ids| ids.iter().map(|&id| cache.readiness(id)).fold(Readiness::Complete, Ord::min))
            .collect()
    }

    /// Its cache, from the first frame on.
    pub fn cache(&mut self) -> Option<&mut PageCache> {
        self.paged.as_mut().map(|paged| &mut paged.cache)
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
            Capacity {
                budget: self.budget,
                texel: needs.texel,
                layers: layers.collect(),
                labels: needs.labels,
                batched: self.lockstep,
            }
        });
        let is_remote = self.readers.iter().any(|reader| reader.dataset().source().is_remote());
        // A large page could hold more labels than 16 bits can number.
        let capacity = if large.holds_everything(&self.gpu) && !is_remote && needs.labels == 0 { large } else { small };
        let mut cache = PageCache::new(&self.gpu, self.readers.iter().map(Reader::page_budget).sum(), &capacity)?;
        if self.reserves {
            cache.reserve()?;
        }
        Ok(Paged { needs, cache, pipelines: Pipelines::new(&self.gpu), uniforms: Vec::new(), layers: Vec::new() })
    }

    pub(crate) fn prepare(&mut self, view: &View) -> Result<Prepared<'_>, VolumeError> {
        let (gpu, paged) = self.prepare_panes(&[view])?;
        Ok(paged.pane(gpu, 0))
    }

    /// A cache that suits these views, taken from its place.
    fn take_cache(&mut self, views: &[&View]) -> Result<Paged, VolumeError> {
        let metadata: Vec<_> = self.readers.iter().map(|reader| reader.dataset().metadata()).collect();
        views.iter().try_for_each(|view| view.validate(&metadata)).map_err(VolumeError::View)?;
        let needs = Needs::of_all(views, &self.readers)?;
        // The old cache goes before the new one comes, so that the budget holds.
        let kept = self.paged.take().filter(|paged| paged.needs.covers(&needs));
        kept.map_or_else(|| self.new_cache(views[0], needs), Ok)
    }

    /// Compiles one pass for views like this one. It reads nothing.
    pub(crate) fn compile_pass(
        &mut self,
        view: &View,
        pass: impl FnOnce(&PageCache) -> Pass,
    ) -> Result<(), VolumeError> {
        let paged = self.take_cache(&[view])?;
        let Paged { needs, cache, pipelines, .. } = self.paged.insert(paged);
        pipelines.march(&self.gpu, cache, &Variant::new(view, needs.texel.lanes as usize, pass(cache)))?;
        Ok(())
    }

    pub(crate) fn prepare_panes(&mut self, views: &[&View]) -> Result<(&Gpu, &mut Paged), VolumeError> {
        let paged = self.take_cache(views)?;
        let paged = self.paged.insert(paged);
        if !paged.layers.iter().map(|layers| &layers.view).eq(views.iter().copied()) {
            let before = std::mem::take(&mut paged.layers);
            paged.layers =
                Layers::show(views, (&self.gpu, &self.readers), (&mut paged.cache, paged.needs.texel), &before)?;
        }
        paged.uniforms.resize_with(views.len(), Vec::new);
        for (uniforms, layers) in paged.uniforms.iter_mut().zip(&paged.layers) {
            uniforms.resize_with(layers.ids.len(), || self.gpu.uniform::<ViewUniform>("volume view"));
        }
        Ok((&self.gpu, paged))
    }
}

impl Paged {
    pub(crate) fn pane<'a>(&'a mut self, gpu: &'a Gpu, pane: usize) -> Prepared<'a> {
        let Self { cache, pipelines, layers, uniforms, .. } = self;
        Prepared { gpu, cache, pipelines, layers: &layers[pane], uniforms: &uniforms[pane] }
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
