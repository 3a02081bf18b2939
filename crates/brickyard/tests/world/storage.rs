//! What worlds cost, and what happens at their limits.

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering},
};

use brickyard::{
    World,
    glam::{DVec3, IVec3},
    world::{Brush, MemoryStorage, NotLoaded, Palette, Shape, SparseVoxels, Storage, VoxelBox, WorldOptions},
};

use crate::support::*;

fn noise(region: VoxelBox) -> SparseVoxels {
    SparseVoxels::from_fn(region, |voxel| speckle(voxel, 50, 200))
}

#[test]
fn an_empty_world_costs_its_top_level_and_a_long_ray_reaches_its_end() {
    let (mut world, mut renderer) = (empty(VoxelBox::new([0; 3], [12800, 2048, 12800])), renderer(ROOMY));
    renderer.upload(&mut world).unwrap();
    assert_eq!(renderer.statistics().finest_bytes, 5_120_000);
    // Specks in every brick along the way leave nothing to skip.
    let specks = (0..12800).step_by(2).map(|x| (IVec3::new(x, 9, 8), 1));
    world.paste(&specks.chain([(IVec3::new(12799, 8, 8), 2)]).collect()).unwrap();
    let mut view = flat_view(camera([0.5, 8.5, 8.5], [100.5, 8.5, 8.5]));
    view.size = [1, 1].into();
    assert_eq!(draw(&mut renderer, &mut world, &view).0.1, [12798.5]);
}

#[test]
fn the_pool_grows_by_half_and_clearing_gives_memory_back() {
    let (mut world, mut renderer) = (empty(VoxelBox::cube(IVec3::ZERO, 256)), renderer(ROOMY));
    renderer.upload(&mut world).unwrap();
    let (start, mut dense) = (renderer.statistics(), Dense::new(VoxelBox::new([0; 3], [256, 64, 128]), |_| 0));
    for corner in VoxelBox::new([0; 3], [4, 1, 2]).voxels() {
        let region = VoxelBox::cube(64 * corner, 64);
        world.paste(&noise(region)).unwrap();
        dense.change(region, |voxel, _| speckle(voxel, 50, 200));
        renderer.upload(&mut world).unwrap();
    }
    let (grown, camera) = (renderer.statistics(), camera([100.1, 200.2, 50.3], [128.0, 0.0, 64.0]));
    assert!(grown.growths >= 3 && grown.spare_bytes <= (grown.finest_bytes + grown.coarse_bytes));
    assert!(
        check_dense(&draw(&mut renderer, &mut world, &flat_view(camera)).0, camera, &dense, world.palette()) > 2000
    );

    renderer.reserve(&mut world, 4 << 20).unwrap();
    renderer.reserve(&mut world, 4 << 20).unwrap();
    assert_eq!(renderer.statistics().growths, grown.growths + 1);
    assert!(renderer.reserve(&mut world, ROOMY).unwrap_err().to_string().contains("budget"));

    world.clear(world.bounds()).unwrap();
    renderer.upload(&mut world).unwrap();
    let cleared = renderer.statistics();
    assert_eq!((cleared.blocks, cleared.finest_bytes, world.statistics().loaded_blocks), (0, start.finest_bytes, 0));
}

#[test]
fn uniform_bricks_cost_only_their_entries() {
    let (mut world, mut renderer) = (empty(VoxelBox::cube(IVec3::ZERO, 64)), renderer(ROOMY));
    world.fill(world.bounds(), 7).unwrap();
    renderer.upload(&mut world).unwrap();
    assert_eq!(renderer.statistics().finest_bytes, 2 * 4 * 512);
}

#[test]
fn a_clip_box_hides_what_is_outside_it() {
    let bounds = VoxelBox::cube(IVec3::splat(-40), 80);
    let mut dense = Dense::new(bounds, |voxel| speckle(voxel, 20, 9));
    let mut world = World::from_dense(bounds, &dense.voxels, Palette::default(), &WorldOptions::default()).unwrap();
    let (clip, camera) = (VoxelBox::new([-13, -50, 3], [21, 9, 30]), camera([50.1, 40.2, 70.3], [0.0; 3]));
    world.clip = Some(clip);
    dense.change(bounds, |voxel, value| if clip.contains(voxel) { value } else { 0 });
    assert!(
        check_dense(&draw(&mut renderer(ROOMY), &mut world, &flat_view(camera)).0, camera, &dense, world.palette())
            > 500
    );
}

#[derive(Default)]
struct Disk {
    bytes: MemoryStorage,
    is_full: AtomicBool,
}

impl Storage for Disk {
    fn size(&self) -> std::io::Result<u64> {
        self.bytes.size()
    }

    fn read_at(&self, offset: u64, bytes: &mut [u8]) -> std::io::Result<()> {
        self.bytes.read_at(offset, bytes)
    }

    fn write_at(&self, offset: u64, bytes: &[u8]) -> std::io::Result<()> {
        if self.is_full.load(Ordering::Relaxed) {
            Err(std::io::ErrorKind::StorageFull.into())
        } else {
            self.bytes.write_at(offset, bytes)
        }
    }
}

#[test]
fn an_edit_that_cannot_spill_fails_and_loses_nothing() {
    let (disk, mut options) =
        (Arc::new(Disk { is_full: true.into(), ..Default::default() }), WorldOptions::with_ram(10 << 20));
    options.spill = Some(disk.clone());
    let bounds = VoxelBox::new([0; 3], [256, 64, 64]);
    let mut world = World::new(bounds, Palette::default(), &options).unwrap();
    let [first, second] = [0, 128].map(|x| VoxelBox::cube(IVec3::X * x, 64));
    world.stamp(&[(IVec3::X * 250, 5)].into_iter().collect()).unwrap();
    crowd(&mut world, 100 << 10);
    world.paste(&noise(first)).unwrap();
    let before = world.read(bounds).unwrap();
    let error = world.paste(&noise(second)).unwrap_err().to_string();
    assert!(error.contains("RAM budget of 10.0 MiB") && error.contains("cannot be spilled"), "{error}");
    world.save_to(&mut Vec::new()).unwrap();
    assert!(world.read(bounds).unwrap() == before);

    disk.is_full.store(false, Ordering::Relaxed);
    world.paste(&noise(second)).unwrap();
    assert_eq!(world.voxel(IVec3::ONE), Err(NotLoaded(IVec3::ONE)));
    assert!(world.raycast(DVec3::splat(-1.0), DVec3::ONE, 50.0).is_err());
    world.load(first).unwrap();
    assert_eq!(world.voxel(IVec3::ONE), Ok(speckle(IVec3::ONE, 50, 200)));
}

#[test]
fn a_stroke_is_a_dragged_sphere() {
    let mut world = empty(VoxelBox::cube(IVec3::ZERO, 128));
    let (from, to) = (DVec3::new(10.2, 12.1, 9.7), DVec3::new(110.0, 100.0, 90.0));
    world.brush(Shape::Stroke { from, to, radius: 6.0 }, Brush::Fill(1)).unwrap();
    let volume = std::f64::consts::PI * 36.0 * (from.distance(to) + 8.0);
    assert!((world.count_solid().unwrap() as f64 / volume - 1.0).abs() < 0.01);
}

#[test]
fn nonsense_is_refused() {
    let new = |min: [i32; 3], max: [i32; 3]| {
        World::new(VoxelBox::new(min, max), Palette::default(), &WorldOptions::default())
    };
    for (min, max) in
        [([0; 3], [0, 5, 5]), ([0; 3], [40000, 8, 8]), ([0; 3], [32768; 3]), ([i32::MIN; 3], [i32::MAX; 3])]
    {
        assert!(new(min, max).is_err());
    }
    let (mut world, everything) = (new([0; 3], [16; 3]).unwrap(), VoxelBox::new([i32::MIN; 3], [i32::MAX; 3]));
    assert!(world.set(IVec3::splat(16), 1).is_err() && world.read(everything).is_err());
    assert!(world.write(world.bounds(), &[1; 5], everything).is_err());
    assert!(world.brush(Shape::Sphere { center: DVec3::NAN, radius: 1.0 }, Brush::Erase).is_err());
    world.fill(everything, 1).unwrap();
    assert_eq!((world.count_solid().unwrap(), world.raycast(DVec3::ONE, DVec3::ZERO, 1.0)), (4096, Ok(None)));
}

#[test]
fn what_the_ram_budget_cannot_hold_is_refused_with_one_that_can() {
    let new = |ram| World::new(VoxelBox::cube(IVec3::ZERO, 512), Palette::default(), &WorldOptions::with_ram(ram));
    let error = new(1 << 20).err().unwrap().to_string();
    let needed: f64 = error.strip_suffix(" MiB").unwrap().rsplit(' ').next().unwrap().parse().unwrap();
    let mut world = new((needed as u64 + 1) << 20).unwrap();
    world.paste(&noise(VoxelBox::cube(IVec3::ZERO, 64))).unwrap();
    let specks = VoxelBox::cube(IVec3::ZERO, 20).voxels().map(|brick| (8 * brick + 64, 1)).collect();
    assert!(world.stamp(&specks).unwrap_err().to_string().contains("RAM budget"));
    assert_eq!(world.voxel(IVec3::splat(64)), Ok(0));
    world.set(IVec3::ZERO, 3).unwrap();
}

#[test]
fn a_step_too_large_for_the_history_is_not_undone_in_part() {
    let mut options = WorldOptions::default();
    options.history = 20 << 10;
    let mut world = World::new(VoxelBox::cube(IVec3::ZERO, 128), Palette::default(), &options).unwrap();
    let step = |world: &mut World, voxel: i32, side: i32| {
        world.checkpoint();
        world.fill(VoxelBox::cube(IVec3::splat(voxel), side), 1).unwrap();
    };
    step(&mut world, 100, 1);
    step(&mut world, 0, 64);
    world.set(IVec3::splat(101), 1).unwrap();
    step(&mut world, 102, 1);
    assert_eq!([world.undo().unwrap(), world.undo().unwrap()], [true, false]);
    assert_eq!(world.count_solid().unwrap(), 64 * 64 * 64 + 2);
    assert!(world.redo().unwrap() && world.voxel(IVec3::splat(102)) == Ok(1));
}
