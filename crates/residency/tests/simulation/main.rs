//! The policy's promises, over random camera paths, data, budgets and load orders.
//!
//! [`Machine`] checks in every frame that there is no hole, no stale slot or bound, and no overrun.

mod machine;

use brickyard_pyramid::{PageKey, Region};
use brickyard_residency::{Admission, Batch, Config};
use glam::{DVec3, UVec3, dvec3};
use machine::{Camera, Data, FAN, Machine, request};
use proptest::{prelude::*, test_runner::RngSeed};

fn config(slots: u32, nodes: u32) -> Config {
    Config { fan: UVec3::splat(FAN), nodes, slots }
}

fn data() -> impl Strategy<Value = Data> {
    (any::<u64>(), 0u64..90).prop_map(|(seed, empty_percent)| Data { seed, empty_percent })
}

/// In fractions of the volume.
fn place() -> impl Strategy<Value = DVec3> {
    prop::array::uniform3(0.0..1.0).prop_map(|[x, y, z]| dvec3(x, y, z / 2.0))
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(2), failure_persistence: None, ..Default::default() })]

    #[test]
    fn after_any_flight_a_still_camera_settles_and_then_loads_nothing(
        side in 1u32..3000,
        layers in 1usize..3,
        slots in 4u32..600,
        spare_nodes in 24u32..300,
        data in data(),
        latency in 0usize..3,
        flight in prop::collection::vec((place(), 0.5f64..2.5, 1usize..25), 1..6),
    ) {
        let mut machine = Machine::new(side, layers, config(slots, 13 * layers as u32 + spare_nodes), data, latency);
        let mut camera = Camera { at: DVec3::ZERO, reach: 1.0 };
        for (to, reach, frames) in flight {
            let from = camera.at;
            for frame in 1..=frames {
                camera = Camera { at: from.lerp(to * f64::from(side), frame as f64 / frames as f64), reach };
                machine.frame(camera);
            }
        }
        machine.settle(camera);
        let evictions = machine.residency.evictions();
        for _ in 0..20 {
            let frame = machine.frame(camera);
            prop_assert_eq!((frame.started, frame.admitted, frame.dirty_runs, frame.stand_ins), (0, 0, 0, 0));
            prop_assert!(machine.residency.is_settled());
        }
        prop_assert_eq!(machine.residency.evictions(), evictions);
    }

    #[test]
    fn a_slow_shaky_pan_through_a_full_cache_loads_no_page_twice(
        data in data(),
        start in place(),
        latency in 0usize..3,
        shake in 0.0f64..0.3,
    ) {
        // The view needs about 200 pages, and the pan passes several times as many as there are slots.
        let slots = 40 + 4 * (100 - data.empty_percent as u32);
        let mut machine = Machine::new(256, 1, config(slots, 400), data, latency);
        for frame in 0..1200 {
            let x = 0.1 * f64::from(frame) + if frame % 2 == 0 { shake } else { 0.0 };
            machine.frame(Camera { at: 100.0 * start + DVec3::X * x, reach: 1.0 });
        }
        prop_assert!(machine.residency.evictions() > 0);
        prop_assert_eq!(machine.residency.coarsening(), 0.0);
        prop_assert_eq!(machine.loads.values().max(), Some(&1));
    }

    #[test]
    fn the_work_of_a_frame_follows_the_pages_that_changed(data in data(), start in place(), speed in 0.0f64..0.3) {
        let mut machine = Machine::new(2048, 1, config(20_000, 2000), data, 0);
        let mut camera = Camera { at: 2000.0 * start, reach: 3.0 };
        machine.settle(camera);
        let depth = Config::depth(UVec3::splat(FAN), machine.levels[0]) as usize;
        let (before, nodes) = (machine.residency.transitions(), machine.residency.entries().len() >> (3 * FAN));
        let (mut admitted, mut dirty_runs, mut use_changes) = (0, 0, 0);
        for _ in 0..30 {
            camera.at.x += speed;
            let frame = machine.frame(camera);
            (admitted, dirty_runs, use_changes) = (admitted + frame.admitted, dirty_runs + frame.dirty_runs, use_changes + frame.use_changes);
        }
        let changed = admitted + (machine.residency.entries().len() >> (3 * FAN)) - nodes;
        prop_assert!(dirty_runs <= changed * depth);
        prop_assert!((machine.residency.transitions() - before) as usize <= use_changes + changed * depth);
    }

    #[test]
    fn exact_rays_finish_in_the_smallest_cache(
        data in data(),
        layers in 1u32..4,
        spare_slots in 0u32..20,
        ends in prop::collection::vec(prop::array::uniform3(0u32..40), 1..30),
    ) {
        let mut machine = Machine::new(80, layers as usize, config(layers + spare_slots, layers * (8 + 4)), data, 0);
        let path = |end: [u32; 3]| (0..=200).map(move |step| UVec3::from(end) * step / 200).collect::<Vec<_>>();
        let mut rays: Vec<_> = ends.into_iter().map(path).collect();
        rays.iter_mut().for_each(Vec::dedup);
        let (ids, mut rounds, mut lookahead) = (machine.layers.clone(), 0, 2);
        let most_rounds = 5 * rays.iter().map(Vec::len).sum::<usize>();
        while rays.iter().any(|ray| !ray.is_empty()) {
            let mut feedback = machine.commit(&mut 0);
            for ray in &mut rays {
                let mut is_missing = |position| {
                    let missing: Vec<_> = ids.iter().filter_map(|&layer| machine.walk(PageKey { layer, level: 0, position }, &mut feedback)).collect();
                    missing.iter().for_each(|&entry| request(&mut feedback, entry));
                    !missing.is_empty()
                };
                let passed = ray.iter().take_while(|&&position| !is_missing(position)).count();
                ray.drain(..passed);
                ray.iter().skip(1).take(lookahead as usize).for_each(|&position| _ = is_missing(position));
            }
            let mut batch = Batch::new(&mut machine.residency, &feedback, std::slice::from_ref(&ids), |_, _, pages: Region| pages.start.element_sum(), &machine.data);
            let mut loading = Vec::new();
            loop {
                while let Some(key) = batch.next_load(&mut machine.residency, loading.len(), &machine.data) {
                    loading.push(key);
                }
                let Some(key) = loading.pop() else { break };
                prop_assert_ne!(machine.admit(key), Admission::Wait);
            }
            lookahead = batch.next_lookahead(&machine.residency, lookahead);
            rounds += 1;
            prop_assert!(rounds <= most_rounds, "the rays are stuck");
        }
    }
}

const SOLID: Data = Data { seed: 0, empty_percent: 0 };

#[test]
fn a_view_coarsens_to_fit_and_sharpens_again_when_it_can() {
    let mut machine = Machine::new(256, 1, config(300, 400), SOLID, 1);
    machine.settle(Camera { at: DVec3::splat(60.5), reach: 4.0 });
    assert!(machine.residency.coarsening() > 0.0);
    assert!(machine.residency.resident() > 150, "it gave up more than it had to");
    machine.settle(Camera { at: DVec3::splat(60.5), reach: 0.4 });
    assert_eq!(machine.residency.coarsening(), 0.0);
}

#[test]
fn a_glimpse_of_a_dear_view_does_not_leave_a_cheap_one_coarse() {
    let mut machine = Machine::new(256, 1, config(300, 400), SOLID, 1);
    while machine.residency.coarsening() == 0.0 {
        machine.frame(Camera { at: DVec3::splat(60.5), reach: 6.0 });
    }
    machine.settle(Camera { at: DVec3::splat(60.5), reach: 0.4 });
    assert_eq!(machine.residency.coarsening(), 0.0);
}

#[test]
fn loads_for_a_view_that_was_left_are_cancelled() {
    let mut machine = Machine::new(4096, 1, config(5000, 1000), SOLID, 0);
    let (here, there) =
        (Camera { at: DVec3::splat(100.0), reach: 3.0 }, Camera { at: DVec3::splat(2000.0), reach: 0.1 });
    machine.settle(there);
    while machine.frame(here).started < 40 {}
    machine.stalled = true;
    let cancelled: usize = (0..10).map(|_| machine.frame(there).cancelled).sum();
    assert!(cancelled >= 40);
    assert_eq!(machine.residency.pending(), 0);
}

#[test]
fn a_removed_layer_gives_everything_back() {
    let mut machine = Machine::new(64, 2, config(1000, 200), SOLID, 0);
    let camera = Camera { at: DVec3::splat(10.0), reach: 1.0 };
    machine.settle(camera);
    let both = machine.residency.resident();
    let removed = machine.layers.remove(0);
    machine.residency.remove_layer(removed);
    machine.settle(camera);
    assert_eq!(machine.residency.resident(), both / 2);
    assert_eq!(machine.residency.vacant_layer(), removed);
}
