//! Scenes whose light can be worked out by hand.

use brickyard::{
    Camera, World,
    glam::{DVec3, IVec3, Vec3},
    view::Lighting,
    world::{Eye, Light, Material, Palette, PointLight, VoxelBox, WorldRenderer, WorldView},
};

use crate::support::*;

const WHITE: u8 = 1;
const BLACK: u8 = 2;
const GLOWING: u8 = 3;
const MIRROR: u8 = 4;
const GLASS: u8 = 5;

/// A floor whose top is at y = 0.
fn floor(value: u8) -> World {
    let (mut world, white) = (empty(VoxelBox::cube(IVec3::splat(-128), 256)), Material::matte([255; 3]));
    world.set_palette(Palette::from_fn(|value| match value {
        BLACK => Material::matte([0; 3]),
        GLOWING => Material { emission: 0.5, ..white },
        MIRROR => Material { metal: 1.0, roughness: 0.0, ..white },
        GLASS => Material { glass: 1.0, roughness: 0.0, ..white },
        _ => white,
    }));
    layer(&mut world, -1, value);
    world
}

fn layer(world: &mut World, y: i32, value: u8) {
    world.fill(VoxelBox::new([-128, y, -128], [128, y + 1, 128]), value).unwrap();
}

fn dark() -> Light {
    Light {
        sun: Vec3::Y,
        sun_color: Vec3::ZERO,
        zenith: Vec3::ZERO,
        horizon: Vec3::ZERO,
        ambient_reach: 1e3,
        ..Light::default()
    }
}

/// Straight down from a height of 10, at a small spot round x = z = 0.
fn spot(lighting: Lighting, light: Light) -> WorldView {
    let camera = Camera { eye: DVec3::Y * 10.0, target: DVec3::ZERO, up: DVec3::Z, fov_y: 30.0, height: Some(0.01) };
    let mut view = WorldView::new([16, 16].into(), Eye::Camera(camera));
    (view.lighting, view.light, view.samples) =
        (lighting, light, if lighting == Lighting::Presentation { 32 } else { 1 });
    view
}

#[track_caller]
fn assert_light(frame: &Frame, expected: f64) {
    let linear = |pixel: &[u8; 4]| ((f64::from(pixel[1]) / 255.0 + 0.055) / 1.055).powf(2.4);
    let mean = frame.0.rgba.as_chunks().0.iter().map(linear).sum::<f64>() / frame.1.len() as f64;
    assert!((mean - expected).abs() < 0.012, "the light is {mean}, and not {expected}");
}

#[test]
fn sunlight_follows_the_cosine_and_is_stopped_by_what_is_in_the_way() {
    let (mut world, mut renderer) = (floor(WHITE), renderer(ROOMY));
    let mut view =
        spot(Lighting::Shaded, Light { sun: Vec3::new(3.0, 4.0, 0.0), sun_color: Vec3::splat(0.5), ..dark() });
    assert_light(&draw(&mut renderer, &mut world, &view).0, 0.4);
    view.light.fog = 0.1;
    assert_light(&draw(&mut renderer, &mut world, &view).0, 0.4 / std::f64::consts::E);
    world.fill(VoxelBox::cube(IVec3::new(28, 38, -2), 4), BLACK).unwrap();
    assert_light(&draw(&mut renderer, &mut world, &view).0, 0.0);
}

#[test]
fn full_light_matches_what_can_be_worked_out() {
    let mut renderer = renderer(ROOMY);
    let check = |renderer: &mut WorldRenderer, world: &mut World, light: Light, expected: f64| {
        let view = spot(Lighting::Presentation, light);
        assert_light(&exact(renderer, world, &view), expected);
        assert_light(&settle(renderer, world, &view).0, expected);
    };
    let overcast = || Light { zenith: Vec3::splat(0.5), horizon: Vec3::splat(0.5), ..dark() };
    check(&mut renderer, &mut floor(WHITE), overcast(), 0.5);

    // A black roof over one half hides half of the sun's disc, and the part of the sky that it subtends.
    let mut world = floor(WHITE);
    world.fill(VoxelBox::new([0, 12, -128], [128, 13, 128]), BLACK).unwrap();
    check(&mut renderer, &mut world, Light { sun_color: Vec3::splat(0.5), sun_radius: 3.0, ..dark() }, 0.25);
    check(&mut renderer, &mut world, overcast(), 0.252);

    // Two lamps add up, each by the inverse square and the cosine, and a third is hidden by the roof.
    let lamp = |position: [f64; 3], power: f32| PointLight {
        position: position.into(),
        color: Vec3::splat(power),
        radius: 0.0,
    };
    let points = vec![lamp([0.0, 4.0, 0.0], 1.6), lamp([-3.0, 4.0, 0.0], 5.0), lamp([9.0, 20.0, 0.0], 30.0)];
    check(&mut renderer, &mut world, Light { points, ..dark() }, 0.1 + 0.16);

    // A glowing roof lights a floor, shows in a mirror, and a pane passes all but the 4% that it reflects.
    for (value, expected) in [(WHITE, 0.49), (MIRROR, 0.5)] {
        let mut world = floor(value);
        layer(&mut world, 12, GLOWING);
        check(&mut renderer, &mut world, dark(), expected);
    }
    let mut world = floor(GLOWING);
    layer(&mut world, 4, GLASS);
    check(&mut renderer, &mut world, dark(), 0.48);
    layer(&mut world, -1, WHITE);
    check(
        &mut renderer,
        &mut world,
        Light { sun_color: Vec3::splat(0.01), exposure: 40.0, sun: Vec3::new(3.0, 4.0, 0.0), ..dark() },
        0.32,
    );
}
