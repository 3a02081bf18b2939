//! Random motion, edits and scene changes on a volume, an image, a painted texture and a world, in tight budgets.
//!
//! `SOAK_FRAMES` sets the length, and `SOAK_SEED` the choices. `docs/faults.md` has the command for the full run.

#![expect(clippy::print_stdout, reason = "a long run reports as it goes")]

mod painted;
mod pixels;
mod staged;
mod world;

use std::{alloc::System, env, process::Command};

use brickyard::{
    CacheStatus, Gpu,
    native::{self, block_on},
};
use fastrand::Rng;
use stats_alloc::{INSTRUMENTED_SYSTEM, StatsAlloc};

use crate::support::MIB;

#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

const SIZE: [u32; 2] = [32, 24];
const PERIODS: usize = 10;
/// What the heap may hold beside the budgets: shaders, wgpu's objects and the page tables' own copies.
const BESIDE_RAM: u64 = 16 * MIB;
/// What the device may hold beside them: targets, and the staging memory of a frame's uploads.
const BESIDE_GPU: u64 = 8 * MIB;
/// How much more a run may end with than it held halfway, in the heap and in all of the process.
const DRIFT: [u64; 2] = [MIB, 32 * MIB];

/// Something that is drawn, with budgets of its own.
trait Subject {
    /// On the GPU and in RAM.
    fn budgets(&self) -> [u64; 2];
    /// Moves, perhaps changes something, and draws a frame. Also gives what it counts against its RAM budget.
    fn frame(&mut self, random: &mut Rng) -> (CacheStatus, u64);
    /// Compares its picture with that of a fresh renderer, with ample budgets, of what the data should now be.
    fn check_picture(&mut self);
}

/// The bytes held in each frame of a period.
#[derive(Default)]
struct Held {
    heap: Vec<u64>,
    /// What no budget accounts for.
    beside: Vec<u64>,
    device: Vec<u64>,
}

fn heap() -> u64 {
    let counts = ALLOCATOR.stats();
    (counts.bytes_allocated - counts.bytes_deallocated.min(counts.bytes_allocated)) as u64
}

fn resident() -> u64 {
    let (mut system, process) = (sysinfo::System::new(), sysinfo::get_current_pid().expect("it has an id"));
    system.refresh_processes(sysinfo::ProcessesToUpdate::Some(&[process]), false);
    system.process(process).expect("it runs").memory()
}

/// As wgpu's allocator counts it. Metal has none, so there it is what the renderers say.
fn allocated(gpu: &Gpu, stated: u64) -> u64 {
    gpu.device.generate_allocator_report().map_or(stated, |report| report.total_allocated_bytes)
}

fn median(values: &mut [u64]) -> u64 {
    *values.select_nth_unstable(values.len() / 2).1
}

#[test]
fn memory_stays_flat_and_within_the_budgets_and_the_picture_ends_exact() {
    // Only a process that runs nothing else can weigh itself.
    let Ok(frames) = env::var("SOAK_FRAMES") else {
        let mut alone = Command::new(env::current_exe().unwrap());
        let run = alone.args(["soak::", "--nocapture"]).env("SOAK_FRAMES", "2000").output().unwrap();
        let [out, errors] = [&run.stdout, &run.stderr].map(|text| String::from_utf8_lossy(text));
        return assert!(run.status.success() && out.contains("1 passed"), "{out}{errors}");
    };
    let (frames, seed): (usize, _) =
        (frames.parse().unwrap(), env::var("SOAK_SEED").map_or(1, |seed| seed.parse().unwrap()));
    let (gpu, mut random) = (block_on(native::open_gpu(None)).unwrap(), Rng::with_seed(seed));
    let mut subjects: [Box<dyn Subject>; 4] = [
        Box::new(staged::Staged::new(&gpu, pixels::Volume::new())),
        Box::new(staged::Staged::new(&gpu, pixels::Image::new())),
        Box::new(painted::Painted::new(&gpu)),
        Box::new(staged::Staged::new(&gpu, world::Voxels::new())),
    ];
    let budgets = [0, 1].map(|which| subjects.iter().map(|subject| subject.budgets()[which]).sum::<u64>());
    let (start, device_start) = (heap(), allocated(&gpu, 0));
    let (mut counted, mut pages, mut periods) = ([[0; 2]; 4], [0; 4], Vec::new());
    println!(
        "{}: budgets of {} MiB on the GPU and {} MiB of RAM",
        gpu.device.adapter_info().name,
        budgets[0] / MIB,
        budgets[1] / MIB
    );
    println!("  frames  GPU peak  heap peak  heap beside budgets  process (MiB)");
    for period in 1..=PERIODS {
        let mut held = Held::default();
        for frame in 0..frames / PERIODS {
            let turn = frame % subjects.len();
            let ((status, ram), [gpu_budget, ram_budget]) =
                (subjects[turn].frame(&mut random), subjects[turn].budgets());
            assert!(status.gpu_bytes <= gpu_budget && ram <= ram_budget, "subject {turn}: {status:?}, {ram} in RAM");
            (counted[turn], pages[turn]) = ([status.gpu_bytes, ram], status.loaded_pages.max(pages[turn]));
            let [on_gpu, in_ram] = [0, 1].map(|which| counted.iter().map(|own| own[which]).sum::<u64>());
            held.heap.push(heap().saturating_sub(start));
            held.beside.push(heap().saturating_sub(start + in_ram));
            held.device.push(allocated(&gpu, on_gpu).saturating_sub(device_start));
        }
        let [device, heap] = [&held.device, &held.heap].map(|all| all.iter().copied().fold(0, u64::max));
        let lasting = [median(&mut held.beside), resident()];
        let [a, b, c, d] = [device, heap, lasting[0], lasting[1]].map(|bytes| bytes as f64 / MIB as f64);
        println!("{:8}{a:10.2}{b:11.2}{c:21.2}{d:9.1}", period * (frames / PERIODS));
        assert!(device <= budgets[0] + BESIDE_GPU && heap <= budgets[1] && lasting[0] <= BESIDE_RAM);
        periods.push(lasting);
    }
    println!("the most pages that one cache has loaded: {pages:?}");
    subjects.iter_mut().for_each(|subject| subject.check_picture());
    println!("all four pictures are exact");
    let (earlier, later) = periods.split_at(PERIODS / 2);
    for (which, drift) in DRIFT.into_iter().enumerate() {
        let halfway = earlier.iter().map(|period| period[which]).fold(0, u64::max);
        // What comes and goes with the scene may be high in one period, but a leak is high in all.
        assert!(later[2..].iter().any(|period| period[which] <= halfway + drift), "memory grows");
    }
}
