//! Ties residency, streaming and the GPU's pools together, frame by frame.

use std::collections::VecDeque;

use brickyard_pyramid::{LayerId, PageKey, PageShape, Region};
use brickyard_residency::{Admission, Batch, Feedback, Readiness, Residency, Root};
use brickyard_streaming::{Loader, Page};
use bytemuck::{Pod, Zeroable};
use glam::{Vec3, Vec4};
use wgpu::{BindingResource, BindingType, BufferUsages};

use crate::{
    Capacity, Census, Coloring, Gpu, PagingError, Shader, Shown,
    atlas::{self, Atlas},
    feedback::Reports,
    layers::Layers,
    palettes::Palettes,
    plan::Plan,
    ruler::ruler,
    table::Table,
};

/// `Cache` in `table.wgsl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Uniform {
    pub(crate) texel_size: Vec3,
    pub(crate) frame: u32,
    pub(crate) slots_per_row: u32,
    pub(crate) slots_per_layer: u32,
    pub(crate) nodes_at: u32,
    pub(crate) requests_at: u32,
    pub(crate) request_room: u32,
    pub(crate) entries: u32,
    padding: [u32; 2],
}

/// How far a cache has got with the current view.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct CacheStatus {
    /// Whether every ray has something to draw, however coarse.
    pub has_floor: bool,
    /// Whether the view has been drawn with every page that it wants. Nothing more is loaded until it changes.
    pub settled: bool,
    /// The levels of detail given up to fit the budget.
    pub coarsening: f32,
    /// The pages in the atlas.
    pub resident_pages: u32,
    /// The pages that are queued or loading.
    pub pending_pages: usize,
    /// The pages loaded so far.
    pub loaded_pages: u64,
    /// All that counts against the GPU memory budget.
    pub gpu_bytes: u64,
    /// The page table's part of that.
    pub table_bytes: u64,
}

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
}

impl PageCache {
    /// An empty cache, which takes its memory as pages arrive. Those on their way may take `ram` bytes.
    ///
    /// # Errors
    /// If the budget is too small for a single sample, or the device is out of memory.
    pub fn new(gpu: &Gpu, ram: u64, capacity: &Capacity<'_>) -> Result<Self, PagingError> {
        let plan = Plan::new(capacity, &gpu.device.limits(), gpu.is_software())?;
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
            loader: Loader::new(ram, plan.texel.page_bytes(plan.shape)),
            layers: Layers::default(),
            waiting: VecDeque::new(),
            atlas: Atlas::new(gpu, &plan, 1)?,
            table: Table::new(gpu, &plan, 1)?,
            palettes: Palettes::new(gpu, &plan),
            reports: Reports::new(gpu, &plan, shader, &layout)?,
            uniform: gpu.buffer(
                "page cache",
                size_of::<Uniform>() as u64,
                BufferUsages::UNIFORM | BufferUsages::COPY_DST,
            ),
            ruler: plan.shape.is_flat().then(|| ruler(gpu)),
            sampler: gpu.device.create_sampler(&sampler),
            layout,
            bind_group: None,
            directory: None,
            plan,
            frame: 0,
            loaded: 0,
            uploaded_bytes: 0,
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

    /// Says that a page's contents have changed. The next frame shows `page` or, without one, asks for it again.
    ///
    /// # Errors
    /// If the device is out of memory.
    pub fn replace(&mut self, key: PageKey, page: Option<Page>) -> Result<(), PagingError> {
        self.residency.forget(key, page.is_some(), &self.layers);
        self.cancel();
        page.map_or(Ok(()), |page| self.admit(key, page))?;
        // With no load to cancel, a page that found no room would wait for ever.
        self.waiting.retain(|(waiting, _)| *waiting != key);
        Ok(())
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
    }

    /// For an interactive frame: acts on the feedback that has arrived, and uploads a bounded number of pages.
    /// It never waits.
    ///
    /// # Errors
    /// If a page cannot be read, or the device fails.
    pub fn stream(&mut self) -> Result<(), PagingError> {
        self.gpu.poll()?;
        while let Some(feedback) = self.reports.try_next()? {
            self.residency.observe(&feedback, &self.layers);
        }
        self.cancel();
        self.start_loads();
        for (key, page) in std::mem::take(&mut self.waiting) {
            self.admit(key, page)?;
        }
        while self.uploaded_bytes < self.plan.upload_bytes
            && let Some((key, page)) = self.loader.try_next().transpose()?
        {
            self.admit(key, page)?;
        }
        self.start_loads();
        Ok(())
    }

    /// For an exact picture: the report on the frame just submitted.
    ///
    /// # Errors
    /// If the device fails.
    pub async fn feedback(&mut self) -> Result<Feedback, PagingError> {
        self.gpu.wait()?;
        let mut last = Feedback::default();
        while let Some(feedback) = self.reports.next().await? {
            last = feedback;
        }
        Ok(last)
    }

    /// For an exact picture: loads as many of the requested pages as fit, least in [`order`](Batch::new) first.
    /// Takes the frame's [lookahead](Batch::next_lookahead), and gives the next one's.
    ///
    /// # Errors
    /// If a page cannot be read, or the device fails.
    pub async fn serve<K: Ord>(
        &mut self,
        feedback: &Feedback,
        lookahead: u32,
        volumes: &[Vec<LayerId>],
        order: impl Fn(usize, u8, Region) -> K,
    ) -> Result<u32, PagingError> {
        let mut batch = Batch::new(&mut self.residency, feedback, volumes, order, &self.layers);
        self.cancel();
        loop {
            while self.loader.running() < self.loader.capacity()
                && let Some(key) = batch.next_load(&mut self.residency, self.loader.running(), &self.layers)
            {
                self.start(key);
            }
            let Some((key, page)) = self.loader.next().await.transpose()? else {
                // Their palettes found no room, so the next batch must hold only what rays are stopped at.
                let is_crowded = self.waiting.drain(..).count() > 0;
                return Ok(if is_crowded { 0 } else { batch.next_lookahead(&self.residency, lookahead) });
            };
            self.admit(key, page)?;
            // On the CPU a submission costs nothing, and fresh staging memory costs more than the copy.
            if self.uploaded_bytes >= self.plan.upload_bytes / if self.plan.is_padded { 8 } else { 1 } {
                // Staging memory is only given back once its copies are done.
                self.gpu.finish().await?;
                self.gpu.queue.submit([]);
                self.uploaded_bytes = 0;
            }
        }
    }

    /// Uploads the entries that changed.
    ///
    /// # Errors
    /// If the device is out of memory.
    pub fn begin_frame(&mut self) -> Result<(), PagingError> {
        let (frame, mut runs) = self.residency.commit();
        let entries = self.residency.entries();
        if entries.len() > self.table.len() {
            self.table = Table::new(&self.gpu, &self.plan, entries.len())?;
            self.bind_group = None;
            runs = std::iter::once(0..entries.len() as u32).collect();
        }
        runs.into_iter().for_each(|run| self.table.write(&self.gpu, &self.plan, entries, run));
        self.atlas.flush(&self.gpu);
        (self.frame, self.uploaded_bytes) = (frame, 0);

        let (grid, size) = (atlas::full_grid(&self.plan), self.atlas.texture.size());
        let uniform = Uniform {
            texel_size: 1.0 / Vec3::new(size.width as f32, size.height as f32, size.depth_or_array_layers as f32),
            // Never 0, which is the stamp of a fresh entry.
            frame: frame as u32 | 1 << 31,
            slots_per_row: grid.x,
            slots_per_layer: grid.x * grid.y,
            nodes_at: self.reports.offsets[0],
            requests_at: self.reports.offsets[1],
            request_room: self.reports.room,
            entries: entries.len() as u32,
            padding: [0; 2],
        };
        self.gpu.queue.write_buffer(&self.uniform, 0, bytemuck::bytes_of(&uniform));
        Ok(())
    }

    /// What the paging modules expect as their group. It may differ from frame to frame.
    pub fn bind_group(&mut self) -> wgpu::BindGroup {
        let create = || {
            let [view, last_view] = [false, self.plan.shape.is_flat()].map(|srgb| self.atlas.view(&self.plan, srgb));
            let buffers = [
                &self.uniform,
                &self.table.entries,
                &self.table.votes,
                self.directory.as_ref().unwrap_or(&self.atlas.cells),
            ];
            let mut resources = buffers.map(wgpu::Buffer::as_entire_binding).to_vec();
            resources.extend([BindingResource::TextureView(&view), BindingResource::Sampler(&self.sampler)]);
            resources.push(match self.plan.shape.is_flat() {
                true => BindingResource::TextureView(&last_view),
                false => self.palettes.buffer.as_entire_binding(),
            });
            resources.extend(self.ruler.as_ref().map(BindingResource::TextureView));
            self.gpu.bind(&self.layout, resources)
        };
        self.bind_group.get_or_insert_with(create).clone()
    }

    /// Gathers the feedback of the passes encoded since [`Self::begin_frame`].
    pub fn end_frame(&mut self, encoder: &mut wgpu::CommandEncoder) {
        let bind_group = self.bind_group();
        self.reports.gather(encoder, &bind_group, self.frame, self.residency.entries().len() as u32);
    }

    /// How far it has got.
    pub fn status(&self) -> CacheStatus {
        CacheStatus {
            has_floor: self.residency.has_floor(),
            settled: self.residency.is_settled(),
            coarsening: self.residency.coarsening(),
            resident_pages: self.residency.resident(),
            pending_pages: self.residency.pending(),
            loaded_pages: self.loaded,
            gpu_bytes: self.atlas.bytes(&self.plan)
                + self.table.bytes()
                + self.reports.bytes()
                + self.directory.as_ref().map_or(0, wgpu::Buffer::size)
                + self.palettes.buffer.size(),
            table_bytes: self.table.bytes(),
        }
    }

    /// Which pages it holds and wants.
    pub fn census(&self) -> Census {
        Census { slots: Some(self.slots()), layers: self.layers.census(), pages: self.residency.pages().collect() }
    }

    /// What the readers of its layers hold in RAM.
    pub fn cached_bytes(&self) -> u64 {
        let mut readers: Vec<_> = self.layers.shown.values().map(|shown| &shown.layer.reader).collect();
        readers.sort_by_key(|reader| std::ptr::from_ref(reader.dataset()));
        readers.dedup();
        readers.iter().map(|reader| reader.cached_bytes()).sum()
    }

    /// Sets [`Residency::ration`].
    pub fn ration(&mut self, loads: Option<u32>) {
        self.residency.ration = loads;
    }

    fn cancel(&mut self) {
        for key in self.residency.take_cancelled() {
            self.loader.cancel(key);
            self.waiting.retain(|(waiting, _)| *waiting != key);
        }
    }

    fn start_loads(&mut self) {
        while self.loader.running() + self.waiting.len() < self.loader.capacity()
            && let Some(key) = self.residency.next_load(&self.layers)
        {
            self.start(key);
        }
    }

    fn start(&mut self, key: PageKey) {
        if let Some(Shown { layer, threshold }) = self.layers.shown.get(&key.layer) {
            self.loader.start(key, layer, if self.residency.is_floor(key) { Vec4::MIN } else { *threshold });
        }
    }

    fn admit(&mut self, key: PageKey, page: Page) -> Result<(), PagingError> {
        let colors = page.data.as_ref().map_or(0, |data| data.palette.len());
        let mut room = (colors > 0).then(|| self.palettes.reserve(colors, &mut self.residency)).flatten();
        let admission = match colors > 0 && room.is_none() {
            true => Admission::Wait,
            false => self.residency.admit(key, page.bounds, page.data.is_some(), &self.layers),
        };
        self.loaded += u64::from(admission != Admission::Wait);
        match (admission, page) {
            (Admission::Wait, page) => self.waiting.push_back((key, page)),
            (Admission::Upload(slot), Page { data: Some(data), .. }) => {
                if slot.0 >= self.atlas.slots() {
                    self.atlas.grow(&self.gpu, &self.plan, slot.0 + 1)?;
                    self.bind_group = None;
                }
                self.atlas.upload(&self.gpu, &self.plan, slot, &data);
                self.uploaded_bytes += data.texels.as_bytes().len() as u64;
                self.palettes.vacate(slot);
                if let Some(room) = room.take() {
                    self.palettes.upload(&self.gpu, slot, room, data.palette);
                }
            }
            _ => {}
        }
        room.into_iter().for_each(|unused| self.palettes.release(unused));
        Ok(())
    }
}
