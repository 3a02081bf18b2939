//! Whatever is done to a world, it agrees with a dense array: on the CPU, and as the GPU traces it.

use std::sync::Arc;

use brickyard::{
    World,
    glam::{DVec3, IVec3},
    world::{Brush, Generator, MemoryStorage, Palette, Shape, SparseVoxels, VoxelBox, WorldOptions, brick_offset},
};

use crate::support::*;

/// Its edges are not those of blocks, and it lies on both sides of zero.
const BOUNDS: VoxelBox = VoxelBox { min: IVec3::new(-72, -16, -40), max: IVec3::new(80, 56, 72) };

struct Dunes;

fn dunes(voxel: IVec3) -> u8 {
    if voxel.y < (voxel.x / 3 + voxel.z).rem_euclid(9) - 14 { speckle(voxel, 90, 3) } else { 0 }
}

impl Generator for Dunes {
    fn name(&self) -> String {
        "dunes".into()
    }

    fn may_hold(&self, region: VoxelBox) -> bool {
        region.min.y < 0
    }

    fn generate(&self, corner: IVec3, step: i32, voxels: &mut [u8]) {
        VoxelBox::cube(IVec3::ZERO, 64).voxels().zip(voxels).for_each(|(at, voxel)| *voxel = dunes(corner + step * at));
    }
}

struct Pair {
    world: World,
    options: WorldOptions,
    lasting: Dense,
    stamp: SparseVoxels,
    undo: Vec<Dense>,
    redo: Vec<Dense>,
}

impl Pair {
    fn edit(&mut self, random: &mut Random) {
        let (world, before) = (&mut self.world, self.lasting.clone());
        let (dense, region, value) = (&mut self.lasting, random.region(BOUNDS, 70), 1 + random.below(255) as u8);
        // Every width of index comes up.
        let (percent, colors) = (1 + random.below(100), [1, 2, 4, 16, 255][random.below(5) as usize]);
        let pattern = |voxel| speckle(voxel, percent, colors);
        world.checkpoint();
        match random.below(7) {
            0 => (world.fill(region, value).unwrap(), dense.change(region, |_, _| value)).0,
            1 => (world.clear(region).unwrap(), dense.change(region, |_, _| 0)).0,
            2 => {
                let boxes: Vec<_> = (0..40).map(|_| random.region(BOUNDS, 12)).collect();
                let paint = |corner, voxels: &mut [u8; 512]| {
                    *voxels = std::array::from_fn(|at| pattern(corner + brick_offset(at)))
                };
                world.edit(&boxes, paint).unwrap();
                boxes.iter().for_each(|&part| dense.change(part, |voxel, _| pattern(voxel)));
            }
            3 => {
                let dirty = random.region(region, 50);
                world.write(region, &Dense::new(region, pattern).voxels, dirty).unwrap();
                dense.change(region.intersection(dirty), |voxel, _| pattern(voxel));
            }
            4 => {
                world.paste(&SparseVoxels::from_fn(region, pattern)).unwrap();
                dense.change(region, |voxel, old| if pattern(voxel) == 0 { old } else { pattern(voxel) });
            }
            5 => {
                let (center, radius) = (random.point(BOUNDS), f64::from(random.below(30)));
                let brush = [Brush::Fill(value), Brush::Add(value), Brush::Paint(value), Brush::Erase]
                    [random.below(4) as usize];
                world.brush(Shape::Sphere { center, radius }, brush).unwrap();
                dense.change(BOUNDS, |voxel, old| match brush {
                    _ if center.distance(voxel.as_dvec3() + 0.5) > radius => old,
                    Brush::Erase => 0,
                    Brush::Add(_) if old != 0 => old,
                    Brush::Paint(_) if old == 0 => 0,
                    _ => value,
                });
            }
            _ => {
                // Two edits make one step.
                for voxel in [random.voxel(BOUNDS), random.voxel(BOUNDS)] {
                    world.set(voxel, value).unwrap();
                    dense.change(VoxelBox::cube(voxel, 1), |_, _| value);
                }
            }
        }
        if before != self.lasting {
            self.undo.push(before);
            self.redo.clear();
        }
    }

    fn act(&mut self, random: &mut Random) {
        match random.below(14) {
            0 | 1 => {
                assert_eq!(self.world.undo().unwrap(), !self.undo.is_empty());
                self.redo.extend(self.undo.pop().map(|earlier| std::mem::replace(&mut self.lasting, earlier)));
            }
            2 => {
                assert_eq!(self.world.redo().unwrap(), !self.redo.is_empty());
                self.undo.extend(self.redo.pop().map(|later| std::mem::replace(&mut self.lasting, later)));
            }
            3 | 4 => {
                self.stamp = SparseVoxels::from_fn(random.region(BOUNDS, 60), |voxel| speckle(voxel + 1, 30, 5));
                self.world.stamp(&self.stamp).unwrap();
            }
            5 => {
                let mut bytes = Vec::new();
                self.world.save_to(&mut bytes).unwrap();
                if random.below(2) == 0 {
                    let file = Arc::new(MemoryStorage::from(bytes));
                    self.world = World::open(file, |_| Some(Arc::new(Dunes)), &self.options).unwrap();
                    (self.stamp, self.undo, self.redo) = Default::default();
                }
            }
            _ => self.edit(random),
        }
    }

    /// Leaves so little of the RAM budget for a moment that nearly every block has to go.
    fn evict(&mut self, random: &mut Random) {
        let models = crowd(&mut self.world, 60 << 10);
        self.world.load(random.region(BOUNDS, 70)).unwrap();
        models.into_iter().for_each(|id| drop(self.world.scenery.remove_model(id).unwrap()));
    }

    fn shown(&self) -> Dense {
        let mut shown = self.lasting.clone();
        self.stamp.iter().for_each(|(voxel, value)| shown.change(VoxelBox::cube(voxel, 1), |_, _| value));
        shown
    }
}

/// An answer may be that the place is not loaded, but it is never wrong.
fn check_queries(world: &World, dense: &Dense, random: &mut Random) -> usize {
    let mut answers = 0;
    for _ in 0..30 {
        let (voxel, region, origin) = (random.voxel(BOUNDS), random.region(BOUNDS, 14), random.point(BOUNDS) * 1.5);
        world.voxel(voxel).iter().for_each(|&value| assert_eq!(value, dense.get(voxel)));
        let is_occupied = region.voxels().any(|voxel| dense.get(voxel) != 0);
        world.is_occupied(region).iter().for_each(|&answer| assert_eq!(answer, is_occupied));
        let direction = (random.point(BOUNDS) - origin).normalize();
        if let Ok(hit) = world.raycast(origin, direction, 1e3) {
            let rounded = |(distance, value): (f64, u8)| ((1e5 * distance).round(), value);
            assert_eq!(hit.map(|hit| rounded((hit.distance, hit.value))), dense.cast(origin, direction).map(rounded));
            assert!(hit.is_none_or(|hit| hit.distance == 0.0 || dense.get(hit.voxel + hit.normal) == 0));
            answers += 1;
        }
    }
    answers
}

/// A coarse voxel is solid exactly if one of those under it is. Levels start at a multiple of 64.
fn check_coarse(frame: &Frame, camera: brickyard::Camera, dense: &Dense, level: u32) {
    let mut coarse = Dense::new(VoxelBox::new(BOUNDS.min >> level, BOUNDS.max >> level), |_| 0);
    for (voxel, _) in BOUNDS.voxels().zip(&dense.voxels).filter(|(_, value)| **value != 0) {
        coarse.change(VoxelBox::cube(voxel >> level, 1), |_, _| 1);
    }
    let mut white = frame.clone();
    white.0.rgba.as_chunks_mut::<4>().0.iter_mut().for_each(|pixel| *pixel = [pixel[3]; 4]);
    let scale = f64::from(1 << level);
    check(&white, camera, |origin, direction| Some((coarse.cast(origin / scale, direction / scale)?.0, [255; 3])));
}

fn run(seeds: std::ops::Range<u64>, ram: u64, gpu_memory: u64) {
    let (mut renderer, mut hits, mut answers, mut spilled, mut was_paged) = (renderer(gpu_memory), 0, 0, 0, false);
    for seed in seeds {
        let (mut random, options, is_generated) = (Random(seed), WorldOptions::with_ram(ram), seed % 2 == 1);
        let world = match is_generated {
            true => World::generated(BOUNDS, Palette::default(), Arc::new(Dunes), &options),
            false => World::new(BOUNDS, Palette::default(), &options),
        };
        let (lasting, (stamp, undo, redo)) =
            (Dense::new(BOUNDS, if is_generated { dunes } else { |_| 0 }), Default::default());
        let mut pair = Pair { world: world.unwrap(), options, lasting, stamp, undo, redo };
        for step in 0..36 {
            for _ in 0..=random.below(2) {
                pair.act(&mut random);
                if ram < ROOMY {
                    pair.evict(&mut random);
                }
            }
            let (shown, world) = (pair.shown(), &mut pair.world);
            answers += check_queries(world, &shown, &mut random);

            let camera = camera(random.point(BOUNDS) * 1.6, random.point(BOUNDS) * DVec3::splat(0.3));
            let mut view = flat_view(camera);
            let frame = match step % 3 {
                0 => Some(exact(&mut renderer, world, &view)),
                _ => Some(settle(&mut renderer, world, &view))
                    .filter(|(_, status)| status.coarsening == 0.0)
                    .map(|drawn| drawn.0),
            };
            hits += frame.map_or(0, |frame| check_dense(&frame, camera, &shown, world.palette()));
            if !is_generated && step % 2 == 0 {
                let level = 1 + random.below(2);
                view.level = Some(level);
                check_coarse(&exact(&mut renderer, world, &view), camera, &shown, level);
            }
            assert!(renderer.statistics().held_bytes <= gpu_memory);

            assert!(world.read(BOUNDS).unwrap() == shown.voxels, "seed {seed}, step {step}");
            assert_eq!(world.count_solid().unwrap(), shown.voxels.iter().filter(|&&value| value != 0).count() as u64);
            (spilled, was_paged) =
                (spilled + world.statistics().spilled_bytes, was_paged || !renderer.statistics().is_whole);
        }
    }
    assert!(hits > 50_000 && answers > 500, "{hits} hits and {answers} answers are too few to tell");
    assert!(was_paged && (spilled > 0) == (ram < ROOMY));
}

#[test]
fn with_room_for_everything() {
    run(0..4, ROOMY, ROOMY);
}

#[test]
fn with_evictions_and_spills() {
    run(4..8, 24 << 20, 260 << 10);
}
