//! Ties residency, streaming and the GPU's pools together, frame by frame.

mod frame;
mod loading;
mod status;

use std::collections::VecDeque;

use brickyard_pyramid::{LayerId, PageKey, PageShape};
use brickyard_residency::{Readiness, Residency, Root};
use brickyard_streaming::{Loader, Page};
use wgpu::BindingType;

pub(crate) use self::frame::Uniform;
pub use self::status::CacheStatus;
use crate::{
    Capacity, Coloring, Gpu, PagingError, Shader, Shown,
    atlas::{self, Atlas},
    feedback::Reports,
    layers::Layers,
    palettes::Palettes,
    plan::Plan,
    ruler::ruler,
    table::Table,
    uploads::Uploads,
};

/// A fixed-size GPU cache of pages.
///
/// A frame is [`stream`](Self::stream) or [`serve`](Self::serve), then [`begin_frame`](Self::begin_frame), the
/// renderer's passes and [`end_frame`](Self::end_frame). Submit each frame before beginning the next.
pub struct PageCache {
    gpu: Gpu,
    plan: Plan,
    budget: u64,
    residency: Residency,
    layers: Layers,
    loader: Loader,
    /// Loaded pages for which there is no slot yet.
    waiting: VecDeque<(PageKey, Page)>,
    atlas: Atlas,
    uploads: Uploads,
    table: Table,
    palettes: Palettes,
    reports: Reports,
    uniform: wgpu::Buffer,
    directory: Option<wgpu::Buffer>,
    /// For flat pages.
    ruler: Option<wgpu::TextureView>,
    sampler: wgpu::Sampler,
    layout: wgpu::BindGroupLayout,
    /// `None` after a pool has grown.
    bind_group: Option<wgpu::BindGroup>,
    frame: u64,
    loaded: u64,
    /// Since the last submission.
    uploaded_bytes: u64,
    /// Whether the next frame's view differs from the last one's.
    moves: bool,
}

impl PageCache {
    /// An empty cache, which takes its memory as pages arrive. Those on their way may take `ram` bytes.
    ///
    /// # Errors
    /// If the budget is too small for a single sample, or the device is out of memory.
    pub fn new(gpu: &Gpu, ram: u64, capacity: &Capacity<'_>) -> Result<Self, PagingError> {
        let batched = capacity.batched && atlas::is_writable(gpu, capacity.texel);
        let plan = Plan::new(capacity, &gpu.device.limits(), gpu.is_software(), if batched { ram / 4 } else { 0 })?;
        let (_, sample_type) = atlas::format(plan.texel, gpu.device.features());
        let texture =
            BindingType::Texture { sample_type, view_dimension: atlas::dimension(&plan), multisampled: false };
        let sampler = BindingType::Sampler(wgpu::SamplerBindingType::Filtering);
        let layout = gpu.layout(
            "page cache",
            [
                Gpu::UNIFORM,
                Gpu::STORAGE,
                Gpu::STORAGE,
                Gpu::READ_ONLY,
                texture,
                sampler,
                if plan.shape.is_flat() { texture } else { Gpu::READ_ONLY },
            ]
            .into_iter()
            .chain(plan.shape.is_flat().then_some(Gpu::sampled(wgpu::TextureSampleType::Float { filterable: true }))),
        );
        let linear = wgpu::FilterMode::Linear;
        let mipmap_filter = if plan.shape.is_flat() { wgpu::MipmapFilterMode::Linear } else { Default::default() };
        let sampler =
            wgpu::SamplerDescriptor { mag_filter: linear, min_filter: linear, mipmap_filter, ..Default::default() };
        let shader = Shader::paging(plan.shape, plan.texel, gpu.device.features());
        Ok(Self {
            gpu: gpu.clone(),
            budget: capacity.budget,
            residency: Residency::new(plan.config),
            loader: Loader::new(ram - plan.batch_bytes(), plan.texel.page_bytes(plan.shape)),
            layers: Layers::default(),
            waiting: VecDeque::new(),
            atlas: Atlas::new(gpu, &plan, 1)?,
            uploads: Uploads::default(),
            table: Table::new(gpu, &plan, 1)?,
            palettes: Palettes::new(gpu, &plan),
            reports: Reports::new(gpu, &plan, shader, &layout)?,
            uniform: gpu.uniform::<Uniform>("page cache"),
            ruler: plan.shape.is_flat().then(|| ruler(gpu)),
            sampler: gpu.device.create_sampler(&sampler),
            layout,
            bind_group: None,
            directory: None,
            plan,
            frame: 0,
            loaded: 0,
            uploaded_bytes: 0,
            moves: false,
        })
    }

    /// Gives the atlas its last size at once.
    ///
    /// # Errors
    /// If the device is out of memory.
    pub fn reserve(&mut self) -> Result<(), PagingError> {
        if self.atlas.slots() < self.slots() {
            self.atlas.grow(&self.gpu, &self.plan, self.plan.config.slots)?;
            self.bind_group = None;
        }
        Ok(())
    }

    /// The paging modules, set up for this cache.
    pub fn shader(&self) -> Shader {
        Shader::paging(self.plan.shape, self.plan.texel, self.gpu.device.features())
    }

    /// The layout of [`Self::bind_group`].
    pub fn layout(&self) -> &wgpu::BindGroupLayout {
        &self.layout
    }

    /// The shape of its pages.
    pub fn shape(&self) -> PageShape {
        self.plan.shape
    }

    /// Whether even the software driver filters a position the same in every slot, if it is in steps of 1/256 voxel.
    pub fn is_padded(&self) -> bool {
        self.plan.is_padded
    }

    /// Whether it has room for every page of its layers.
    pub fn holds_everything(&self) -> bool {
        self.plan.holds_everything
    }

    /// The most pages that it can hold.
    pub fn slots(&self) -> u32 {
        self.plan.config.slots
    }

    /// Sets the layers in the picture, and names them. Those that were there before keep their pages.
    ///
    /// # Errors
    /// If there are more than the cache was made for.
    pub fn show(&mut self, wanted: &[Shown]) -> Result<Vec<LayerId>, PagingError> {
        let mut before = std::mem::take(&mut self.layers.shown);
        let mut kept = Vec::new();
        // Another time point of the same values will take as much room as this one did.
        let look = |Shown { layer, threshold }: &Shown| {
            (layer.lanes[0].series.channel, layer.lanes[0].series.reduction, *threshold)
        };
        if before.len() != wanted.len() || !wanted.iter().all(|new| before.values().any(|old| look(old) == look(new))) {
            self.residency.look_changed();
        }
        for shown in wanted {
            let same = before.extract_if(|_, old| old.layer == shown.layer).next();
            if let Some((id, _)) = &same {
                self.layers.shown.insert(*id, shown.clone());
            }
            kept.push(same.map(|(id, _)| id));
        }
        before.into_keys().for_each(|id| self.residency.remove_layer(id));
        kept.into_iter().zip(wanted).map(|(id, shown)| id.map_or_else(|| self.add_layer(shown), Ok)).collect()
    }

    /// Adds one layer to those that are [shown](Self::show).
    ///
    /// # Errors
    /// If there are more than the cache was made for.
    pub fn add(&mut self, shown: &Shown) -> Result<LayerId, PagingError> {
        self.residency.look_changed();
        self.add_layer(shown)
    }

    /// Frees all that one layer holds.
    pub fn remove(&mut self, id: LayerId) {
        if self.layers.shown.remove(&id).is_some() {
            self.residency.remove_layer(id);
            self.residency.look_changed();
        }
    }

    fn add_layer(&mut self, shown: &Shown) -> Result<LayerId, PagingError> {
        let id = self.residency.vacant_layer();
        self.layers.shown.insert(id, shown.clone());
        let levels: Vec<_> = shown.layer.pyramid.levels.iter().map(|level| level.pages).collect();
        self.residency.add_layer(id, &levels, &self.layers).map(|()| id).map_err(|_| {
            self.layers.shown.remove(&id);
            PagingError::Budget { given: self.budget, needed: 2 * self.budget }
        })
    }

    /// The index of the first entry of a level's root, and that entry's height, as `walk` takes them.
    pub fn root(&self, layer: LayerId, level: usize) -> (u32, u32) {
        let Root { node, height, .. } = self.residency.roots(layer)[level];
        (node << self.plan.config.fan.element_sum(), height)
    }

    /// Gives a cache of flat pages, which have no cells, a storage buffer of the renderer's to bind in their place.
    pub fn set_directory(&mut self, directory: wgpu::Buffer) {
        (self.directory, self.bind_group) = (Some(directory), None);
    }

    /// As [`Residency::pin`].
    pub fn pin(&mut self, pages: impl IntoIterator<Item = PageKey>) {
        self.residency.pin(pages.into_iter().collect(), &self.layers);
    }

    /// As [`Residency::plan`].
    pub fn plan(&mut self, pages: Vec<(PageKey, u32)>) {
        self.residency.plan(pages, &self.layers);
    }

    /// Whether a page is in the atlas.
    pub fn is_resident(&self, key: PageKey) -> bool {
        self.residency.is_resident(key)
    }

    /// Sets the colours of labels, in the pages that are there too.
    pub fn color_labels(&mut self, coloring: Coloring) {
        self.palettes.recolor(&self.gpu, coloring);
    }

    /// How much of a layer is there.
    pub fn readiness(&self, layer: LayerId) -> Readiness {
        self.residency.readiness(layer)
    }

    /// Says that the next frame's rays differ from the last one's.
    pub fn view_changed(&mut self) {
        self.residency.view_changed();
        self.moves = true;
    }

    /// Sets [`Residency::ration`].
    pub fn ration(&mut self, loads: Option<u32>) {
        self.residency.ration = loads;
    }
}
