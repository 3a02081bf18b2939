//! Worlds on the command line.

use std::{fs, path::Path};

use brickyard::{
    World,
    world::{Palette, VoxelBox, WorldOptions},
};
use serde_json::json;

use crate::support::*;

/// A slab of value 1 whose top is at y = 2, with a post of value 30 on it.
pub fn write_world(folder: &Path) {
    let (slab, post) = (VoxelBox::new([-20, 0, -10], [20, 2, 10]), VoxelBox::new([-2, 2, -2], [2, 12, 2]));
    let mut world = World::new(slab.union(post), Palette::default(), &WorldOptions::default()).expect("it is small");
    world.fill(slab, 1).and_then(|()| world.fill(post, 30)).expect("it is small");
    world.save(folder.join("post.bricks")).expect("it is written");
}

#[test]
fn a_world_is_described_converted_and_drawn() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    write_world(folder);
    succeed(folder, "convert post.bricks post.vox");
    assert!(message(run(folder, "convert post.bricks post.vox")).contains("--overwrite"));
    succeed(folder, "convert post.vox again.bricks");
    let info = report(folder, "info again.bricks");
    assert_eq!((&info["kind"], &info["solid_voxels"]), (&json!("world"), &json!(1760)));
    assert_eq!(info["shape"], json!({"t": 1, "c": 1, "z": 20, "y": 12, "x": 40}));

    let camera = json!({"eye": [0, 50, 0], "target": [0, 0, 0], "up": [0, 0, -1], "fov_y": 60});
    write(&folder.join("top.json"), json!({"camera": camera, "lighting": "none", "level": 0}).to_string());
    succeed(folder, "render post.vox --scene top.json --size 33x33 -o top.png --depth top.npy");
    let ((.., rgb), depths) = (pixels(&folder.join("top.png")), fs::read(folder.join("top.npy")).unwrap());
    let middle = 33 * 33 / 2;
    assert_eq!((&rgb[3 * middle..][..3], &rgb[..3]), (&Palette::default()[30].color[..], &[0; 3][..]));
    assert_eq!([0, middle].map(|at| &depths[128 + 4 * at..][..4]), [f32::INFINITY.to_le_bytes(), 38f32.to_le_bytes()]);
    let bench = report(folder, "bench post.vox --scene top.json --size 33x33 --frames 1 -o bench.png");
    assert_eq!((pixels(&folder.join("bench.png")).2, &bench["coarsened"]), (rgb, &json!(false)));

    // A picture carries the scene that makes it again.
    succeed(folder, "render post.vox --size 48x32 --azimuth 40 --elevation 30 -o sun.png");
    succeed(folder, "render post.vox --scene sun.png -o again.png");
    assert_eq!(pixels(&folder.join("sun.png")), pixels(&folder.join("again.png")));
}

#[test]
fn what_is_wrong_with_a_world_is_named() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    write_world(folder);
    write(&folder.join("cut.vox"), b"VOX \x96\0\0\0MAIN\0\0\0\0\x40\0\0\0SIZE");
    write(&folder.join("typo.json"), json!({"lighting": "sun", "light": {"fogg": 1}}).to_string());
    for (line, words) in [
        ("info cut.vox", "cut.vox: it is damaged"),
        ("info absent.vox", "absent.vox"),
        ("render post.bricks -o out.png --scene typo.json", "fogg"),
        ("render post.bricks -o out.png --mode mip", "\"mode\" does not apply to a world"),
        ("render post.bricks -o out.png --gpu-memory 1KiB", "GPU memory budget"),
        ("convert post.bricks post.bricks --overwrite", "it is the input"),
    ] {
        let message = message(run(folder, line));
        assert!(message.contains(words), "{line}: {message}");
    }
}

#[test]
fn a_world_is_picked_and_filmed() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    write_world(folder);
    let from_above = json!({"camera": {"eye": [0.5, 50, 0.5], "target": [0.5, 0, 0.5], "up": [0, 0, -1]}});
    for (options, voxel, value) in [("", [0, 11, 0], 30), ("--clip=-9,0,-9,9,2,9", [0, 1, 0], 1)] {
        let line = format!("pick post.bricks --size 33x33 --at 16,16 --scene {from_above} {options}");
        let pick: serde_json::Value = serde_json::from_slice(&succeed(folder, line.trim())).unwrap();
        assert_eq!((&pick["voxel"], &pick["value"]), (&json!(voxel), &json!(value)));
    }

    let line = "post.bricks --size 48x32 --lighting none --zoom 0.7 --azimuth 20";
    succeed(folder, &format!("film {line} --turntable --frames 2 -o film"));
    let [first, second] = [0, 1].map(|frame| pixels(&folder.join(format!("film/frame_00000{frame}.png"))));
    assert!(first.2.contains(&255) && second.2.contains(&255));
    succeed(folder, "render post.bricks --scene film/frame_000001.png -o again.png");
    assert_eq!(pixels(&folder.join("again.png")), second);
}
