//! Times edits, pool growth and moving instances in a world, and prints a line of JSON for each.
//!
//! `cargo run --release --example world_speed -- WORLD.vox [SEED [growth] [instances] [edits]]`

#![expect(clippy::print_stdout, reason = "the figures are its result")]

use std::{
    error::Error,
    time::{Duration, Instant},
};

use brickyard::{
    Gpu, World,
    glam::{Affine3A, IVec3, Quat, Vec3},
    native, wgpu,
    world::{self, BRICK, Instance, Model, SparseVoxels, VoxelBox, WorldOptions, WorldRenderer},
};
use serde_json::json;

type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

/// As in the `brickyard` command. Edits allocate and free on many threads at once.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const BUDGET: u64 = 8 << 30;

struct Random(u64);

impl Random {
    fn below(&mut self, end: u32) -> u32 {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (((self.0 >> 32) * u64::from(end)) >> 32) as u32
    }

    fn within(&mut self, region: VoxelBox) -> IVec3 {
        region.min + IVec3::from(region.size().to_array().map(|side| self.below(side) as i32))
    }
}

fn main() -> Result {
    let mut arguments = std::env::args().skip(1);
    let input = arguments.next().ok_or("usage: world_speed WORLD.vox [SEED [growth] [instances] [edits]]")?;
    let mut random = Random(arguments.next().map_or(Ok(1), |seed| seed.parse())?);
    let gpu = native::block_on(native::open_gpu(None))?;
    let mut world = world::open(&input, &WorldOptions::with_ram(BUDGET))?;
    let renderer = || Ok::<_, Box<dyn Error>>(WorldRenderer::new(&gpu, BUDGET, native::threads(None)?));
    let named: Vec<_> = arguments.collect();
    let is_wanted = |work: &str| named.is_empty() || named.iter().any(|name| name == work);
    if is_wanted("growth") {
        growth(&gpu, &mut world, &mut renderer()?)?;
    }
    if is_wanted("instances") {
        instances(&gpu, &mut world, &mut renderer()?, &mut random)?;
    }
    if is_wanted("edits") {
        edits(&gpu, &mut world, &mut renderer()?, &mut random)?;
    }
    Ok(())
}

fn milliseconds(work: impl FnOnce() -> Result) -> Result<f64> {
    let start = Instant::now();
    work().map(|()| 1e3 * start.elapsed().as_secs_f64())
}

/// Every frame adds a model, until the pool has grown three times. Each step gives the upload in which the buffers
/// are swapped, and the slowest from its start until the old one is freed. Both include that of the model.
fn growth(gpu: &Gpu, world: &mut World, renderer: &mut WorldRenderer) -> Result {
    let noise = |at: IVec3| at.dot(IVec3::new(1, 17, 101)) as u8;
    let model = Model::new(&SparseVoxels::from_fn(VoxelBox::cube(IVec3::ZERO, 64), noise))?;
    let (mut added, mut times) = (Vec::new(), Vec::new());
    renderer.upload(world)?;
    for _ in 0..3 {
        let (before, mut first, mut last) = (renderer.statistics(), None, usize::MAX);
        while times.len() < last {
            gpu.wait()?;
            std::thread::sleep(Duration::from_millis(1));
            added.push(world.scenery.add_model(model.clone()));
            times.push(milliseconds(|| Ok(renderer.upload(world)?))?);
            let now = renderer.statistics();
            first = first.or((now.held_bytes != before.held_bytes).then_some(times.len() - 1));
            last = if now.growths == before.growths { last } else { last.min(times.len() + 40) };
        }
        let slowest = times[first.unwrap_or(0)..].iter().copied().fold(0.0, f64::max);
        let to_bytes = renderer.statistics().held_bytes;
        let line = json!({
            "growth_ms": slowest,
            "swap_ms": times[last - 41],
            "frame_before_ms": times[first.unwrap_or(0).saturating_sub(1)],
            "to_bytes": to_bytes,
            "driver_stall_ms": driver_stall(gpu, to_bytes.min(gpu.device.limits().max_buffer_size))?,
        });
        println!("{line}");
    }
    added.into_iter().try_for_each(|id| Ok(world.scenery.remove_model(id).map(drop)?))
}

/// The slowest empty submission while another thread makes and frees a buffer. No renderer has a part in it.
fn driver_stall(gpu: &Gpu, bytes: u64) -> Result<f64> {
    std::thread::scope(|scope| {
        let (other, mut slowest) =
            (scope.spawn(|| drop(gpu.buffer("stall", bytes, wgpu::BufferUsages::STORAGE))), 0f64);
        while !other.is_finished() {
            slowest = slowest.max(milliseconds(|| Ok(_ = gpu.queue.submit([])))?);
            gpu.wait()?;
        }
        Ok(slowest)
    })
}

/// From working out each transform to the end of the upload.
fn instances(gpu: &Gpu, world: &mut World, renderer: &mut WorldRenderer, random: &mut Random) -> Result {
    let ball = SparseVoxels::from_fn(VoxelBox::cube(IVec3::splat(-8), 16), |at| u8::from(at.length_squared() < 50));
    let instance = Instance::new(world.scenery.add_model(Model::new(&ball)?), Affine3A::IDENTITY);
    let add = |_| Ok((world.scenery.add(instance.clone())?, random.within(world.occupied()).as_vec3()));
    let crowd = (0..10_000).map(add).collect::<Result<Vec<_>>>()?;
    let mut times = Vec::new();
    for frame in 0..101 {
        gpu.wait()?;
        times.push(milliseconds(|| {
            for &(id, home) in &crowd {
                let turn = Quat::from_rotation_y(home.x + frame as f32 / 10.0);
                world
                    .scenery
                    .set_transform(id, Affine3A::from_rotation_translation(turn, home + turn * Vec3::X * 30.0))?;
            }
            Ok(renderer.upload(world)?)
        })?);
    }
    times.sort_by(f64::total_cmp);
    println!("{}", json!({"moving_instances": crowd.len(), "median_ms": times[50], "p95_ms": times[95]}));
    crowd.into_iter().for_each(|(id, _)| drop(world.scenery.remove(id)));
    Ok(())
}

/// Each edit puts 3³ voxels of some colour into a brick. The time runs until the GPU has every level up to date.
fn edits(gpu: &Gpu, world: &mut World, renderer: &mut WorldRenderer, random: &mut Random) -> Result {
    renderer.upload(world)?;
    let region = world.occupied();
    let anywhere = |random: &mut Random| VoxelBox::cube(random.within(region) & -BRICK, BRICK);
    let candidates = (0..8_000_000).map(|_| anywhere(random));
    let solid: Vec<_> = candidates.filter(|&brick| world.is_occupied(brick) == Ok(true)).collect();
    // The first edit to a block also moves it to where it has room to grow.
    let rounds = [(true, 16384), (true, 16384), (true, 4096), (true, 65536), (false, 16384)];
    for (round, (is_solid, batch)) in rounds.into_iter().enumerate() {
        let (mut bricks, mut ms, uploaded) = (0, 0.0, renderer.statistics().uploaded_bytes);
        while bricks < 1_000_000 {
            let mut corners: Vec<_> = (0..batch)
                .map(|_| if is_solid { solid[random.below(solid.len() as u32) as usize] } else { anywhere(random) })
                .map(|brick| brick.min.to_array())
                .collect();
            corners.sort_unstable();
            corners.dedup();
            let spot = |corner: &[i32; 3]| VoxelBox::cube(random.within(VoxelBox::cube((*corner).into(), 6)), 3);
            let (boxes, value): (Vec<_>, _) = (corners.iter().map(spot).collect(), 1 + random.below(40) as u8);
            bricks += boxes.len();
            ms += milliseconds(|| {
                world.edit(&boxes, |_, voxels| voxels.fill(value))?;
                renderer.upload(world)?;
                Ok(gpu.wait()?)
            })?;
        }
        let line = json!({
            "edits": if is_solid { "in solid bricks" } else { "anywhere" },
            "millions_before": round,
            "batch": batch,
            "bricks_per_second": (1e3 * bricks as f64 / ms).round(),
            "uploaded_bytes_per_brick": (renderer.statistics().uploaded_bytes - uploaded) / bricks as u64,
            "is_whole": renderer.statistics().is_whole,
        });
        println!("{line}");
    }
    Ok(())
}
