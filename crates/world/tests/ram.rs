//! The RAM budget, against the bytes that are really allocated. One test, since the count is the whole program's.

use std::{
    alloc::{GlobalAlloc, Layout, System},
    io::BufWriter,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
};

use brickyard_world::{FileStorage, Model, Palette, SparseVoxels, VoxelBox, World, WorldOptions, brick_offset, vox};
use glam::IVec3;

static HELD: AtomicUsize = AtomicUsize::new(0);
static PEAK: AtomicUsize = AtomicUsize::new(0);

struct Counting;

#[expect(unsafe_code, reason = "only an allocator sees every byte")]
// SAFETY: it passes everything on to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        PEAK.fetch_max(HELD.fetch_add(layout.size(), Relaxed) + layout.size(), Relaxed);
        // SAFETY: as the caller promised.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        HELD.fetch_sub(layout.size(), Relaxed);
        // SAFETY: as the caller promised.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

const RAM: usize = 16 << 20;
const BOUNDS: VoxelBox = VoxelBox { min: IVec3::ZERO, max: IVec3::new(384, 256, 320) };

/// Solid, and as costly as voxels can be.
fn noise(voxel: IVec3, seed: u32) -> u8 {
    let mixed = (BOUNDS.index_of(voxel) as u32 + seed).wrapping_mul(0x9e37_79b1);
    ((mixed ^ mixed >> 15).wrapping_mul(0x85eb_ca6b) >> 24).max(1) as u8
}

#[test]
fn a_world_of_twice_the_budget_never_passes_it() {
    let (options, folder) = (WorldOptions::with_ram(RAM as u64), tempfile::tempdir().unwrap());
    let stamp = SparseVoxels::from_fn(VoxelBox::cube(IVec3::ZERO, 64), |voxel| noise(voxel, 2));
    let start = HELD.load(Relaxed);
    let check = |work: &str, world: &World| {
        let peak = PEAK.swap(0, Relaxed) - start;
        assert!(peak <= RAM && world.statistics().ram_bytes <= RAM as u64, "{work} took {peak} bytes");
    };
    let paint = |seed| {
        move |corner, voxels: &mut [u8; 512]| *voxels = std::array::from_fn(|at| noise(corner + brick_offset(at), seed))
    };

    let mut world = World::new(BOUNDS, Palette::default(), &options).unwrap();
    (0..4).for_each(|_| _ = world.scenery.add_model(Model::new(&stamp).unwrap()));
    world.stamp(&stamp).unwrap();
    world.edit(&[BOUNDS], paint(0)).unwrap();
    world.checkpoint();
    world.edit(&[BOUNDS], paint(1)).unwrap();
    check("editing", &world);
    world.checkpoint();
    world.edit(&[VoxelBox::new([0; 3], [384, 8, 160])], paint(3)).unwrap();
    assert!(world.undo().unwrap());
    check("undoing", &world);

    let [saved, exported] = ["world.bricks", "world.vox"].map(|name| folder.path().join(name));
    world.save(&saved).unwrap();
    vox::write(&mut world, BOUNDS, &mut BufWriter::new(std::fs::File::create(&exported).unwrap())).unwrap();
    check("writing", &world);
    drop(world);
    for path in [saved, exported] {
        let file = FileStorage::open(&path).unwrap();
        let is_save = path.ends_with("world.bricks");
        let mut world =
            if is_save { World::open(Arc::new(file), |_| None, &options) } else { vox::read(&file, &options) }.unwrap();
        world.load(BOUNDS).unwrap();
        assert_eq!(world.count_solid().unwrap(), BOUNDS.count());
        assert_eq!(world.read(VoxelBox::cube(IVec3::ONE, 1)).unwrap(), [noise(IVec3::ONE, 1)]);
        check("reading", &world);
    }
}
