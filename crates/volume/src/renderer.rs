//! Keeps a cache in step with a view, and encodes the marching pass.

use std::sync::Arc;

use brickyard_paging::{CacheStatus, Capacity, Gpu, PageCache, Shown};
use brickyard_pyramid::{LayerId, PageShape, Pyramid, Reduction};
use brickyard_streaming::{Dataset, Encoding, Layer, Reader, Series, TexelType};
use glam::{UVec2, UVec3};
use wgpu::BufferUsages;

use crate::{
    Detail, Mode, View, VolumeError,
    pipelines::{Pipelines, WORKGROUP},
    uniform::{MAX_LEVELS, ViewUniform},
};

/// The format of a texture that is drawn into. It needs `STORAGE_BINDING` usage, and receives display values.
pub const TARGET_FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba8Unorm;

/// Small pages follow surfaces closely, so they make a budget or a network go furthest.
const SMALL_PAGE: UVec3 = UVec3::splat(32);
/// Large ones are a quarter faster to march through and twice as fast to upload.
pub(crate) const LARGE_PAGE: UVec3 = UVec3::splat(64);

/// Draws one dataset through a cache that lasts from frame to frame.
pub struct VolumeRenderer {
    pub(crate) gpu: Gpu,
    pub(crate) reader: Reader,
    budget: u64,
    /// With the number of channels that it has room for.
    cache: Option<(PageCache, usize)>,
    pub(crate) pipelines: Pipelines,
    uniform: wgpu::Buffer,
    current: Option<Current>,
}

/// What the cache is set up for.
struct Current {
    view: View,
    layers: Vec<Arc<Layer>>,
    ids: Vec<LayerId>,
    windows: Vec<[f32; 2]>,
}

/// A renderer that is ready to draw one view.
pub(crate) struct Prepared<'a> {
    pub(crate) gpu: &'a Gpu,
    pub(crate) dataset: &'a Dataset,
    pub(crate) cache: &'a mut PageCache,
    pub(crate) pipelines: &'a mut Pipelines,
    uniform: &'a wgpu::Buffer,
    current: &'a Current,
}

impl VolumeRenderer {
    /// `budget` is a hard ceiling on the bytes of pages, tables and skip data on the GPU.
    pub fn new(gpu: &Gpu, reader: Reader, budget: u64) -> Self {
        let usage = BufferUsages::UNIFORM | BufferUsages::COPY_DST;
        let uniform = gpu.buffer("volume view", size_of::<ViewUniform>() as u64, usage);
        Self { gpu: gpu.clone(), reader, budget, cache: None, pipelines: Pipelines::new(gpu), uniform, current: None }
    }

    /// Encodes a frame from the pages that are there, and asks for those that are not. It never waits.
    /// Submit the encoder before the next call.
    ///
    /// # Errors
    /// If the view is invalid, a page cannot be read, or the budget or the device falls short.
    pub fn draw(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        view: &View,
        target: &wgpu::TextureView,
    ) -> Result<CacheStatus, VolumeError> {
        let texture = target.texture();
        let fits = UVec2::new(texture.width(), texture.height()).cmpge(view.size).all();
        if !(fits
            && texture.format() == TARGET_FORMAT
            && texture.usage().contains(wgpu::TextureUsages::STORAGE_BINDING))
        {
            return Err(VolumeError::View(format!(
                "the target must be a {TARGET_FORMAT:?} storage texture as large as the view"
            )));
        }
        let mut prepared = self.prepare(view)?;
        prepared.cache.stream()?;
        // Compiled after the first loads have started, so that the two overlap.
        let pipeline = prepared.pipelines.get(prepared.gpu, prepared.cache, view, false)?;
        let frame = prepared.bind(target, prepared.cache.status().coarsening)?;
        prepared.march(encoder, &pipeline, &[&frame], view.size)?;
        Ok(prepared.cache.status())
    }

    /// Makes the software driver run the loop that GPUs do, so that tests can check it there.
    #[doc(hidden)]
    pub fn march_as_on_a_gpu(&mut self) {
        self.pipelines.lockstep = true;
    }

    /// How far the cache has got.
    pub fn status(&self) -> CacheStatus {
        self.cache.as_ref().map(|(cache, _)| cache.status()).unwrap_or_default()
    }

    fn new_cache(&self, shown: u32, border: UVec3) -> Result<PageCache, VolumeError> {
        let dataset = self.reader.dataset();
        let [small, large] =
            [SMALL_PAGE, LARGE_PAGE].map(|size| pyramid(dataset, PageShape { size, border }, Detail::Auto));
        let (small, large) = (small?, large?);
        let capacity = Capacity {
            budget: self.budget,
            texel: TexelType::of(dataset.metadata().sample_type),
            pyramid: &large,
            shown,
        };
        let is_plenty = capacity.holds_everything(&self.gpu) && !dataset.source().is_remote();
        let capacity = if is_plenty { capacity } else { Capacity { pyramid: &small, ..capacity } };
        Ok(PageCache::new(&self.gpu, self.reader.clone(), &capacity)?)
    }

    pub(crate) fn prepare(&mut self, view: &View) -> Result<Prepared<'_>, VolumeError> {
        let metadata = self.reader.dataset().metadata();
        view.validate(metadata).map_err(VolumeError::View)?;
        // Gradients read a voxel further than samples do.
        let border = UVec3::splat(1 + u32::from(view.is_shaded()));
        let suits =
            |(cache, room): &(PageCache, usize)| *room >= view.channels.len() && cache.shape().border.x >= border.x;
        let (cache, _) = match self.cache.take().filter(suits) {
            Some(kept) => self.cache.insert(kept),
            None => {
                self.current = None;
                self.cache.insert((self.new_cache(view.channels.len() as u32, border)?, view.channels.len()))
            }
        };
        let current = match self.current.take() {
            Some(current) if current.view == *view => current,
            before => Current::new(view, self.reader.dataset(), cache, before.as_ref())?,
        };
        let current = self.current.insert(current);
        Ok(Prepared {
            gpu: &self.gpu,
            dataset: self.reader.dataset(),
            cache,
            pipelines: &mut self.pipelines,
            uniform: &self.uniform,
            current,
        })
    }
}

fn pyramid(dataset: &Dataset, shape: PageShape, detail: Detail) -> Result<Pyramid, VolumeError> {
    let first = if let Detail::Level(level) = detail { level as usize } else { 0 };
    match dataset.pyramid(shape, first) {
        Some(pyramid) if pyramid.levels.len() <= MAX_LEVELS => Ok(pyramid),
        Some(_) => {
            Err(VolumeError::View(format!("its voxels are so uneven that it needs more than {MAX_LEVELS} levels")))
        }
        None => {
            let last = (0..first).take_while(|&level| dataset.pyramid(shape, level).is_some()).last();
            Err(VolumeError::View(format!("there is no level {first}: the last is {}", last.unwrap_or(0))))
        }
    }
}

impl Current {
    fn new(view: &View, dataset: &Dataset, cache: &mut PageCache, before: Option<&Self>) -> Result<Self, VolumeError> {
        let metadata = dataset.metadata();
        let pyramid = match before.filter(|before| before.view.detail == view.detail) {
            Some(before) => before.layers[0].pyramid.clone(),
            None => Arc::new(pyramid(dataset, cache.shape(), view.detail)?),
        };
        let (mut shown, mut windows) = (Vec::new(), Vec::new());
        for channel in &view.channels {
            // Pages are encoded anew only when the window has moved beyond what they can show.
            let earlier =
                before.iter().flat_map(|before| &before.layers).filter(|layer| layer.series.channel == channel.index);
            let encoding =
                earlier.map(|layer| layer.encoding).find(|encoding| encoding.resolves(metadata, channel.window));
            let encoding = encoding.unwrap_or_else(|| Encoding::new(metadata, channel.window));
            let reduction = if view.mode == Mode::Mip { encoding.brightest() } else { Reduction::Mean };
            let series = Series { time: view.time, channel: channel.index, reduction };
            let window = encoding.window(metadata, channel.window).map(|edge| edge as f32);
            shown.push(Shown {
                layer: Arc::new(Layer { series, pyramid: pyramid.clone(), encoding }),
                threshold: window[0],
            });
            windows.push(window);
        }
        let ids = cache.show(&shown)?;
        cache.view_changed();
        Ok(Self { view: view.clone(), layers: shown.into_iter().map(|shown| shown.layer).collect(), ids, windows })
    }
}

impl Prepared<'_> {
    pub(crate) fn pyramid(&self) -> Arc<Pyramid> {
        self.current.layers[0].pyramid.clone()
    }

    /// Uploads the view, and binds it with a target.
    pub(crate) fn bind(&self, target: &wgpu::TextureView, coarsening: f32) -> Result<wgpu::BindGroup, VolumeError> {
        let (Current { view, ids, windows, .. }, pyramid) = (self.current, self.pyramid());
        let mut uniform =
            ViewUniform::new(view, self.dataset, &pyramid, windows, coarsening).map_err(VolumeError::View)?;
        for (index, level) in uniform.levels[..pyramid.levels.len()].iter_mut().enumerate() {
            for (&id, root) in ids.iter().zip(&mut level.roots) {
                (*root, level.root_height) = self.cache.root(id, index);
            }
        }
        self.gpu.queue.write_buffer(self.uniform, 0, bytemuck::bytes_of(&uniform));
        let resources = [self.uniform.as_entire_binding(), wgpu::BindingResource::TextureView(target)];
        Ok(self.gpu.bind(&self.pipelines.frame_layout, &resources))
    }

    /// Encodes one pass over `pixels`, and the gathering of its feedback.
    pub(crate) fn march(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        pipeline: &wgpu::ComputePipeline,
        groups: &[&wgpu::BindGroup],
        pixels: UVec2,
    ) -> Result<(), VolumeError> {
        self.cache.begin_frame()?;
        let mut pass = encoder
            .begin_compute_pass(&wgpu::ComputePassDescriptor { label: Some("march volume"), timestamp_writes: None });
        pass.set_pipeline(pipeline);
        pass.set_bind_group(0, &self.cache.bind_group(), &[]);
        groups.iter().zip(1..).for_each(|(&group, index)| pass.set_bind_group(index, group, &[]));
        pass.dispatch_workgroups(pixels.x.div_ceil(WORKGROUP.x), pixels.y.div_ceil(WORKGROUP.y), 1);
        drop(pass);
        self.cache.end_frame(encoder);
        Ok(())
    }
}
