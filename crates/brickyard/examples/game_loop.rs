//! A small game loop: a flight up the forest's river, in which creatures move, a lantern is stamped into the world,
//! and a ray digs where it lands. It draws as an engine would, with its own matrices, reversed-Z depth and an HDR
//! target. Then it saves the dug world, and a picture of the last frame.
//!
//! `cargo run --release --example game_loop -- OUT_FOLDER [FRAMES]`

#![expect(clippy::print_stdout, reason = "it says what happens")]

use std::{
    error::Error,
    fs::File,
    path::{Path, PathBuf},
};

use brickyard::{
    DEPTH_FORMAT, figure,
    glam::{DMat4, DVec3, IVec3, UVec2, Vec3},
    native,
    view::Lighting,
    world::{
        Brush, Eye, HDR_FORMAT, Material, PointLight, Shape, SparseVoxels, VoxelBox, WorldOptions, WorldRenderer,
        WorldTarget, WorldView, forest,
    },
};

const SIZE: UVec2 = UVec2::new(640, 360);
const LANTERN: u8 = 200;

fn main() -> Result<(), Box<dyn Error>> {
    let mut arguments = std::env::args().skip(1);
    let folder = PathBuf::from(arguments.next().ok_or("usage: game_loop OUT_FOLDER [FRAMES]")?);
    let frames: u32 = arguments.next().map_or(Ok(120), |count| count.parse())?;
    play(&folder, frames, SIZE)
}

fn play(folder: &Path, frames: u32, size: UVec2) -> Result<(), Box<dyn Error>> {
    std::fs::create_dir_all(folder)?;

    let gpu = native::block_on(native::open_gpu(None))?;
    let mut renderer = WorldRenderer::new(&gpu, 512 << 20, native::threads(None)?);
    let (mut world, creatures) = forest::forest(&WorldOptions::default())?;
    let mut palette = world.palette().clone();
    palette[LANTERN] = Material { emission: 4.0, glass: 0.2, ..Material::matte([255, 170, 70]) };
    world.set_palette(palette);

    let [color, depth] =
        [HDR_FORMAT, DEPTH_FORMAT].map(|format| gpu.texture("frame", size, format).create_view(&Default::default()));
    let mut view = WorldView::new(size, Eye::Camera(forest::flight(0.0)));
    (view.lighting, view.light) = (Lighting::Presentation, forest::light());

    for frame in 0..frames {
        let seconds = frame as f32 / 60.0;
        let camera = forest::flight(seconds);
        creatures.animate(&mut world, seconds)?;

        // What the lantern covered comes back when it moves on.
        let lantern = camera.eye.lerp(camera.target, 0.2) + DVec3::new(60.0 * f64::from(seconds).sin(), -30.0, 0.0);
        world.stamp(&SparseVoxels::from_fn(VoxelBox::cube(lantern.as_ivec3() - IVec3::splat(3), 6), |_| LANTERN))?;
        view.light.points = vec![PointLight { position: lantern, color: Vec3::new(9e3, 5e3, 2e3), radius: 2.0 }];

        if frame % 30 == 29 {
            match world.raycast(camera.eye, DVec3::new(0.5, -0.4, -1.0), 2000.0) {
                Ok(Some(hit)) => {
                    world.checkpoint();
                    world.brush(Shape::Sphere { center: hit.voxel.as_dvec3(), radius: 30.0 }, Brush::Erase)?;
                    println!("frame {frame}: dug at {}", hit.voxel);
                }
                Ok(None) => println!("frame {frame}: the ray hit nothing"),
                Err(missing) => println!("frame {frame}: {missing} yet"),
            }
        }

        view.eye = Eye::Matrices {
            world_from_view: DMat4::look_at_rh(camera.eye, camera.target, camera.up).inverse(),
            clip_from_view: DMat4::perspective_infinite_reverse_rh(camera.fov_y.to_radians(), 16.0 / 9.0, 0.1),
        };
        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        renderer.draw(
            &mut encoder,
            &mut world,
            &view,
            WorldTarget { color: &color, depth: Some(&depth), host_depth: None },
        )?;
        // An engine would now draw its meshes against `depth`, tone-map `color` and present it.
        gpu.queue.submit([encoder.finish()]);
        gpu.wait()?;
    }

    world.save(folder.join("dug.bricks"))?;
    view.samples = 16;
    let (picture, _) = native::block_on(renderer.render(&mut world, &view, |_| {}))?;
    Ok(figure::write_png(File::create(folder.join("last.png"))?, &picture, None)?)
}

#[test]
fn it_leaves_a_world_and_a_picture() {
    let folder = tempfile::tempdir().unwrap();
    play(folder.path(), 30, UVec2::new(16, 9)).unwrap();
    let saved = brickyard::world::open(folder.path().join("dug.bricks").to_str().unwrap(), &WorldOptions::default());
    assert_eq!(saved.unwrap().palette()[LANTERN].emission, 4.0);
    assert!(folder.path().join("last.png").metadata().unwrap().len() > 300);
}
