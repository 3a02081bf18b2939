//! Draws a world.

mod ahead;
mod blocks;
mod census;
mod exact;
mod growth;
mod loads;
mod marks;
mod mirror;
mod pipelines;
mod policy;
mod pool;
mod props;
#[cfg(test)]
mod shader_tests;
mod table;
mod tree;
mod uniform;
mod uploads;
mod view;

use std::sync::Arc;

use brickyard_paging::{CacheStatus, DEPTH_FORMAT, Gpu, Lighting, TARGET_FORMAT, check_target};
use brickyard_streaming::Executor;
use wgpu::BufferUsages;

pub use self::view::{Eye, HDR_FORMAT, Light, PointLight, WorldTarget, WorldView};
use self::{
    marks::Marks,
    mirror::Mirror,
    pipelines::{Bindings, Pipelines, Variant},
    props::Props,
    uniform::FrameUniform,
    uploads::Uploads,
};
use crate::{
    VoxelBox, World,
    error::{Result, WorldError},
    scenery::Revision,
};

/// What a renderer holds on the GPU.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct GpuStatistics {
    /// Whether every block of every level is resident.
    pub is_whole: bool,
    /// The resident blocks, of all levels.
    pub blocks: u64,
    /// The bytes in use by resident full-resolution blocks, with their index at both its levels.
    pub finest_bytes: u64,
    /// The same for all coarser levels.
    pub coarse_bytes: u64,
    /// Models, instances, palettes and lamps.
    pub scenery_bytes: u64,
    /// The rest of the pool: unused, or left behind by edits.
    pub spare_bytes: u64,
    /// All that counts against the budget: the pool, and buffers for uploads and feedback.
    pub held_bytes: u64,
    /// The bytes sent so far.
    pub uploaded_bytes: u64,
    /// The times that the pool has grown.
    pub growths: u32,
}

/// The GPU's copy of one world.
struct Replica {
    watched: Revision,
    mirror: Mirror,
    props: Props,
}

/// What the last frame showed, and how many frames before it showed the same.
struct Shown {
    view: WorldView,
    clip: Option<VoxelBox>,
    coarsening: f32,
    sample: u32,
}

/// Draws a [`World`] within a budget of GPU memory.
///
/// It follows one world's edits. If it is given another, or another renderer has drawn that one, it starts afresh.
pub struct WorldRenderer {
    gpu: Gpu,
    budget: u64,
    executor: Arc<dyn Executor>,
    pipelines: Pipelines,
    uniform: wgpu::Buffer,
    /// Taken while it is worked on, so that an error never leaves half of one.
    replica: Option<Replica>,
    last: Option<Shown>,
    /// Whether the replica has changed since the last frame.
    is_changed: bool,
    means: Option<wgpu::Buffer>,
}

impl WorldRenderer {
    /// `gpu_memory` is a ceiling on the bytes of data held, during growth too. Blocks are loaded on the executor.
    pub fn new(gpu: &Gpu, gpu_memory: u64, executor: Arc<dyn Executor>) -> Self {
        let uniform = gpu.uniform::<FrameUniform>("world frame");
        let (pipelines, gpu, (replica, last, is_changed, means)) =
            (Pipelines::new(gpu), gpu.clone(), Default::default());
        Self { gpu, budget: gpu_memory, executor, pipelines, uniform, replica, last, is_changed, means }
    }

    /// The limits to request of an adapter that has `available`. WebGPU's defaults work too, but with them the pool
    /// stops at 128 MiB.
    pub fn limits(available: &wgpu::Limits) -> wgpu::Limits {
        wgpu::Limits {
            max_buffer_size: available.max_buffer_size.min(pool::MOST_BYTES),
            max_storage_buffer_binding_size: available.max_storage_buffer_binding_size.min(pool::MOST_BYTES),
            ..Default::default()
        }
    }

    /// Grows the pool once, ahead of this many more bytes.
    ///
    /// # Errors
    /// If they do not fit, and as for [`Self::upload`].
    pub fn reserve(&mut self, world: &mut World, bytes: u64) -> Result<()> {
        let replica = self.follow(world)?;
        let pool = &mut self.replica.insert(replica).mirror.blocks.pool;
        if pool.reserve(bytes)? { Ok(()) } else { Err(pool.overflow(&bytesize::ByteSize(bytes).to_string())) }
    }

    /// Sends the GPU the world's changes now. [`Self::draw`] does so too.
    ///
    /// # Errors
    /// If a budget or the device cannot hold what is not paged.
    pub fn upload(&mut self, world: &mut World) -> Result<()> {
        self.replica = Some(self.follow(world)?);
        Ok(())
    }

    /// Encodes a frame, and never waits. What is still loading is drawn from coarser levels.
    ///
    /// Submit the encoder before the renderer is used again.
    ///
    /// # Errors
    /// If the view or a target makes no sense, a block does not load, and as for [`Self::upload`].
    pub fn draw<'a>(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        world: &mut World,
        view: &WorldView,
        target: impl Into<WorldTarget<'a>>,
    ) -> Result<CacheStatus> {
        let target = target.into();
        view.validate()?;
        check_targets(view, &target).map_err(WorldError::Invalid)?;
        let means = (view.samples > 1).then(|| self.means(view)).transpose()?;

        let mut replica = self.follow(world)?;
        let Replica { mirror, props, .. } = &mut replica;
        let last = self.last.take().filter(|last| last.view == *view && last.clip == world.clip);
        if last.is_none() {
            mirror.view_changed();
        }
        props.follow_lamps(mirror, &view.light.points, world.store.grid.origin)?;
        let is_changed =
            mirror.stream(&mut world.store, view.eye.rays(view.size).origin[0])? | std::mem::take(&mut self.is_changed);
        let (frame, coarsening) = (mirror.commit(), mirror.coarsening());
        let sample = last.filter(|last| !is_changed && last.coarsening == coarsening && means.is_some());
        let sample = sample.map_or(0, |last| last.sample.saturating_add(1));
        let uniform = FrameUniform { sample, ..replica.uniform(world, view, coarsening) };
        replica.mirror.blocks.pool.uploads.write_whole(encoder, &self.uniform, bytemuck::bytes_of(&uniform));

        let variant = Variant {
            paged: replica.mirror.policy.is_some(),
            levels: view.level.is_none(),
            accumulates: means.is_some(),
            hdr: target.color.texture().format() == HDR_FORMAT,
            depth: target.depth.is_some(),
            host_depth: target.host_depth.is_some(),
            ..replica.variant(view)
        };
        let mirror = &mut self.replica.insert(replica).mirror;
        let bindings = Bindings {
            uniform: &self.uniform,
            pool: &mirror.blocks.pool.buffer,
            marks: variant.paged.then_some(&mirror.marks.buffer),
            pixels: means.as_ref(),
            color: target.color,
            depth: target.depth,
            host_depth: target.host_depth,
        };
        self.pipelines.trace(&self.gpu, encoder, variant, &bindings, view.size)?;
        if variant.paged {
            mirror.marks.send(encoder, frame);
        }
        self.last = Some(Shown { view: view.clone(), clip: world.clip, coarsening, sample });

        let mut status = CacheStatus::default();
        (status.has_floor, status.coarsening) = (true, coarsening);
        status.settled = mirror.is_settled() && sample >= view.samples - 1;
        (status.resident_pages, status.loaded_pages) = (mirror.blocks.residents.len() as u32, mirror.blocks.placed);
        (status.pending_pages, status.table_bytes) = (mirror.pending(), 4 * world.store.grid.len() as u64);
        status.gpu_bytes = held_bytes(mirror, self.budget);
        Ok(status)
    }

    /// What it holds.
    pub fn statistics(&self) -> GpuStatistics {
        let Some(Replica { mirror, props, .. }) = &self.replica else { return GpuStatistics::default() };
        let (blocks, grid) = (&mirror.blocks, &mirror.blocks.table.grid);
        let finest_entries = u64::from(grid.levels[0].padded.element_product());
        let mut words = [finest_entries, grid.len() as u64 - finest_entries];
        blocks.residents.iter().for_each(|(key, resident)| words[key.level().min(1)] += resident.live_bytes() / 4);
        GpuStatistics {
            is_whole: mirror.policy.is_none(),
            blocks: blocks.residents.len() as u64,
            finest_bytes: 4 * words[0],
            coarse_bytes: 4 * words[1],
            scenery_bytes: props.bytes(),
            spare_bytes: blocks.pool.buffer.size().saturating_sub(4 * (words[0] + words[1]) + props.bytes()),
            held_bytes: held_bytes(mirror, self.budget),
            uploaded_bytes: blocks.pool.uploads.sent_bytes,
            growths: blocks.pool.growths,
        }
    }

    /// Takes the replica, brought up to date.
    fn follow(&mut self, world: &mut World) -> Result<Replica> {
        self.gpu.poll()?;
        world.count_beside(0)?;
        let watched = std::mem::take(&mut world.watched);
        let known = self.replica.take().filter(|replica| replica.watched == watched);
        let (mut mirror, mut props) = match known {
            Some(Replica { mirror, props, .. }) => (mirror, props),
            None => (Mirror::new(&self.gpu, self.budget, self.executor.clone(), &mut world.store)?, Props::default()),
        };
        mirror.blocks.pool.tend()?;
        self.is_changed |= mirror.follow_edits(&mut world.store)?;
        self.is_changed |= props.follow(&mut mirror, &world.scenery, world.store.grid.origin)?;
        mirror.blocks.flush();
        world.store.drop_clean();
        Ok(Replica { watched: world.watched, mirror, props })
    }

    /// A buffer for the mean of each pixel's samples.
    fn means(&mut self, view: &WorldView) -> Result<wgpu::Buffer> {
        let bytes = 16 * view.size.as_u64vec2().element_product();
        if bytes > self.gpu.device.limits().max_storage_buffer_binding_size {
            return Err(WorldError::Limit(
                "a frame's samples need more than the device's max_storage_buffer_binding_size".into(),
            ));
        }
        let means = match self.means.take().filter(|means| means.size() == bytes) {
            Some(means) => means,
            None => self.gpu.allocate(bytes, || self.gpu.buffer("samples", bytes, BufferUsages::STORAGE))?,
        };
        Ok(self.means.insert(means).clone())
    }
}

impl Replica {
    fn variant(&self, view: &WorldView) -> Variant {
        let glass = view.lighting == Lighting::Presentation && self.props.has_glass();
        Variant { lighting: view.lighting, instances: self.props.has_instances(), glass, ..Variant::default() }
    }

    fn uniform(&self, world: &World, view: &WorldView, coarsening: f32) -> FrameUniform {
        let shown = view.clip.or(world.clip).map_or(world.occupied(), |clip| clip.intersection(world.occupied()));
        FrameUniform::new(view, &self.mirror.blocks.table, &self.props, shown, coarsening)
    }
}

fn held_bytes(mirror: &Mirror, budget: u64) -> u64 {
    mirror.blocks.pool.held_bytes() + Uploads::bytes_for(budget) + Marks::bytes_for(&mirror.blocks.table.grid)
}

fn check_targets(view: &WorldView, target: &WorldTarget) -> Result<(), String> {
    let check = |name, given, format| check_target(name, given, format, view.size);
    let is_hdr = target.color.texture().format() == HDR_FORMAT;
    check("colour target", target.color, Some(if is_hdr { HDR_FORMAT } else { TARGET_FORMAT }))?;
    target.depth.map_or(Ok(()), |depth| check("depth target", depth, Some(DEPTH_FORMAT)))?;
    target.host_depth.map_or(Ok(()), |host| check("host's depth", host, None))
}
