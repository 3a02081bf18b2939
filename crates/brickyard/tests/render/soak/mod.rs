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
/// The frames that it takes for every shader to be compiled and every cache to fill. A shorter run has only ceilings.
const WARM_UP: usize = 20_000;
/// How much more a run may end with than it held halfway, in the heap and in all of the process.
const DRIFT: [u64; 2] = [MIB, 32 * MIB];

/// Something that is drawn, with budgets of its own.
trait Subject {
    /// On the GPU and in RAM.
    fn budgets(&self) -> [u64; 2];
    /// What the test itself holds of its data.
    fn data_bytes(&self) -> u64;
    /// Moves, perhaps changes something, and draws a frame. Also gives what it counts against its RAM budget.
    fn frame(&mut self, random: &mut Rng) -> (CacheStatus, u64);
    /// Compares its picture with that of a fresh renderer, with ample budgets, of what the data should now be.
    fn check_picture(&mut self);
}

/// What was held over a tenth of the run.
#[derive(Default)]
struct Period {
    gpu_peak: u64,
    heap_peak: u64,
    /// For each frame, the part of the heap that no budget accounts for.
    beside: Vec<u64>,
    process: u64,
}

impl Period {
    /// What should stay flat.
    fn lasting(&self) -> [u64; 2] {
        let mut beside = self.beside.clone();
        [*beside.select_nth_unstable(self.beside.len() / 2).1, self.process]
    }
}

/// What a subject has done.
#[derive(Clone, Copy, Default)]
struct Tally {
    last: CacheStatus,
    ram: u64,
    loads: u64,
    coarsened: u32,
}

impl Tally {
    fn add(&mut self, (status, ram): (CacheStatus, u64)) {
        // A new cache counts from 0.
        self.loads += status.loaded_pages.checked_sub(self.last.loaded_pages).unwrap_or(status.loaded_pages);
        self.coarsened += u32::from(status.coarsening > 0.0);
        (self.last, self.ram) = (status, ram);
    }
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

#[test]
fn memory_stays_flat_and_within_the_budgets_and_the_picture_ends_exact() {
    // Only a process that runs nothing else can weigh itself.
    let Ok(frames) = env::var("SOAK_FRAMES") else {
        let mut alone = Command::new(env::current_exe().unwrap());
        let run = alone.args(["soak::", "--nocapture"]).env("SOAK_FRAMES", "1200").output().unwrap();
        let [out, errors] = [&run.stdout, &run.stderr].map(|text| String::from_utf8_lossy(text));
        return assert!(run.status.success() && out.contains("1 passed"), "{out}{errors}");
    };
    let seed = env::var("SOAK_SEED").map_or(1, |seed| seed.parse().unwrap());
    let (gpu, mut random) = (block_on(native::open_gpu(None)).unwrap(), Rng::with_seed(seed));
    let (empty_heap, empty_device, frames) = (heap(), allocated(&gpu, 0), frames.parse::<usize>().unwrap() / PERIODS);
    let mut subjects: [Box<dyn Subject>; 4] = [
        Box::new(staged::Staged::new(&gpu, pixels::Volume::new())),
        Box::new(staged::Staged::new(&gpu, pixels::Image::new())),
        Box::new(painted::Painted::new(&gpu)),
        Box::new(staged::Staged::new(&gpu, world::Voxels::new())),
    ];
    let own = empty_heap + subjects.iter().map(|subject| subject.data_bytes()).sum::<u64>();
    let [on_gpu, in_ram] = [0, 1].map(|which| subjects.iter().map(|subject| subject.budgets()[which]).sum::<u64>());
    println!(
        "{}: budgets of {} MiB on the GPU and {} in RAM",
        gpu.device.adapter_info().name,
        on_gpu / MIB,
        in_ram / MIB
    );
    println!("  frames  GPU peak  heap peak  beside budgets  process (MiB)");

    let (mut tallies, mut lasting) = ([Tally::default(); 4], Vec::new());
    for number in 1..=PERIODS {
        let mut period = Period { beside: Vec::with_capacity(frames), ..Period::default() };
        for turn in (0..subjects.len()).cycle().take(frames) {
            tallies[turn].add(subjects[turn].frame(&mut random));
            let (Tally { last, ram, .. }, budgets) = (tallies[turn], subjects[turn].budgets());
            assert!(last.gpu_bytes <= budgets[0] && ram <= budgets[1], "subject {turn}: {last:?}, and {ram} in RAM");
            let (stated, heap) = (tallies.iter().map(|tally| tally.last.gpu_bytes).sum(), heap() - own);
            period.gpu_peak = period.gpu_peak.max(allocated(&gpu, stated) - empty_device);
            period.heap_peak = period.heap_peak.max(heap);
            period.beside.push(heap.saturating_sub(tallies.iter().map(|tally| tally.ram).sum()));
        }
        period.process = resident();
        let [beside, process] = period.lasting();
        let [a, b, c, d] = [period.gpu_peak, period.heap_peak, beside, process].map(|bytes| bytes as f64 / MIB as f64);
        println!("{:8}{a:10.2}{b:11.2}{c:16.2}{d:9.1}", number * frames);
        assert!(
            period.gpu_peak <= on_gpu + BESIDE_GPU && period.heap_peak <= in_ram && (1..BESIDE_RAM).contains(&beside)
        );
        lasting.push([beside, process]);
    }
    println!("loads, and coarsened frames: {:?}", tallies.map(|tally| (tally.loads, tally.coarsened)));
    subjects.iter_mut().for_each(|subject| subject.check_picture());
    println!("all four pictures are exact");
    for (which, drift) in DRIFT.into_iter().enumerate().filter(|_| frames * PERIODS / 2 >= WARM_UP) {
        let halfway = lasting[2..PERIODS / 2].iter().map(|period| period[which]).fold(0, u64::max);
        // What comes and goes with the scene may be high in one period, but a leak is high in all the last.
        assert!(lasting[PERIODS - 3..].iter().any(|period| period[which] <= halfway + drift), "memory grows");
    }
}
