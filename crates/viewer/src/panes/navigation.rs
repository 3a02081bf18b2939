//! How a camera moves. Distances on the screen are in heights of the picture.

use brickyard::{
    Camera,
    glam::{DQuat, DVec2, DVec3},
    scene::SceneCamera,
};

/// The radians by which a drag over the picture's height turns the view.
const TURN: f64 = 3.5;
/// A camera that stays upright comes no nearer than this to looking straight up or down.
const POLE: f64 = 0.02;

/// Unless the scene leaves it open.
pub fn camera_of(given: &SceneCamera) -> Option<Camera> {
    let [eye, target, up] = [given.eye?, given.target?, given.up?].map(DVec3::from);
    Some(Camera { eye, target, up, fov_y: given.fov_y?, height: given.height })
}

/// Where a point is in a picture, unless it is behind the eye.
pub fn project(camera: &Camera, size: DVec2, point: DVec3) -> Option<DVec2> {
    let ([right, up, forward], offset) = (camera.basis(), point - camera.eye);
    let height = Some(camera.height_at(offset.dot(forward))).filter(|&height| height > 0.0)?;
    Some(size / 2.0 + DVec2::new(offset.dot(right), -offset.dot(up)) * size.y / height)
}

/// The point at the target's depth that lies so far from the middle of the picture.
pub fn beside_target(camera: &Camera, offset: DVec2) -> DVec3 {
    let [right, up, _] = camera.basis();
    camera.target + (right * offset.x - up * offset.y) * camera.height_at(camera.eye.distance(camera.target))
}

pub fn shift(camera: &mut Camera, by: DVec3) {
    (camera.eye, camera.target) = (camera.eye + by, camera.target + by);
}

/// What is at the target's depth follows the drag.
pub fn pan(camera: &mut Camera, drag: DVec2) {
    shift(camera, camera.target - beside_target(camera, drag));
}

/// Turns the subject with the drag, whichever way up that leaves it.
pub fn tumble(camera: &mut Camera, drag: DVec2) {
    let [right, up, _] = camera.basis();
    let turn = DQuat::from_scaled_axis((up * drag.x + right * drag.y) * -TURN);
    (camera.eye, camera.up) = (camera.target + turn * (camera.eye - camera.target), turn * up);
}

/// Goes round a point, and keeps y up.
pub fn orbit(camera: &mut Camera, pivot: DVec3, drag: DVec2) {
    let [right, _, forward] = camera.basis();
    let (from_zenith, most) = (forward.angle_between(DVec3::Y), std::f64::consts::PI - POLE);
    let dip = (from_zenith + drag.y * TURN).clamp(POLE, most) - from_zenith;
    let turn = DQuat::from_rotation_y(-drag.x * TURN) * DQuat::from_axis_angle(right, -dip);
    [camera.eye, camera.target] = [camera.eye, camera.target].map(|point| pivot + turn * (point - pivot));
    camera.up = DVec3::Y;
}

/// Magnifies about a point, which stays where it is in the picture. What the picture spans there stays within `spans`.
pub fn zoom(camera: &mut Camera, pivot: DVec3, factor: f64, spans: [f64; 2]) {
    let forward = camera.basis()[2];
    let span = camera.height_at((pivot - camera.eye).dot(forward));
    let scale = (span / factor).clamp(spans[0].min(span), spans[1].max(span)) / span;
    match &mut camera.height {
        Some(height) => {
            *height *= scale;
            shift(camera, (pivot - camera.target).reject_from(forward) * (1.0 - scale));
        }
        None => [camera.eye, camera.target] = [camera.eye, camera.target].map(|point| pivot.lerp(point, scale)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SIZE: DVec2 = DVec2::new(800.0, 500.0);

    fn cameras() -> [Camera; 2] {
        [None, Some(40.0)].map(|height| Camera {
            eye: DVec3::new(30.0, 20.0, 90.0),
            target: DVec3::ONE,
            up: DVec3::Y,
            fov_y: 35.0,
            height,
        })
    }

    fn assert_near(found: Option<DVec2>, expected: Option<DVec2>) {
        assert!(
            found.zip(expected).is_some_and(|(found, expected)| found.distance(expected) < 1e-6),
            "{found:?}, {expected:?}"
        );
    }

    #[test]
    fn the_point_under_the_cursor_stays_there_through_a_zoom() {
        for before in cameras() {
            let (mut camera, pivot) = (before, DVec3::new(9.0, -4.0, 12.0));
            zoom(&mut camera, pivot, 3.0, [1e-3, 1e6]);
            assert_near(project(&camera, SIZE, pivot), project(&before, SIZE, pivot));
            let span = |camera: Camera| camera.height_at((pivot - camera.eye).dot(camera.basis()[2]));
            assert!((span(before) / span(camera) - 3.0).abs() < 1e-9);
        }
    }

    #[test]
    fn the_target_follows_a_pan() {
        for before in cameras() {
            let (mut camera, drag) = (before, DVec2::new(0.2, -0.1));
            pan(&mut camera, drag);
            assert_near(project(&camera, SIZE, before.target), Some(SIZE / 2.0 + drag * SIZE.y));
        }
    }

    #[test]
    fn the_near_side_follows_a_turn_and_an_orbit_never_passes_the_pole() {
        let before = cameras()[0];
        let (near, drag) = (before.target.lerp(before.eye, 0.2), DVec2::new(0.03, 0.02));
        let (mut tumbled, mut orbited) = (before, before);
        tumble(&mut tumbled, drag);
        orbit(&mut orbited, before.target, drag);
        for camera in [tumbled, orbited] {
            assert!(project(&camera, SIZE, near).is_some_and(|at| at.cmpgt(SIZE / 2.0).all()));
        }
        orbit(&mut orbited, before.target, DVec2::new(0.0, 5.0));
        assert_eq!(orbited.validate(), Ok(()));
        assert!(orbited.eye.y > 90.0);
    }
}
