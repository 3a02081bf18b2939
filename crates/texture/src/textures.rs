//! Many textures in one cache.

mod entry;

use brickyard_paging::{CacheStatus, Capacity, Gpu, Options, PageCache, PagingError, Shown};
use brickyard_pyramid::{LayerId, Metadata, PageKey, PageShape, Pyramid, SampleType, StoredLevel};
use bytemuck::Zeroable;
use glam::{UVec3, Vec4};
use wgpu::BufferUsages;

pub(crate) use self::entry::Entry;
use crate::{Storage, Texture, TextureError, TextureId, TextureOptions, directory::TextureRecord, require, shaders};

/// Bilinear filtering needs one texel, and compressed blocks need the padded side to be a multiple of four.
const BORDER: UVec3 = UVec3::new(2, 2, 0);
/// The table has room for each texture to be this large. Larger ones take some from the rest.
const TYPICAL_SIDE: u32 = 1 << 18;
const MAX_TEXTURES: u32 = 4096;

/// A cache of fixed size, through which a shader samples textures of any size.
///
/// Each frame: [`begin_frame`](Self::begin_frame), the host's passes with [`bind_group`](Self::bind_group), and
/// [`end_frame`](Self::end_frame). Submit each frame before beginning the next.
pub struct Textures {
    pub(crate) gpu: Gpu,
    pub(crate) cache: PageCache,
    pub(crate) options: Options,
    pages: TextureOptions,
    entries: Vec<Option<Entry>>,
    directory: wgpu::Buffer,
    /// The bias that the directory was written with, unless it is out of date.
    written: Option<Option<f32>>,
    /// Whether the cache knows every texture's pins. It is told once a frame, as that goes over all of them.
    is_pinned: bool,
}

impl Textures {
    /// Memory is taken as pages arrive.
    ///
    /// # Errors
    /// If an option is out of range, or the budget or the device falls short.
    pub fn new(gpu: &Gpu, options: &Options, pages: TextureOptions) -> Result<Self, TextureError> {
        let (gpu_memory, TextureOptions { textures, page_size, storage }) = (options.gpu_memory, pages);
        require(
            [64, 128, 256, 512].contains(&page_size),
            format_args!("a page has 64, 128, 256 or 512 texels a side, not {page_size}"),
        )?;
        require(
            (1..=MAX_TEXTURES).contains(&textures),
            format_args!("a cache holds 1 to {MAX_TEXTURES} textures, not {textures}"),
        )?;
        let can_compress = gpu.device.features().contains(wgpu::Features::TEXTURE_COMPRESSION_BC);
        require(storage != Storage::Bc7 || can_compress, "this device was opened without BC compression")?;

        let shape = PageShape { size: UVec3::new(page_size, page_size, 1), border: BORDER };
        let typical =
            Metadata::new(SampleType::U8, StoredLevel::halvings(UVec3::new(TYPICAL_SIDE, TYPICAL_SIDE, 1), 1));
        let typical: Vec<_> =
            Pyramid::new(&typical, shape, 0).map(|pyramid| pyramid.with_tail(&typical)).into_iter().collect();
        let own = u64::from(textures) * size_of::<TextureRecord>() as u64;
        let layers = typical.iter().cycle().take(textures as usize).collect();
        let capacity = Capacity {
            budget: gpu_memory.saturating_sub(own),
            texel: storage.format(),
            layers,
            labels: 0,
            batched: false,
        };
        let mut cache = PageCache::new(gpu, options.ram / 8, &capacity).map_err(|error| match error {
            PagingError::Budget { needed, .. } => {
                PagingError::Budget { given: gpu_memory, needed: (needed + own).next_multiple_of(1 << 20) }
            }
            other => other,
        })?;
        let directory = gpu.buffer("textures", own, BufferUsages::STORAGE | BufferUsages::COPY_DST);
        cache.set_directory(directory.clone());
        Ok(Self {
            gpu: gpu.clone(),
            cache,
            options: options.clone(),
            pages,
            entries: Vec::new(),
            directory,
            written: None,
            is_pinned: true,
        })
    }

    /// A cache of these textures and no others, numbered in order. They have all of the RAM budget between them.
    pub(crate) fn of_all(
        gpu: &Gpu,
        options: &Options,
        pages: TextureOptions,
        all: Vec<Texture>,
    ) -> Result<Self, TextureError> {
        let mut textures = Self::new(gpu, options, TextureOptions { textures: all.len().max(1) as u32, ..pages })?;
        textures.entries.resize(all.len(), None);
        for (id, entry) in (0..).zip(Entry::together(all, options, pages, textures.cache.shape())?) {
            textures.show(TextureId(id), entry)?;
        }
        Ok(textures)
    }

    /// Goes on with this device and budget, as after the device was lost or ran out of memory. Every texture keeps its
    /// id, its paint and, if they still fit, its pins. Pipelines have to be made anew, with the new [`Self::layout`].
    ///
    /// # Errors
    /// As for [`Self::new`]. Then nothing changes.
    pub fn move_to(&mut self, gpu: &Gpu, gpu_memory: u64) -> Result<(), TextureError> {
        let mut options = self.options.clone();
        options.gpu_memory = gpu_memory;
        let mut moved = Self::new(gpu, &options, self.pages)?;
        moved.entries.resize(self.entries.len(), None);
        let mut room = moved.cache.slots() as usize / 2;
        for (id, mut entry) in (0..).zip(&self.entries).filter_map(|(id, entry)| Some((id, entry.clone()?))) {
            match room.checked_sub(entry.pins.len()) {
                Some(left) => room = left,
                None => entry.pins.clear(),
            }
            moved.show(TextureId(id), entry)?;
        }
        *self = moved;
        Ok(())
    }

    /// Its coarsest pages start to load with the next frame.
    ///
    /// # Errors
    /// If the cache is full or has other texels, or the texture's share of the RAM budget cannot hold its chunks.
    pub fn add(&mut self, texture: Texture) -> Result<TextureId, TextureError> {
        let index = self.entries.iter().position(Option::is_none).unwrap_or(self.entries.len());
        require(
            index < self.pages.textures as usize,
            format_args!("this cache was made for {} textures", self.pages.textures),
        )?;
        let entry = Entry::new(texture, &self.options, self.pages, self.cache.shape())?;
        self.entries.resize_with(self.entries.len().max(index + 1), || None);
        self.show(TextureId(index as u32), entry).map(|()| TextureId(index as u32))
    }

    /// Frees its pages, and whatever was painted on it. A later texture may get its id.
    ///
    /// # Errors
    /// If there is no such texture.
    pub fn remove(&mut self, id: TextureId) -> Result<(), TextureError> {
        self.cache.remove(self.entry(id)?.id);
        (self.entries[id.0 as usize], self.written) = (None, None);
        Ok(())
    }

    /// Changes a texture's time point, channels, windows, wrapping or filter. Pages that are still right stay.
    ///
    /// # Errors
    /// If the change is not valid, or is to the dataset, the kind of content or whether it is writable.
    pub fn update(&mut self, id: TextureId, change: impl FnOnce(&mut Texture)) -> Result<(), TextureError> {
        let changed = self.entry(id)?.changed(change)?;
        if changed.layer != self.entry(id)?.layer {
            return self.remove(id).and_then(|()| self.show(id, changed));
        }
        (self.entries[id.0 as usize], self.written) = (Some(changed), None);
        self.view_changed();
        Ok(())
    }

    /// Keeps these rectangles of a texture resident, in place of those pinned before. Each is a corner and a size in
    /// full-resolution texels, and the finest level to keep.
    ///
    /// # Errors
    /// If a rectangle leaves the texture, or all pinned pages together would take more than half of the cache.
    pub fn pin(&mut self, id: TextureId, rectangles: &[([u32; 2], [u32; 2], u32)]) -> Result<(), TextureError> {
        let others =
            self.entries.iter().flatten().map(|entry| entry.pins.len()).sum::<usize>() - self.entry(id)?.pins.len();
        let pins =
            self.entry(id)?.pages_within(rectangles, (self.cache.slots() as usize / 2).saturating_sub(others))?;
        self.entries[id.0 as usize].iter_mut().for_each(|entry| entry.pins.clone_from(&pins));
        self.is_pinned = false;
        Ok(())
    }

    /// WGSL to put before a fragment or compute shader, for which the cache is bind group `group`. It defines these,
    /// which take a [`TextureId`]:
    ///
    /// ```wgsl
    /// fn sample_virtual(id: u32, uv: vec2f, ddx: vec2f, ddy: vec2f) -> vec4f
    /// fn sample_virtual_level(id: u32, uv: vec2f, lod: f32) -> vec4f
    /// // In texels, at origin + offset, for textures too large for a float to address.
    /// fn sample_virtual_texels(id: u32, origin: vec2i, offset: vec2f, ddx: vec2f, ddy: vec2f) -> vec4f
    /// ```
    ///
    /// # Errors
    /// Only if brickyard's own shaders are broken.
    pub fn wgsl(&self, group: u32) -> Result<String, TextureError> {
        Ok(shaders::library(self.cache.shader(), group)?)
    }

    /// The layout of [`Self::bind_group`].
    pub fn layout(&self) -> &wgpu::BindGroupLayout {
        self.cache.layout()
    }

    /// Acts on what earlier frames asked for, and uploads a bounded number of pages. It never waits.
    ///
    /// # Errors
    /// If a page cannot be read, or the device fails.
    pub fn begin_frame(&mut self) -> Result<(), TextureError> {
        self.send_pins();
        self.cache.stream()?;
        self.write_directory(Some(self.cache.status().coarsening));
        Ok(self.cache.begin_frame()?)
    }

    /// For this frame's passes.
    pub fn bind_group(&mut self) -> wgpu::BindGroup {
        self.cache.bind_group()
    }

    /// Gathers which pages this frame's passes used and missed.
    pub fn end_frame(&mut self, encoder: &mut wgpu::CommandEncoder) -> CacheStatus {
        self.cache.end_frame(encoder);
        self.status()
    }

    /// Says that the next frame samples other places, so that it does not count as [settled](CacheStatus::settled) yet.
    pub fn view_changed(&mut self) {
        self.cache.view_changed();
    }

    /// How far loading has got, and how much memory is held.
    pub fn status(&self) -> CacheStatus {
        self.cache.status()
    }

    /// The decoded and painted texels that it holds in RAM.
    pub fn ram_bytes(&self) -> u64 {
        let painted = self.entries.iter().flatten().filter_map(|entry| entry.edited.as_ref());
        self.cache.cached_bytes() + painted.map(|edited| edited.ram_bytes()).sum::<u64>()
    }

    pub(crate) fn entry(&self, id: TextureId) -> Result<&Entry, TextureError> {
        let entry = self.entries.get(id.0 as usize).and_then(Option::as_ref);
        entry.ok_or_else(|| TextureError::Invalid(format!("there is no texture {}", id.0)))
    }

    pub(crate) fn layers(&self) -> impl Iterator<Item = LayerId> {
        self.entries.iter().flatten().map(|entry| entry.id)
    }

    pub(crate) fn write_directory(&mut self, bias: Option<f32>) {
        if self.written.replace(bias) != Some(bias) {
            let record = |entry: &Option<Entry>| {
                entry.as_ref().map_or(TextureRecord::zeroed(), |entry| TextureRecord::new(entry, &self.cache, bias))
            };
            self.gpu.queue.write_buffer(
                &self.directory,
                0,
                bytemuck::cast_slice(&self.entries.iter().map(record).collect::<Vec<_>>()),
            );
        }
    }

    /// Drops all of a texture's pages.
    pub(crate) fn reload(&mut self, id: TextureId) -> Result<(), TextureError> {
        let entry = self.entry(id)?.clone();
        self.remove(id).and_then(|()| self.show(id, entry))
    }

    fn show(&mut self, id: TextureId, mut entry: Entry) -> Result<(), TextureError> {
        entry.id = self.cache.add(&Shown { layer: entry.layer.clone(), threshold: Vec4::MIN })?;
        (self.entries[id.0 as usize], self.written, self.is_pinned) = (Some(entry), None, false);
        Ok(())
    }

    pub(crate) fn send_pins(&mut self) {
        if !std::mem::replace(&mut self.is_pinned, true) {
            self.cache.pin(self.entries.iter().flatten().flat_map(|entry| {
                let pages = entry.pins.iter().copied().chain(entry.overview().map(|level| (level, UVec3::ZERO)));
                pages.map(|(level, position)| PageKey { layer: entry.id, level, position })
            }));
        }
    }
}
