//! Surfaces, slices and shadows of shapes whose pictures follow from geometry.

use brickyard::{
    Dataset, View,
    glam::{DAffine3, DVec3, UVec2, dvec3},
    native::block_on,
    view::{Detail, Lighting, Mode, Plane, Projection, Slice},
};

use crate::support::*;

const CENTRE: DVec3 = dvec3(49.3, 47.1, 50.6);
const RADIUS: f64 = 41.7;

/// It rises inward, and is 0 on the sphere. The sphere crosses pages of either size.
fn ball() -> (Dataset, View) {
    let dataset = volume([100, 96, 100], 1, |_| {}, |_, at| (RADIUS - at.distance(CENTRE)) as f32);
    let mut view = plain_view(&dataset, [1.4, 0.9, 1.9], Mode::Iso, vec![white([-1.0, 1.0], 1.0)]);
    view.lighting = Lighting::Shaded;
    (dataset, view)
}

/// How far from the centre a ray passes, and where it meets the sphere.
fn meeting((origin, direction): (DVec3, DVec3)) -> (f64, f64) {
    let along = direction.dot(CENTRE - origin);
    let miss = (origin + direction * along).distance(CENTRE);
    (miss, along - (RADIUS * RADIUS - miss * miss).sqrt())
}

#[test]
fn the_depth_of_a_sphere_is_right_within_a_tenth_of_a_voxel() {
    let (dataset, mut view) = ball();
    view.size = UVec2::splat(140);
    for (budget, height) in [(4 * MIB, None), (AMPLE, None), (AMPLE, Some(90.0))] {
        view.camera.height = height;
        let (_, depths) = block_on(renderer(&dataset, budget).render_with_depth(&view, |_| {})).unwrap();
        let mut hits = 0;
        for (&depth, (miss, expected)) in depths.iter().zip(rays(&view).map(meeting)) {
            assert!(miss > RADIUS - 0.3 || (f64::from(depth) - expected).abs() < 0.1, "{depth}, not {expected}");
            assert!(miss < RADIUS || depth == f32::INFINITY);
            hits += u32::from(depth.is_finite());
        }
        assert!(hits > 5000);
    }
}

#[test]
fn a_surface_has_no_crack_where_levels_meet() {
    let (dataset, mut view) = ball();
    view.detail = Detail::Auto;
    let mut renderer = renderer(&dataset, 4 * MIB);
    // At these sizes, a pixel is two voxels wide somewhere on the near side of the sphere.
    for side in [38, 42, 46, 50] {
        view.size = UVec2::splat(side);
        let (_, depths) = block_on(renderer.render_with_depth(&view, |_| {})).unwrap();
        for (&depth, (miss, expected)) in depths.iter().zip(rays(&view).map(meeting)) {
            assert!(miss > RADIUS - 2.0 || (f64::from(depth) - expected).abs() < 1.0, "{depth}, not {expected}");
        }
    }
}

#[test]
fn an_oblique_slice_of_a_ramp_is_a_ramp_and_a_slab_shifts_it() {
    let (placement, slope) = (DAffine3::from_scale(dvec3(1.0, 0.8, 1.5)), dvec3(1.0, -0.6, 0.8));
    let ramp = |point: DVec3| 100.0 + slope.dot(point);
    let dataset = volume(
        [110, 120, 70],
        1,
        |metadata| metadata.world_from_voxel = placement,
        |_, at| ramp(placement.transform_point3(at)) as f32,
    );
    let mut view = plain_view(&dataset, [0.9, 0.5, 2.0], Mode::Slice, vec![white([110.0, 220.0], 1.0)]);
    let plane = Plane { point: view.camera.target + 0.37, normal: (view.camera.eye - view.camera.target).normalize() };
    let rise = 4.0 * slope.dot(plane.normal);
    let cases = [
        (None, 0.0, Projection::Mean, 0.0),
        (Some(45.0), 0.0, Projection::Mean, 0.0),
        (Some(45.0), 8.0, Projection::Mean, 0.0),
        (Some(45.0), 8.0, Projection::Max, rise),
        (Some(45.0), 8.0, Projection::Min, -rise),
    ];
    let mut renderer = renderer(&dataset, 4 * MIB);
    for (height, thickness, projection, shift) in cases {
        (view.camera.height, view.camera.fov_y, view.slice) = (height, 20.0, Slice { plane, thickness, projection });
        let picture = exact(&mut renderer, &view);
        assert_varied(&picture);
        for (red, (origin, direction)) in reds(&picture).zip(rays(&view)) {
            let point = origin + direction * plane.normal.dot(plane.point - origin) / plane.normal.dot(direction);
            let expected = 255.0 * view.channels[0].value_of(ramp(point) + shift);
            assert!(
                (f32::from(red) - expected).abs() <= 1.0,
                "{red}, not {expected}, in a slab of {thickness} by {projection:?}"
            );
        }
    }
}

#[test]
fn a_pick_gives_the_point_and_its_value_from_full_resolution() {
    let dataset =
        volume([256, 200, 64], 1, |_| {}, |_, at| if at.z < 30.0 { 0 } else { (9000.0 + at.x + 256.0 * at.y) as u16 });
    let mut renderer = renderer(&dataset, 4 * MIB);
    let mut view = plain_view(&dataset, [0.2, 0.1, -16.0], Mode::Iso, vec![white([0.0, 200.0], 1.0)]);
    (view.detail, view.channels[0].iso_value) = (Detail::Auto, 8000.0);
    let pick = block_on(renderer.pick(&view, [36, 33])).unwrap().unwrap();
    let (origin, direction) = rays(&view).nth(33 * 83 + 36).unwrap();
    assert!((29.0..30.0).contains(&pick.position.z) && (pick.position - origin).reject_from(direction).length() < 1e-3);
    view.mode = Mode::Slice;
    view.slice.plane.point.z = 40.0;
    let pick = block_on(renderer.pick(&view, [36, 33])).unwrap().unwrap();
    let voxel = pick.position.round();
    assert_eq!(pick.values, [Some((voxel.as_uvec3(), 9000.0 + voxel.x + 256.0 * voxel.y))]);
    assert_eq!(block_on(renderer.pick(&view, [0, 0])).unwrap(), None);
}

#[test]
fn a_ball_throws_its_shadow_away_from_the_light_and_only_for_presentation() {
    let scene = |at: DVec3| (9.0 - at.distance(dvec3(48.0, 48.0, 30.0))).max(6.0 - at.z) as f32;
    let dataset = volume([96, 96, 48], 1, |_| {}, |_, at| scene(at));
    let mut view = plain_view(&dataset, [0.0, 0.0, 6.0], Mode::Iso, vec![white([-1.0, 1.0], 1.0)]);
    (view.size, view.camera.height, view.camera.up) = (UVec2::splat(48), Some(96.0), DVec3::Y);
    let mut renderer = renderer(&dataset, AMPLE);
    // The key light is up and to the left.
    let mut lit_and_behind = |lighting| {
        (view.lighting, view.samples) = (lighting, 16);
        let picture = exact(&mut renderer, &view);
        [[15, 11], [33, 37]].map(|at| f64::from(pixel(&picture, at)[0]))
    };
    let ([lit, behind], [plain, plain_behind]) =
        (lit_and_behind(Lighting::Presentation), lit_and_behind(Lighting::Shaded));
    assert!(behind < 0.7 * lit && behind > 0.3 * lit && plain == plain_behind, "{lit} {behind} {plain} {plain_behind}");
}
