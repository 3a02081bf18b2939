//! Pictures that are the same at any budget: rays wait for the blocks that they come to.

use brickyard_paging::{DEPTH_FORMAT, Gpu, Mosaic, Picture};
use brickyard_pyramid::Region;
use glam::UVec2;
use wgpu::BufferUsages;

use super::{
    Replica, WorldRenderer, WorldView,
    pipelines::{Bindings, Variant},
};
use crate::{World, error::Result};

/// The pixels along the side of a tile, which bounds the state that rays keep and the work in one submission.
pub(super) const TILE: u32 = 512;
/// The size of `Progress` in `shader/exact.wgsl`.
pub(super) const PIXEL_BYTES: u64 = 176;

/// What each tile of a picture is drawn into, in turn.
struct Easel {
    color: wgpu::Texture,
    depth: wgpu::Texture,
    pixels: wgpu::Buffer,
}

impl Easel {
    fn new(gpu: &Gpu, size: UVec2) -> Result<Self> {
        let bytes = PIXEL_BYTES * u64::from(TILE * size.y.next_multiple_of(8));
        let pixels =
            gpu.allocate(bytes, || gpu.buffer("paused rays", bytes, BufferUsages::STORAGE | BufferUsages::COPY_DST))?;
        Ok(Self { color: Picture::target(gpu, size), depth: gpu.texture("depths", size, DEPTH_FORMAT), pixels })
    }
}

impl WorldRenderer {
    /// The final picture, and the distance along the ray through the middle of each pixel, infinite for a miss.
    ///
    /// The budget changes how long this takes, and never the result. `progress` is told the fraction done.
    ///
    /// # Errors
    /// If the view makes no sense, a block does not load, or the budget cannot hold a block beside what is not paged.
    pub async fn render(
        &mut self,
        world: &mut World,
        view: &WorldView,
        mut progress: impl FnMut(f64),
    ) -> Result<(Picture, Vec<f32>)> {
        view.validate()?;
        self.gpu.wait()?;
        let mut replica = self.follow(world)?;
        while replica.mirror.marks.next().await?.is_some() {}
        replica.props.follow_lamps(&mut replica.mirror, &view.light.points, world.store.grid.origin)?;

        let (mut mosaic, side) = (Mosaic::new(Region::whole(view.size.extend(1)), true), UVec2::splat(TILE));
        let (count, easel) = (mosaic.tiles(side).count(), Easel::new(&self.gpu, side.min(view.size))?);
        for (done, tile) in mosaic.tiles(side).enumerate() {
            let mut progress = |fraction| progress((done as f64 + fraction) / count as f64);
            self.render_tile(&mut replica, world, view, tile, &easel, &mut progress).await?;
            mosaic.read(&self.gpu, tile, &easel.color, Some(&easel.depth)).await?;
        }
        replica.mirror.view_changed();
        (self.replica, self.last) = (Some(replica), None);
        Ok(mosaic.finish())
    }

    async fn render_tile(
        &mut self,
        replica: &mut Replica,
        world: &mut World,
        view: &WorldView,
        tile: Region,
        easel: &Easel,
        progress: &mut impl FnMut(f64),
    ) -> Result<()> {
        let (gpu, size) = (&self.gpu, tile.size().truncate());
        let views = [&easel.color, &easel.depth].map(|texture| texture.create_view(&Default::default()));
        let variant = Variant { exact: true, ..replica.variant(view) };
        let mut uniform = replica.uniform(world, view, 0.0);
        (uniform.corner, uniform.miss_depth) = (tile.start.truncate(), f32::INFINITY);
        gpu.queue.write_buffer(&self.uniform, 0, bytemuck::bytes_of(&uniform));

        for round in 1.. {
            let (frame, mirror) = (replica.mirror.commit(), &mut replica.mirror);
            let bindings = Bindings {
                uniform: &self.uniform,
                pool: &mirror.blocks.pool.buffer,
                marks: Some(&mirror.marks.buffer),
                pixels: Some(&easel.pixels),
                color: &views[0],
                depth: Some(&views[1]),
                host_depth: None,
            };
            let mut encoder = gpu.device.create_command_encoder(&Default::default());
            if round == 1 {
                encoder.clear_buffer(&easel.pixels, 0, None);
            }
            self.pipelines.trace(gpu, &mut encoder, variant, &bindings, size)?;
            mirror.marks.send(&mut encoder, frame);
            gpu.queue.submit([encoder.finish()]);
            gpu.finish().await?;
            let Some(report) = mirror.marks.next().await?.filter(|report| report.unfinished > 0) else { break };
            let finished = 1.0 - f64::from(report.unfinished) / tile.count() as f64;
            progress(finished.max(f64::from(round) / f64::from(round + view.samples)));
            mirror.serve(&mut world.store, &report, view.eye.rays(view.size).origin[0]).await?;
        }
        Ok(())
    }
}
