//! The final picture at any budget: tile by tile, rays pause at a missing page and resume once it is there.

use brickyard_paging::{Gpu, PagingError, Readback};
use brickyard_pyramid::Region;
use bytemuck::{Pod, Zeroable};
use glam::{DVec3, UVec2};
use wgpu::{BufferUsages, TextureUsages};

use crate::{TARGET_FORMAT, View, VolumeError, VolumeRenderer, renderer::Prepared, uniform::eye_in_pages};

/// The texture reads in one submission. The slowest GPUs do this well within a driver's watchdog.
const READS_PER_SUBMISSION: u32 = 1 << 28;

/// Eight-bit display values.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Picture {
    /// In pixels.
    pub size: UVec2,
    /// Red, green, blue and alpha, row by row from the top.
    pub rgba: Vec<u8>,
}

impl Picture {
    /// Reads the top left of a [`TARGET_FORMAT`] texture that has `COPY_SRC` usage.
    ///
    /// # Errors
    /// If the device fails.
    pub async fn read(gpu: &Gpu, texture: &wgpu::Texture, size: UVec2) -> Result<Self, PagingError> {
        let pitch = (4 * size.x).next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT);
        let buffer = gpu.buffer("picture", u64::from(pitch) * u64::from(size.y), Readback::USAGE);
        let layout = wgpu::TexelCopyBufferLayout { offset: 0, bytes_per_row: Some(pitch), rows_per_image: None };
        let extent = wgpu::Extent3d { width: size.x, height: size.y, depth_or_array_layers: 1 };
        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        encoder.copy_texture_to_buffer(
            texture.as_image_copy(),
            wgpu::TexelCopyBufferInfo { buffer: &buffer, layout },
            extent,
        );
        let mut readback = Readback::new(&encoder, &buffer, buffer.size());
        gpu.queue.submit([encoder.finish()]);
        gpu.wait()?;
        let unpadded = |bytes: &[u8]| {
            bytes.chunks(pitch as usize).map(|row| &row[..4 * size.x as usize]).collect::<Vec<_>>().concat()
        };
        Ok(Self { size, rgba: readback.read(unpadded).await? })
    }

    /// A texture that can be drawn into and [read](Self::read).
    pub fn target(gpu: &Gpu, size: UVec2) -> wgpu::Texture {
        gpu.device.create_texture(&wgpu::TextureDescriptor {
            label: Some("picture"),
            size: wgpu::Extent3d { width: size.x, height: size.y, depth_or_array_layers: 1 },
            mip_level_count: 1,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format: TARGET_FORMAT,
            usage: TextureUsages::STORAGE_BINDING | TextureUsages::COPY_SRC | TextureUsages::TEXTURE_BINDING,
            view_formats: &[],
        })
    }

    fn paste(&mut self, tile: &Self, at: Region) {
        let whole = Region::whole(self.size.extend(1));
        Region::copy_overlap(at, tile.rgba.as_chunks::<4>().0, whole, self.rgba.as_chunks_mut().0);
    }
}

/// `Tile` in `exact.wgsl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct TileUniform {
    pub(crate) origin: UVec2,
    pub(crate) size: UVec2,
    pub(crate) resume: u32,
    pub(crate) quota: u32,
    pub(crate) lookahead: u32,
    padding: u32,
}

/// The size of `Progress` in `march.wgsl`.
pub(crate) fn ray_bytes(channels: usize) -> u64 {
    4 * (4 + channels as u64)
}

/// What lasts from tile to tile.
struct Tiler<'a> {
    view: &'a View,
    prepared: Prepared<'a>,
    pipeline: wgpu::ComputePipeline,
    groups: [wgpu::BindGroup; 2],
    uniform: wgpu::Buffer,
    /// The rays that finished, and those that paused, in one round.
    tally: wgpu::Buffer,
    tally_readback: wgpu::Buffer,
    quota: u32,
    lookahead: u32,
}

impl VolumeRenderer {
    /// The picture with every page that it needs. The budget changes how long this takes, never the result.
    /// `progress` is told the fraction done.
    ///
    /// # Errors
    /// If the view is invalid, a page cannot be read, or the budget or the device falls short.
    pub async fn render(&mut self, view: &View, mut progress: impl FnMut(f64)) -> Result<Picture, VolumeError> {
        let prepared = self.prepare(view)?;
        let gpu = prepared.gpu;
        // A tile's rays should find the pages just ahead of them all resident at once.
        let side: u32 = match prepared.cache.slots() as usize / view.channels.len() {
            ..128 => 128,
            128..1024 => 256,
            _ => 512,
        };
        let target = Picture::target(gpu, UVec2::splat(side));
        let mut tiler = Tiler::new(view, prepared, &target)?;
        let whole = Region::whole(view.size.extend(1));
        let mut picture = Picture { size: view.size, rgba: vec![0; 4 * whole.count() as usize] };
        let mut done = 0;
        let tile_size = UVec2::splat(side).extend(1);
        for tile in whole.tiles(tile_size).positions().map(|index| Region::tile(index, tile_size, whole.end)) {
            tiler.finish(tile, |rays| progress((done + rays) as f64 / whole.count() as f64)).await?;
            picture.paste(&Picture::read(gpu, &target, tile.size().truncate()).await?, tile);
            done += tile.count();
        }
        Ok(picture)
    }
}

impl<'a> Tiler<'a> {
    fn new(view: &'a View, prepared: Prepared<'a>, target: &wgpu::Texture) -> Result<Self, VolumeError> {
        let gpu = prepared.gpu;
        let pixels = target.width() * target.height();
        let uniform =
            gpu.buffer("tile", size_of::<TileUniform>() as u64, BufferUsages::UNIFORM | BufferUsages::COPY_DST);
        let rays = gpu.buffer("rays", u64::from(pixels) * ray_bytes(view.channels.len()), BufferUsages::STORAGE);
        let tally = gpu.buffer("tally", 8, BufferUsages::STORAGE | BufferUsages::COPY_SRC | BufferUsages::COPY_DST);
        let tile_group =
            gpu.bind(&prepared.pipelines.tile_layout, &[&uniform, &rays, &tally].map(wgpu::Buffer::as_entire_binding));
        let reads_per_sample = view.channels.len() as u32 * if view.is_shaded() { 9 } else { 1 };
        Ok(Self {
            view,
            pipeline: prepared.pipelines.get(gpu, prepared.cache, view, true)?,
            groups: [prepared.bind(&target.create_view(&Default::default()), 0.0)?, tile_group],
            prepared,
            uniform,
            tally,
            tally_readback: gpu.buffer("tally readback", 8, Readback::USAGE),
            // The upper limit also keeps a ray inside the software driver's cap on loop iterations.
            quota: (READS_PER_SUBMISSION / pixels).min(4096) / reads_per_sample,
            lookahead: 2,
        })
    }

    /// Marches a tile's rays to their ends. `progress` is told how many have got there.
    async fn finish(&mut self, tile: Region, mut progress: impl FnMut(u64)) -> Result<(), VolumeError> {
        let pyramid = self.prepared.pyramid();
        let eye_page = |level| eye_in_pages(self.view, self.prepared.dataset.metadata(), &pyramid, level).floor();
        let eyes: Vec<DVec3> = pyramid.levels.iter().map(eye_page).collect();
        // Each step from page to page takes a ray further from the eye's page along some axis.
        let order = |level: u8, pages: Region| {
            let eye = eyes[usize::from(level)];
            (level, (eye.clamp(pages.start.as_dvec3(), (pages.end - 1).as_dvec3()) - eye).abs().element_sum() as u64)
        };

        let mut running = tile.count();
        for round in 0.. {
            let [finished, paused] = self.round(tile, round > 0).await?.map(u64::from);
            // A submission that a watchdog cut short may still be reported as done.
            if finished + paused != running {
                let lost = format!("only {} of a tile's {running} rays came back", finished + paused);
                return Err(PagingError::Device(lost).into());
            }
            running = paused;
            progress(tile.count() - running);
            let feedback = self.prepared.cache.feedback().await?;
            if running == 0 {
                break;
            }
            self.lookahead = self.prepared.cache.serve(&feedback, self.lookahead, order).await?;
        }
        Ok(())
    }

    async fn round(&mut self, tile: Region, resume: bool) -> Result<[u32; 2], VolumeError> {
        let (gpu, size) = (self.prepared.gpu, tile.size().truncate());
        let (quota, lookahead) = (self.quota, self.lookahead);
        let uniform =
            TileUniform { origin: tile.start.truncate(), size, resume: resume.into(), quota, lookahead, padding: 0 };
        gpu.queue.write_buffer(&self.uniform, 0, bytemuck::bytes_of(&uniform));
        // Reports on earlier, interactive frames would leave no room for this one's.
        self.prepared.cache.feedback().await?;

        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        encoder.clear_buffer(&self.tally, 0, None);
        self.prepared.march(&mut encoder, &self.pipeline, &self.groups.each_ref(), size)?;
        encoder.copy_buffer_to_buffer(&self.tally, 0, &self.tally_readback, 0, None);
        let mut readback = Readback::new(&encoder, &self.tally_readback, self.tally.size());
        gpu.queue.submit([encoder.finish()]);
        gpu.wait()?;
        Ok(readback.read(bytemuck::pod_read_unaligned).await?)
    }
}
