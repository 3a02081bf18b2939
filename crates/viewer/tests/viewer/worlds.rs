use std::path::Path;

use brickyard::{
    Scene, World,
    glam::IVec3,
    world::{self, Material, Palette, VoxelBox, WorldOptions},
};
use brickyard_viewer::Opening;
use eframe::egui::{Key, Modifiers, ViewportCommand, ViewportEvent, ViewportId, vec2};

use crate::driver::{Driver, pixel};

const RED: [u8; 3] = [255, 0, 0];
const GREEN: [u8; 3] = [0, 255, 0];
const BLUE: [u8; 3] = [0, 0, 255];

/// Blue on green, seen from straight above voxel (8, 1, 8). The brush starts red.
fn floor(path: &Path) -> Driver {
    let palette = Palette::from_fn(|value| Material::matte([RED, GREEN, BLUE][(usize::from(value) + 2) % 3]));
    let mut world = World::new(VoxelBox::new([0; 3], [16; 3]), palette, &WorldOptions::default()).unwrap();
    [2, 3]
        .into_iter()
        .zip(0..)
        .for_each(|(value, y)| world.fill(VoxelBox::new([0, y, 0], [16, y + 1, 16]), value).unwrap());
    world.save(path).unwrap();
    let scene = r#"{"lighting": "none", "camera": {"eye": [8.5, 30, 8.5], "target": [8.5, 0, 8.5], "up": [0, 0, -1], "height": 20}}"#;
    Driver::new(Some(Opening { scene: Scene::from_json(scene).unwrap(), ..path.to_str().unwrap().into() }))
}

fn middle(driver: &mut Driver) -> [u8; 3] {
    let picture = driver.picture("Picture");
    pixel(&picture, picture.size / 2)
}

fn saved(path: &Path) -> World {
    let mut world = world::open(path.to_str().unwrap(), &WorldOptions::default()).unwrap();
    world.load(world.bounds()).unwrap();
    world
}

#[test]
fn voxels_are_added_carved_painted_undone_and_saved() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("floor.bricks");
    let mut driver = floor(&path);
    let center = driver.rect("Picture").center();
    assert_eq!(middle(&mut driver), BLUE);
    for (tool, expected) in [("Add", RED), ("Carve", GREEN), ("Paint", RED)] {
        driver.click(tool);
        driver.click_at(center);
        assert_eq!(middle(&mut driver), expected, "{tool}");
        driver.press(Modifiers::COMMAND, Key::Z);
        assert_eq!(middle(&mut driver), BLUE);
    }
    driver.press(Modifiers::COMMAND | Modifiers::SHIFT, Key::Z);
    assert_eq!(middle(&mut driver), RED);

    // A stroke of five voxels stays one voxel thick.
    driver.click("Add");
    let voxel = driver.rect("Picture").height() / 20.0;
    driver.drag(center + vec2(0.0, 2.0 * voxel), vec2(4.0 * voxel, 0.0));
    assert!(driver.shows("Unsaved"));
    driver.click("Clipping");
    driver.click("Keep along x");
    driver.drag(driver.rect("Keep along x").left_center() + vec2(6.0, 0.0), vec2(40.0, 0.0));
    assert!(driver.scene().clip.is_some());
    driver.press(Modifiers::COMMAND, Key::S);
    driver.click("Replace");
    assert!(!driver.shows("Unsaved"));
    let world = saved(&path);
    assert_eq!((world.statistics().solid_voxels, world.clip), (Some(2 * 256 + 5), None));
    assert!([[8, 1, 8], [8, 2, 10], [12, 2, 10]].into_iter().all(|at| world.voxel(IVec3::from(at)) == Ok(1)));
}

#[test]
fn unsaved_work_is_never_dropped_silently() {
    let folder = tempfile::tempdir().unwrap();
    let mut driver = floor(&folder.path().join("floor.bricks"));
    driver.key(Key::B);
    driver.click_at(driver.rect("Picture").center());

    driver.press(Modifiers::COMMAND, Key::O);
    driver.fill("Path", "demo:coral:32");
    assert!(driver.shows("not saved"));
    driver.click("Cancel");
    assert_eq!(middle(&mut driver), RED);

    let close = |driver: &mut Driver| {
        driver.harness.input_mut().viewports.entry(ViewportId::ROOT).or_default().events.push(ViewportEvent::Close);
        driver.settle();
        driver.click("Save…");
    };
    close(&mut driver);
    assert!(driver.commands.contains(&ViewportCommand::CancelClose));
    driver.fill("Path", folder.path().join("no such folder/kept.bricks"));
    assert!(
        driver.shows("cannot be written")
            && driver.shows("Unsaved")
            && !driver.commands.contains(&ViewportCommand::Close)
    );

    close(&mut driver);
    driver.fill("Path", folder.path().join("kept.bricks"));
    assert!(driver.commands.contains(&ViewportCommand::Close));
    assert_eq!(saved(&folder.path().join("kept.bricks")).voxel(IVec3::new(8, 2, 8)), Ok(1));
}

#[test]
fn keys_fly() {
    let folder = tempfile::tempdir().unwrap();
    let mut driver = floor(&folder.path().join("floor.bricks"));
    driver.key(Key::D);
    let [x, y, z] = driver.scene().camera.eye.unwrap();
    assert!(x > 8.5 && [y, z] == [30.0, 8.5]);
}
