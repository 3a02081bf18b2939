//! The final picture at any budget: tile by tile, rays pause at a missing page and resume once it is there.

use brickyard_paging::{Gpu, Mosaic, PageCache, PagingError, Readback, check_pixel};
use brickyard_pyramid::Region;
use bytemuck::{Pod, Zeroable};
use glam::{DVec3, UVec2};
use wgpu::BufferUsages;

use crate::{
    DEPTH_FORMAT, Detail, Lighting, Picture, View, VolumeError, VolumeRenderer,
    canvas::{Canvas, ResolveUniform},
    renderer::{Outputs, Prepared},
    uniform::Shot,
    variant::{Pass, Variant},
};

/// The texture reads in one submission. The slowest GPUs do this well within a driver's watchdog.
const READS_PER_SUBMISSION: u32 = 1 << 29;

/// `Round` in `exact.wgsl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct RoundUniform {
    pub(crate) resume: u32,
    pub(crate) quota: u32,
    pub(crate) lookahead: u32,
    padding: u32,
}

/// The size of `Progress` in `march.wgsl`.
pub(crate) fn ray_bytes(lanes: usize) -> u64 {
    (112 + 8 * lanes as u64).next_multiple_of(16)
}

/// Which pixels have a depth.
#[derive(Clone, Copy, PartialEq)]
enum Depths {
    None,
    Solid,
    /// Mostly clear ones too.
    Any,
}

/// What lasts from tile to tile.
struct Tiler<'a> {
    prepared: Prepared<'a>,
    variant: Variant,
    depths: Depths,
    side: UVec2,
    picture: wgpu::Texture,
    depth: Option<wgpu::Texture>,
    group: wgpu::BindGroup,
    uniform: wgpu::Buffer,
    /// As `march.wgsl` describes it.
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
    pub async fn render(&mut self, view: &View, progress: impl FnMut(f64)) -> Result<Picture, VolumeError> {
        Ok(self.render_region(view, Region::whole(view.size.extend(1)), Depths::None, progress).await?.0)
    }

    /// As [`Self::render`], with the physical distance along each ray to its first surface, or infinity.
    ///
    /// # Errors
    /// As for [`Self::render`].
    pub async fn render_with_depth(
        &mut self,
        view: &View,
        progress: impl FnMut(f64),
    ) -> Result<(Picture, Vec<f32>), VolumeError> {
        self.render_region(view, Region::whole(view.size.extend(1)), Depths::Solid, progress).await
    }

    /// The point at full resolution that shows most in a pixel, if any shows.
    ///
    /// # Errors
    /// As for [`Self::render`].
    pub async fn point_at(&mut self, view: &View, pixel: UVec2) -> Result<Option<DVec3>, VolumeError> {
        check_pixel(pixel, view.size).map_err(VolumeError::View)?;
        let lighting = if view.lighting == Lighting::None { view.lighting } else { Lighting::Shaded };
        let sharp = View { detail: Detail::Level(0), samples: 1, lighting, ..view.clone() };
        let region = Region { start: pixel.extend(0), end: pixel.extend(0) + 1 };
        let distance = f64::from(self.render_region(&sharp, region, Depths::Any, |_| {}).await?.1[0]);
        let (origin, direction) = view.camera.ray(pixel.as_dvec2() + 0.5, view.size);
        Ok(distance.is_finite().then(|| origin + direction * distance))
    }

    /// Compiles what an exact picture of a view like this one starts with.
    ///
    /// # Errors
    /// As for [`Self::render`].
    pub fn compile_exact(&mut self, view: &View, with_depth: bool) -> Result<(), VolumeError> {
        let pass = self.exact_pass(view, if with_depth { Depths::Solid } else { Depths::None });
        self.compile_pass(&View { prefetch: 0, ..view.clone() }, pass)
    }

    fn exact_pass(&self, view: &View, depths: Depths) -> impl FnOnce(&PageCache) -> Pass + use<> {
        let (presentation, jitter, is_software) = (view.has_shadows(), view.samples > 1, self.gpu.is_software());
        let surface = presentation || depths != Depths::None;
        let deferred = surface || jitter || view.background[3] < 1.0;
        let pass =
            Pass { exact: true, lockstep: self.lockstep, jitter, deferred, surface, presentation, ..Pass::default() };
        move |cache| Pass { snapped: cache.is_padded(), by_hand: is_software && !cache.is_padded(), ..pass }
    }

    async fn render_region(
        &mut self,
        view: &View,
        region: Region,
        depths: Depths,
        mut progress: impl FnMut(f64),
    ) -> Result<(Picture, Vec<f32>), VolumeError> {
        let pass = self.exact_pass(view, depths);
        let prepared = self.prepare(&View { prefetch: 0, ..view.clone() })?;
        let pass = pass(prepared.cache);
        let (gpu, variant, mut canvas) = (prepared.gpu, Variant::new(view, prepared.layers.lanes, pass), None);
        let mut tiler = Tiler::new(prepared, variant, depths, region.size().truncate());

        let (mut mosaic, mut done) = (Mosaic::new(region, depths != Depths::None), 0);
        let all = (region.count() * u64::from(view.samples)) as f64;
        for tile in mosaic.tiles(tiler.side) {
            for sample in 0..view.samples {
                let shot = Shot {
                    origin: tile.start.truncate(),
                    size: tile.size().truncate(),
                    sample,
                    ..Shot::whole(view.size)
                };
                tiler
                    .sample(&shot, &mut canvas, |part| progress((done as f64 + part * tile.count() as f64) / all))
                    .await?;
                done += tile.count();
            }
            mosaic.read(gpu, tile, &tiler.picture, tiler.depth.as_ref()).await?;
        }
        Ok(mosaic.finish())
    }
}

impl<'a> Tiler<'a> {
    fn new(prepared: Prepared<'a>, variant: Variant, depths: Depths, size: UVec2) -> Self {
        let (gpu, layers) = (prepared.gpu, variant.layers());
        // A tile's rays should find the pages just ahead of them all resident at once.
        let side: u32 = match prepared.cache.slots() as usize / layers {
            _ if prepared.cache.holds_everything() => 512,
            ..128 => 128,
            128..1024 => 256,
            _ => 512,
        };
        let side =
            UVec2::new(side, side >> u32::from(variant.pass.presentation && layers * variant.lanes > 4)).min(size);
        let rays = side.element_product() << u32::from(variant.pass.presentation);
        let uniform = gpu.uniform::<RoundUniform>("round");
        let states = gpu.buffer("rays", u64::from(rays) * ray_bytes(layers * variant.lanes), BufferUsages::STORAGE);
        let usage = BufferUsages::STORAGE | BufferUsages::COPY_SRC | BufferUsages::COPY_DST;
        let tally = gpu.buffer("tally", 4 * (3 + layers as u64), usage);
        let reads_per_sample = layers as u32 + if prepared.layers.view.is_shaded() { 2 } else { 0 };
        Self {
            group: gpu.bind(
                &prepared.pipelines.tile_layout,
                [&uniform, &states, &tally].map(wgpu::Buffer::as_entire_binding),
            ),
            picture: Picture::target(gpu, side),
            depth: (depths != Depths::None).then(|| gpu.texture("depth", side, DEPTH_FORMAT)),
            tally_readback: gpu.buffer("tally readback", tally.size(), Readback::USAGE),
            // The upper limit also keeps a ray inside the software driver's cap on loop iterations.
            quota: (READS_PER_SUBMISSION / rays).min(4096) / reads_per_sample,
            lookahead: 2,
            prepared,
            variant,
            depths,
            side,
            uniform,
            tally,
        }
    }

    /// Adds one sample to each pixel of a tile. `progress` is told the fraction done.
    async fn sample(
        &mut self,
        shot: &Shot,
        canvas: &mut Option<Canvas>,
        mut progress: impl FnMut(f64),
    ) -> Result<(), VolumeError> {
        let (gpu, variant): (&Gpu, _) = (self.prepared.gpu, self.variant.clone());
        let picture = self.picture.create_view(&Default::default());
        self.prepared.aim(shot, 0)?;
        if !variant.pass.deferred {
            return self.finish(&variant, &Outputs::new(&picture), shot.size, progress).await;
        }
        let canvas = Canvas::fit(canvas, gpu, self.side, variant.pass);
        self.finish(&variant, &canvas.outputs(variant.pass, None), shot.size, &mut progress).await?;
        if variant.pass.presentation {
            let secondary = variant.secondary();
            self.finish(&secondary, &canvas.outputs(secondary.pass, None), shot.size, |_| {}).await?;
        }
        let mut settings = ResolveUniform::new(&self.prepared, shot.size, shot.size);
        (settings.weight, settings.straight, settings.faint) =
            (1.0 / (shot.sample + 1) as f32, 1, (self.depths == Depths::Any).into());
        let depth =
            self.depth.as_ref().filter(|_| shot.sample == 0).map(|depth| depth.create_view(&Default::default()));
        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        canvas.resolve(&mut self.prepared, &mut encoder, (variant.pass, settings), (&picture, depth.as_ref()))?;
        gpu.queue.submit([encoder.finish()]);
        Ok(())
    }

    /// Marches the rays of one pass to their ends.
    async fn finish(
        &mut self,
        variant: &Variant,
        outputs: &Outputs<'_>,
        size: UVec2,
        mut progress: impl FnMut(f64),
    ) -> Result<(), VolumeError> {
        let layers = self.prepared.layers;
        let volumes: Vec<Vec<_>> = layers
            .volumes
            .iter()
            .map(|volume| volume.layers.iter().map(|&place| layers.ids[0][place]).collect())
            .collect();
        let is_ordered = volumes.len() == 1 && !variant.pass.secondary;
        let order = |volume: usize, level: u8, pages: Region| {
            let (view, volume) = (&layers.view, &layers.volumes[volume]);
            let own = &volume.pyramid.levels[usize::from(level)];
            let eye = volume.eye_in_pages(view, own).floor();
            let away = if view.camera.height.is_some() {
                // Parallel rays all cross the faces of pages in the same sense.
                let forward = volume.world_from_voxel.matrix3.inverse() * view.camera.basis()[2];
                DVec3::select(
                    forward.cmplt(DVec3::ZERO),
                    eye - (pages.end - 1).as_dvec3(),
                    pages.start.as_dvec3() - eye,
                )
            } else {
                // Each step from page to page takes a ray further from the eye's page along some axis.
                (eye.clamp(pages.start.as_dvec3(), (pages.end - 1).as_dvec3()) - eye).abs()
            };
            match is_ordered {
                true => (level, away.element_sum() as i64),
                false => (0, (away * own.scale * volume.spacing() / layers.unit()).element_sum() as i64),
            }
        };

        let all = u64::from(size.element_product()) << u32::from(variant.pass.secondary);
        let mut running = all;
        for round in 0.. {
            let tally = self.round(variant, outputs, size, round > 0).await?;
            let (finished, paused) = (u64::from(tally[0]), u64::from(tally[1]));
            // A submission that a watchdog cut short may still be reported as done.
            if finished + paused != running {
                let lost = format!("only {} of a tile's {running} rays came back", finished + paused);
                return Err(PagingError::Device(lost).into());
            }
            running = paused;
            progress(1.0 - running as f64 / all as f64);
            let mut feedback = self.prepared.cache.feedback().await?;
            if running == 0 {
                break;
            }
            feedback.urgent =
                tally[3..].iter().filter(|_| !is_ordered).filter_map(|entry| entry.checked_sub(1)).collect();
            self.lookahead = self.prepared.cache.serve(&feedback, self.lookahead, &volumes, order).await?;
        }
        Ok(())
    }

    async fn round(
        &mut self,
        variant: &Variant,
        outputs: &Outputs<'_>,
        size: UVec2,
        resume: bool,
    ) -> Result<Vec<u32>, VolumeError> {
        let gpu = self.prepared.gpu;
        let uniform = RoundUniform { resume: resume.into(), quota: self.quota, lookahead: self.lookahead, padding: 0 };
        gpu.queue.write_buffer(&self.uniform, 0, bytemuck::bytes_of(&uniform));
        // Reports on earlier, interactive frames would leave no room for this one's.
        self.prepared.cache.feedback().await?;

        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        encoder.clear_buffer(&self.tally, 0, None);
        self.prepared.cache.begin_frame()?;
        self.prepared.march(&mut encoder, (variant, 0), (outputs, Some(&self.group)), size)?;
        self.prepared.cache.end_frame(&mut encoder);
        encoder.copy_buffer_to_buffer(&self.tally, 0, &self.tally_readback, 0, None);
        let mut readback = Readback::new(&encoder, &self.tally_readback, self.tally.size());
        gpu.queue.submit([encoder.finish()]);
        gpu.finish().await?;
        Ok(readback.read(bytemuck::pod_collect_to_vec).await?)
    }
}
