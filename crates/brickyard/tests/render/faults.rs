//! Faults under an embedder. The command's tests also have the driver lose one, and run out of memory.

use brickyard::{
    Error, Gpu, Input, Picture, Scene, Stage, World,
    glam::{Mat3, UVec2, Vec2},
    native::{self, block_on},
    texture::{Filter, Texture, Textures, Wrap},
    world::{Palette, VoxelBox, WorldOptions, WorldRenderer},
};

use crate::{support::*, textures::plane::Plane};

const SIZE: [u32; 2] = [48, 32];

fn own_gpu() -> Gpu {
    block_on(native::replace_gpu(&GPU)).expect("another device opens")
}

/// None of it is saved anywhere.
fn edited_world() -> World {
    let bounds = VoxelBox::new([0; 3], [128, 32, 64]);
    let mut world = World::new(bounds, Palette::default(), &WorldOptions::default()).expect("it is small");
    for step in 0..32 {
        let stair = VoxelBox::new([4 * step, 0, 0], [4 * step + 4, step + 1, 64]);
        world.fill(stair, 1 + 7 * step as u8).expect("it is small");
    }
    world
}

fn rendered(stage: &mut Stage, progress: impl FnMut(f64)) -> Result<Picture, Error> {
    let scene = Scene::default();
    let view = block_on(stage.view(&scene, SIZE))?;
    block_on(stage.render(&scene, &view, false, progress)).map(|rendered| rendered.picture)
}

#[test]
fn a_stage_of_any_kind_reports_a_lost_device_and_goes_on_with_another() {
    let demo = |name| block_on(Input::open_paged(name, &mut Scene::default(), &Default::default())).unwrap();
    let inputs = ["demo:coral:64", "demo:map:512"].map(demo).into_iter().chain([Input::World(edited_world().into())]);
    for input in inputs {
        let gpu = own_gpu();
        let mut stage = Stage::new(&gpu, "input", input, &options(AMPLE));
        let truth = rendered(&mut stage, |_| {}).unwrap();
        assert_varied(&truth);

        gpu.device.destroy();
        let (view, target) =
            (block_on(stage.view(&Scene::default(), SIZE)).unwrap(), Picture::target(&gpu, SIZE.into()));
        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        let drawn = stage.draw(&mut encoder, &view, &target.create_view(&Default::default()));
        assert!(matches!(drawn, Err(Error::DeviceLost)), "{drawn:?}");
        assert!(matches!(rendered(&mut stage, |_| {}), Err(Error::DeviceLost)));

        // The next is lost in the middle of a picture.
        let gpu = own_gpu();
        stage.move_to(&gpu);
        let mut stage = stage.replacing_lost_devices();
        assert!(difference(&rendered(&mut stage, |_| gpu.device.destroy()).unwrap(), &truth) <= 1);
        // A world that is resident whole tells of no progress.
        gpu.device.destroy();
        assert!(difference(&rendered(&mut stage, |_| {}).unwrap(), &truth) <= 1);
        assert!(stage.recoveries() == 2 && !stage.gpu().is_lost());
    }
}

#[test]
fn a_world_keeps_its_edits_and_their_history() {
    let (gpu, mut world) = (own_gpu(), edited_world());
    let view = Scene::default().world_view(&world, SIZE).unwrap();
    let renderer = |gpu| WorldRenderer::new(gpu, AMPLE, native::threads(None).unwrap());
    let render = |renderer: &mut WorldRenderer, world: &mut World| {
        block_on(renderer.render(world, &view, |_| {})).map(|both| both.0).map_err(|error| Error::of_world("", error))
    };
    let mut first = renderer(&gpu);
    let before = render(&mut first, &mut world).unwrap();

    gpu.device.destroy();
    world.checkpoint();
    world.clear(VoxelBox::new([40, 0, 0], [90, 32, 64])).unwrap();
    assert!(matches!(render(&mut first, &mut world), Err(Error::DeviceLost)));
    let mut second = renderer(&GPU);
    assert!(render(&mut second, &mut world).unwrap() != before);
    assert!(world.undo().unwrap() && render(&mut second, &mut world).unwrap() == before);
}

#[test]
fn a_film_whose_folder_is_taken_for_another_adds_no_frame_to_that() {
    let folder = tempfile::tempdir().unwrap();
    let mut stage = Stage::new(&GPU, "world", Input::World(edited_world().into()), &options(AMPLE));
    let [first, second] = [90, 180].map(|degrees| {
        let scene = Scene::from_json(&format!(r#"{{"film": {{"turntable": {degrees}, "frames": 2}}}}"#)).unwrap();
        block_on(native::Reel::new(&mut stage, &scene, SIZE, folder.path(), true)).unwrap()
    });
    assert!(block_on(first.shoot(&mut stage, &[1], |_| {})).is_err());
    assert_eq!(second.missing(), [0, 1]);
    block_on(second.shoot(&mut stage, &[0, 1], |_| {})).unwrap();
    assert!(first.finish().is_err() && second.finish().is_ok());
}

#[test]
fn textures_keep_their_ids_and_their_paint() {
    let gpu = own_gpu();
    let mut textures = Textures::new(&gpu, &options(16 * MIB), Default::default()).unwrap();
    let [painted, removed, last] =
        [(); 3].map(|()| textures.add(Texture::blank([256; 2], [0, 0, 255, 255]).unwrap()).unwrap());
    textures.remove(removed).unwrap();
    block_on(textures.decal(painted, [3, 3], [1, 1], &[255, 0, 0, 255])).unwrap();

    gpu.device.destroy();
    block_on(textures.decal(painted, [5, 5], [1, 1], &[0, 255, 0, 255])).unwrap();
    assert!(matches!(textures.begin_frame().map_err(Error::from), Err(Error::DeviceLost)));
    assert!(textures.move_to(&GPU, 1).is_err());
    textures.move_to(&GPU, 4 * MIB).unwrap();

    let plane = Plane::new(&GPU, &textures, UVec2::splat(16), &[vec![[0; 4]]], (Filter::Trilinear, Wrap::Clamp));
    plane.aim(Mat3::from_scale(Vec2::splat(1.0 / 256.0)), true);
    let picture = plane.settled(&mut textures);
    assert_eq!([3, 5, 7].map(|at| pixel(&picture, [at; 2])), [[255, 0, 0, 255], [0, 255, 0, 255], [0, 0, 255, 255]]);
    assert!(textures.remove(removed).is_err() && textures.remove(last).is_ok());

    // A disk that fills at any point fails the save.
    let mut file = Vec::new();
    textures.save(painted, &mut file).unwrap();
    assert!([0, 9, file.len() - 1].into_iter().all(|room| textures.save(painted, &mut file[..room]).is_err()));
}
