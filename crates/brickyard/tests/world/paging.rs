//! Budgets change how long a picture takes, or how coarse a frame is, and nothing else.

use brickyard::{
    World,
    glam::{DVec3, IVec3},
    native::block_on,
    view::Lighting,
    world::{Material, PointLight, SparseVoxels, VoxelBox, WorldOptions, WorldView, forest},
};

use crate::support::*;

const BOUNDS: VoxelBox = VoxelBox { min: IVec3::ZERO, max: IVec3::new(768, 64, 768) };

/// A floor, with specks above it.
fn field() -> World {
    let mut world = empty(BOUNDS);
    let paint = |corner, voxels: &mut [u8; 512]| {
        *voxels = std::array::from_fn(|index| {
            let voxel: IVec3 = corner + brickyard::world::brick_offset(index);
            speckle(voxel, if voxel.y < 3 { 100 } else { 1 }, 12)
        });
    };
    world.edit(&[VoxelBox::new([0; 3], [768, 16, 768])], paint).unwrap();
    world
}

fn overview() -> WorldView {
    flat_view(camera([380.3, 520.2, 30.1], [384.0, 0.0, 330.0]))
}

#[test]
fn an_exact_picture_is_the_same_with_a_tenth_of_the_memory() {
    let mut world = field();
    world.scenery.palette_mut(Default::default()).unwrap()[3] =
        Material { glass: 0.7, metal: 0.9, ..Material::matte([200; 3]) };
    let mut view = overview();
    view.light.points.push(PointLight {
        position: DVec3::new(300.0, 40.0, 300.0),
        color: [2000.0; 3].into(),
        radius: 2.0,
    });
    (view.lighting, view.samples) = (Lighting::Presentation, 2);
    let views = [None, Some(0)].map(|level| (view.level = level, view.clone()).1);

    let mut roomy = renderer(ROOMY);
    let whole = views.each_ref().map(|view| exact(&mut roomy, &mut world, view));
    assert!(roomy.statistics().is_whole && whole[0] != whole[1]);
    let budget = roomy.statistics().finest_bytes / 10;
    let mut tight = renderer(budget);
    assert!(views.map(|view| exact(&mut tight, &mut world, &view)) == whole);
    assert!(tight.statistics().held_bytes <= budget);
}

#[test]
fn a_view_that_does_not_fit_coarsens_without_holes_and_recovers() {
    let (mut world, view) = (field(), overview());
    let (_, depths) = exact(&mut renderer(ROOMY), &mut world, &view);
    let mut tight = renderer(400 << 10);
    let settled = (0..2000).find_map(|_| {
        let ((_, drawn), status) = draw(&mut tight, &mut world, &view);
        assert!(drawn.iter().zip(&depths).all(|(drawn, true_depth)| *drawn <= true_depth + 0.1), "there is a hole");
        status.settled.then_some(status)
    });
    assert!(settled.unwrap().coarsening > 0.0);
    let later: Vec<_> = (0..200).map(|_| draw(&mut tight, &mut world, &view).1.loaded_pages).collect();
    assert_eq!(later[150], later[199], "it thrashes");

    let close = flat_view(camera([100.2, 60.3, 100.4], [101.0, 0.0, 110.0]));
    let sharp = (0..2000)
        .map(|_| draw(&mut tight, &mut world, &close))
        .find(|(_, status)| status.settled && status.coarsening == 0.0);
    let (expected, drawn) = (exact(&mut tight, &mut world, &close).0, sharp.unwrap().0.0);
    assert!(drawn.rgba.iter().zip(&expected.rgba).filter(|(drawn, expected)| drawn != expected).count() <= 6);
}

#[test]
fn an_edit_or_a_stamp_shows_in_the_next_frame_of_a_paged_world() {
    let (mut world, mut tight) = (empty(VoxelBox::new([0; 3], [768, 256, 768])), renderer(600 << 10));
    world.paste(&field().copy(BOUNDS).unwrap()).unwrap();
    let view = flat_view(camera([100.2, 150.3, 100.4], [101.0, 0.0, 110.0]));
    let ((_, before), _) = settle(&mut tight, &mut world, &view);
    assert!(!tight.statistics().is_whole);
    world.stamp(&SparseVoxels::from_fn(VoxelBox::new([70, 130, 70], [126, 131, 126]), |_| 9)).unwrap();
    assert!(draw(&mut tight, &mut world, &view).0.1.iter().all(|depth| (19.0..30.0).contains(depth)));
    world.stamp(&SparseVoxels::default()).unwrap();
    assert_eq!(draw(&mut tight, &mut world, &view).0.1, before);
}

#[test]
fn what_cannot_fit_names_the_budget() {
    let error = block_on(renderer(24 << 10).render(&mut field(), &overview(), |_| {})).unwrap_err();
    assert!(error.to_string().contains("GPU memory budget of 24.0 KiB"), "{error}");
}

#[test]
fn the_forest_streams_within_both_budgets() {
    let (mut world, _) = forest::forest(&WorldOptions::with_ram(44 << 20)).unwrap();
    let (mut renderer, view) =
        (renderer(24 << 20), WorldView::new(SIZE, brickyard::world::Eye::Camera(forest::flight(0.0))));
    let ((picture, depths), status) = settle(&mut renderer, &mut world, &view);
    assert!(status.gpu_bytes <= 24 << 20 && status.loaded_pages > 20);
    assert!(depths[depths.len() - 1].is_finite() && depths.iter().any(|&depth| depth.is_finite() && depth > 5000.0));
    assert!(
        picture.rgba.as_chunks::<4>().0.iter().filter(|[red, green, blue, _]| green > red && green > blue).count()
            > 500
    );
    assert!(world.statistics().ram_bytes <= 44 << 20);
}
