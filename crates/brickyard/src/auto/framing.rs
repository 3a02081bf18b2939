//! A camera that fills the picture with the subject, and cuts none of it off.

use brickyard_pyramid::{Metadata, Region, SampleType, Space, StoredLevel, boxes};
use glam::{DQuat, DVec2, DVec3, UVec2, UVec3, dvec3};

use crate::{Camera, Lens, Mode, Scene, SceneCamera, Side, View};

const FOV_Y: f64 = 30.0;
/// How much of the picture the subject spans.
const FILL: f64 = 0.92;
/// The directions in which the subject of a turntable is fitted.
const TURNS: u32 = 24;

/// The physical corners of those boxes of a dataset's voxels that are not clipped away.
pub(super) fn corners(
    view: &View,
    volume: usize,
    metadata: &Metadata,
    regions: impl Iterator<Item = Region>,
) -> Vec<DVec3> {
    let placement = view.placement(volume);
    let world_from_voxel = placement.transform * metadata.world_from_voxel;
    let corners = regions.map(|region| {
        let corners = boxes::corners([region.start, region.end].map(|voxel| voxel.as_dvec3() - 0.5));
        corners.map(|corner| world_from_voxel.transform_point3(corner))
    });
    let is_kept = |corners: &[DVec3; 8]| {
        !placement.clipped
            || view.clip.iter().all(|plane| corners.iter().any(|&corner| plane.normal.dot(corner - plane.point) < 0.0))
    };
    corners.filter(is_kept).flatten().collect()
}

/// Completes the scene's camera. `content` is points on the outside of the subject.
pub(super) fn camera(scene: &Scene, view: &View, input: &Metadata, content: &[DVec3]) -> Camera {
    let given = &scene.camera;
    let [low, high] = boxes::bounds(content.iter().copied());
    let mut target = given.target.map_or((low + high) / 2.0, DVec3::from);
    if view.mode == Mode::Slice && given.target.is_none() {
        target -= (target - view.slice.plane.point).project_onto(view.slice.plane.normal);
    }
    let (toward_eye, up) = direction(scene, view, input, target);
    let is_flat = given
        .projection
        .map_or(given.height.is_some() || (view.mode == Mode::Slice && given.fov_y.is_none()), |lens| {
            lens == Lens::Orthographic
        });
    let distance = given.eye.map_or(low.distance(high), |eye| target.distance(eye.into()));
    let mut camera =
        Camera { eye: target + toward_eye * distance, target, up, fov_y: given.fov_y.unwrap_or(FOV_Y), height: None };
    let is_moved = given.from.is_some() || given.azimuth.is_some() || given.elevation.is_some();
    camera.eye = given.eye.filter(|_| !is_moved).map_or(camera.eye, DVec3::from);

    let turns = scene.film.as_ref().is_some_and(|film| film.turntable.is_some());
    let turn =
        |step: u32| DQuat::from_axis_angle(up.normalize(), f64::from(step) / f64::from(TURNS) * std::f64::consts::TAU);
    let points = (0..if turns { TURNS } else { 1 })
        .map(turn)
        .flat_map(|turn| content.iter().map(move |&point| turn * (point - target)));
    let aspect = DVec2::new(f64::from(view.size.x) / f64::from(view.size.y), 1.0);
    if given.eye.is_none() || (is_flat && given.height.is_none()) {
        fit(
            &mut camera,
            points,
            aspect,
            is_flat,
            (given.target.is_none() && given.eye.is_none() && !turns, given.eye.is_none()),
        );
    }
    let zoom = given.zoom.unwrap_or(1.0);
    match given.height.or(camera.height).filter(|_| is_flat) {
        Some(height) => camera.height = Some(height / zoom),
        None if zoom != 1.0 => camera.eye = camera.target.lerp(camera.eye, 1.0 / zoom),
        None => {}
    }
    camera
}

/// Each side of the picture is a plane, pushed inward until it touches the subject. `points` are from the target.
fn fit(
    camera: &mut Camera,
    points: impl Iterator<Item = DVec3>,
    aspect: DVec2,
    is_flat: bool,
    (may_shift, may_move): (bool, bool),
) {
    let [right, up, forward] = camera.basis();
    let slope = if is_flat { DVec2::ZERO } else { FILL * camera.height_at(0.5) * aspect };
    let (mut upper, mut lower, mut nearest) = (DVec2::MIN, DVec2::MAX, 0f64);
    for point in points {
        let (across, depth) = (DVec2::new(point.dot(right), point.dot(up)), point.dot(forward));
        (upper, lower, nearest) =
            (upper.max(across - slope * depth), lower.min(across + slope * depth), nearest.min(depth));
    }
    let shift = if may_shift { (upper + lower) / 2.0 } else { DVec2::ZERO };
    let reach = (upper - shift).max(shift - lower);
    let distance =
        if is_flat { camera.eye.distance(camera.target).max(-2.0 * nearest) } else { (reach / slope).max_element() };
    camera.height = is_flat.then(|| 2.0 * (reach / aspect).max_element() / FILL);
    if may_move && distance.is_finite() && distance > 0.0 {
        camera.target += right * shift.x + up * shift.y;
        camera.eye = camera.target - forward * distance;
    }
}

/// The unit vector toward the eye, and up.
fn direction(scene: &Scene, view: &View, input: &Metadata, target: DVec3) -> (DVec3, DVec3) {
    let given = &scene.camera;
    let (usual, usual_up) = usual_direction(view, input);
    let (top, front) = if input.space == Space::Anatomical { (DVec3::Z, DVec3::Y) } else { (-DVec3::Y, -DVec3::Z) };
    let is_turned = view.mode != Mode::Slice && (given.azimuth.is_some() || given.elevation.is_some());
    let toward_eye = match (given.from, given.eye) {
        (Some(Side::Left), _) => -DVec3::X,
        (Some(Side::Right), _) => DVec3::X,
        (Some(Side::Front), _) => front,
        (Some(Side::Back), _) => -front,
        (Some(Side::Top), _) => top,
        (Some(Side::Bottom), _) => -top,
        (None, Some(eye)) => DVec3::from(eye) - target,
        (None, None) if is_turned => front,
        (None, None) => usual,
    }
    .normalize();
    let is_across = |up: &DVec3| toward_eye.cross(*up).length() > 1e-6;
    let far_side = if input.space == Space::Anatomical { front } else { -front };
    let fallbacks = if given.from.is_some() || is_turned { [top, far_side] } else { [usual_up, far_side] };
    let up = given.up.map(DVec3::from).or(fallbacks.into_iter().find(is_across)).unwrap_or(top);

    let [azimuth, elevation] = [given.azimuth, given.elevation].map(|degrees| degrees.unwrap_or(0.0).to_radians());
    let toward_eye = DQuat::from_axis_angle(up.normalize(), azimuth) * toward_eye;
    let rise = DQuat::from_axis_angle(toward_eye.cross(up).normalize_or(DVec3::X), elevation);
    // Up stays as it is, so that a turntable goes round it, unless the camera passes over it.
    let passes = (toward_eye.dot(up.normalize()).asin() + elevation).cos() < 1e-3 && elevation != 0.0;
    (rise * toward_eye, if passes { rise * up.reject_from(toward_eye) } else { up })
}

fn usual_direction(view: &View, input: &Metadata) -> (DVec3, DVec3) {
    let (size, axes, normal) = (super::size_in_steps(input), input.world_from_voxel.matrix3, view.slice.plane.normal);
    let facing = |side: DVec3| normal * (normal * side)[normal.abs().max_position()].signum();
    match (input.space, normal.abs().max_position()) {
        // The subject's left is on the left, or toward the viewer.
        (Space::Anatomical, across) if view.mode == Mode::Slice => {
            (facing(dvec3(-1.0, -1.0, 1.0)), if across == 2 { DVec3::Y } else { DVec3::Z })
        }
        (Space::Image, across) if view.mode == Mode::Slice => {
            (facing(dvec3(1.0, 1.0, -1.0)), if across == 1 { -DVec3::Z } else { -DVec3::Y })
        }
        (Space::Image, _) if input.extent().z == 1 => (-DVec3::Z, -DVec3::Y),
        // A slab is seen face on.
        (Space::Anatomical, _) if size.z < size.x.min(size.y) / 4.0 => (axes.z_axis, axes.y_axis.normalize()),
        // From the left, and a little from the front and above, as brains are usually shown.
        (Space::Anatomical, _) => (dvec3(-0.86, 0.36, 0.36), DVec3::Z),
        // As a slice looks on a screen, turned enough to show depth.
        (Space::Image, _) => (dvec3(0.38, -0.32, -0.87), -DVec3::Y),
    }
}

/// As [`camera`], for a mesh or a world: y is up and the front is toward +z. Unless the scene turns the camera, it looks
/// from `usual`.
pub(crate) fn upright(scene: &Scene, size: UVec2, usual: DVec3, content: impl Iterator<Item = DVec3>) -> Camera {
    // A stack has both the other way.
    let turn = |point: DVec3| point * dvec3(1.0, -1.0, -1.0);
    let mut turned = scene.clone();
    let SceneCamera { eye, target, up, from, azimuth, elevation, .. } = &mut turned.camera;
    if eye.is_none() && from.is_none() && azimuth.is_none() && elevation.is_none() {
        (*azimuth, *elevation) =
            (Some(usual.x.atan2(usual.z).to_degrees()), Some(usual.normalize().y.asin().to_degrees()));
    }
    [eye, target, up].into_iter().flatten().for_each(|point| *point = turn((*point).into()).into());
    let unplaced = Camera { eye: DVec3::Z, target: DVec3::ZERO, up: DVec3::Y, fov_y: FOV_Y, height: None };
    let stack = Metadata::new(SampleType::U8, vec![StoredLevel::full(UVec3::splat(2), None)]);
    let framed =
        camera(&turned, &View::new(size, unplaced, Vec::new()), &stack, &content.map(turn).collect::<Vec<_>>());
    Camera { eye: turn(framed.eye), target: turn(framed.target), up: turn(framed.up), ..framed }
}
