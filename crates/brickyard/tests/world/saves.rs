//! The save format.

use std::{
    io::{BufRead, BufReader},
    path::Path,
    process::{Command, Stdio},
    sync::Arc,
    time::Duration,
};

use brickyard::{
    World,
    glam::{Affine3A, IVec3, Vec3},
    world::{self, Instance, MemoryStorage, Model, SparseVoxels, VoxelBox, WorldError, WorldOptions, forest},
};

use crate::support::*;

const BOUNDS: VoxelBox = VoxelBox { min: IVec3::ZERO, max: IVec3::new(256, 64, 128) };

fn saved(world: &mut World) -> Vec<u8> {
    let mut bytes = Vec::new();
    world.save_to(&mut bytes).unwrap();
    bytes
}

fn open(bytes: Vec<u8>) -> Result<World, WorldError> {
    World::open(Arc::new(MemoryStorage::from(bytes)), |_| None, &WorldOptions::default())
}

fn speckled(region: VoxelBox, colors: u32) -> World {
    let mut world = empty(BOUNDS);
    world.paste(&SparseVoxels::from_fn(region, |voxel| speckle(voxel, 40, colors))).unwrap();
    world
}

#[test]
fn a_save_loads_lazily_and_keeps_its_scenery() {
    let mut world = speckled(BOUNDS, 5);
    let model = world.scenery.add_model(Model::new(&[(IVec3::NEG_ONE, 3)].into_iter().collect()).unwrap());
    let instance = Instance::new(model, Affine3A::from_translation(Vec3::splat(100.5)));
    let id = world.scenery.add(instance.clone()).unwrap();
    world.scenery.palette_mut(Default::default()).unwrap()[4].emission = 1.5;
    let bytes = saved(&mut world);

    let mut opened = open(bytes.clone()).unwrap();
    assert_eq!(
        (opened.statistics().bytes_read, opened.statistics().solid_voxels),
        (0, world.statistics().solid_voxels)
    );
    assert_eq!((opened.scenery.get(id), opened.palette()), (Some(&instance), world.palette()));
    assert_eq!(opened.scenery.bounds(), VoxelBox::cube(IVec3::splat(99), 2));
    opened.load(VoxelBox::cube(IVec3::ZERO, 1)).unwrap();
    assert!((1..bytes.len() as u64 / 8).contains(&opened.statistics().bytes_read));
    assert!(saved(&mut opened) == bytes);
}

#[test]
fn any_damage_is_reported() {
    let (mut random, bytes) = (Random(1), saved(&mut speckled(VoxelBox::new([60; 3], [70; 3]), 9)));
    // Saving again reads every record.
    let read_all = |bytes| open(bytes)?.save_to(&mut Vec::new());
    read_all(bytes.clone()).unwrap();
    for _ in 0..200 {
        let (mut flipped, at) = (bytes.clone(), random.below(bytes.len() as u32) as usize);
        flipped[at] ^= 1 << random.below(8);
        assert!(read_all(flipped).is_err() && read_all(bytes[..at].into()).is_err(), "at {at}");
    }
    let later = [&bytes[..12], &[2], &bytes[13..]].concat();
    assert!(open(later).err().unwrap().to_string().contains("version 2"));
}

#[test]
fn a_generated_world_is_saved_as_its_edits() {
    let (mut world, _) = forest::forest(&WorldOptions::default()).unwrap();
    let (hole, folder) = (VoxelBox::new([0; 3], [64, 128, 64]), tempfile::tempdir().unwrap());
    world.clear(hole).unwrap();
    let path = folder.path().join("dug.bricks");
    world.save(&path).unwrap();
    let mut opened = world::open(path.to_str().unwrap(), &WorldOptions::default()).unwrap();
    let around = VoxelBox::new([-8, 0, -8], [72, 128, 72]);
    assert!(opened.read(around).unwrap() == world.read(around).unwrap());
    assert_eq!((opened.is_occupied(hole), opened.is_occupied(around)), (Ok(false), Ok(true)));
    assert!(open(std::fs::read(path).unwrap()).err().unwrap().to_string().contains("brickyard forest 1"));
}

/// The test starts itself again, as a process that saves two worlds in turn until it is killed.
#[test]
#[expect(clippy::print_stdout, reason = "it tells its parent that it has begun")]
fn a_kill_during_a_save_leaves_a_whole_world() {
    const PATH: &str = "BRICKYARD_TEST_SAVES_TO";
    let mut worlds = [3, 200].map(|colors| speckled(VoxelBox::new([0; 3], [256, 16, 128]), colors));
    if let Some(path) = std::env::var_os(PATH) {
        for turn in 0..10_000 {
            worlds[turn % 2].save(Path::new(&path)).unwrap();
            println!("saved");
        }
        panic!("nothing killed it");
    }
    let (folder, mut random) = (tempfile::tempdir().unwrap(), Random(2));
    let (path, whole) = (folder.path().join("world.bricks"), worlds.each_mut().map(saved));
    let mut interrupted = 0;
    for _ in 0..200 {
        let mut command = Command::new(std::env::current_exe().unwrap());
        command.args(["a_kill_during_a_save", "--nocapture"]).env(PATH, &path).stdout(Stdio::piped());
        let mut child = command.spawn().unwrap();
        let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
        assert!(lines.any(|line| line.unwrap().ends_with("saved")));
        std::thread::sleep(Duration::from_micros(random.below(8000).into()));
        child.kill().and_then(|()| child.wait()).unwrap();
        assert!(whole.contains(&std::fs::read(&path).unwrap()));
        // Each kill in the middle of a save leaves its draft.
        interrupted = std::fs::read_dir(folder.path()).unwrap().count() - 1;
        if interrupted == 10 {
            break;
        }
    }
    assert_eq!(interrupted, 10);
}
