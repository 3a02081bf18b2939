//! A camera that fills the picture with the subject, and cuts none of it off.

use brickyard_pyramid::{Metadata, Region, Space};
use glam::{DVec2, DVec3, UVec2, UVec3, dvec3};

use crate::{Camera, SceneCamera};

const FOV_Y: f64 = 30.0;
/// How much of the picture the subject spans.
const FILL: f64 = 0.92;

/// Completes a camera. `content` is boxes of full-resolution voxels.
pub(super) fn camera(metadata: &Metadata, given: &SceneCamera, size: UVec2, content: &[Region]) -> Camera {
    let corners = content.iter().flat_map(|&region| {
        let corner = move |which: UVec3| (region.start + which * region.size()).as_dvec3() - 0.5;
        Region::whole(UVec3::splat(2))
            .positions()
            .map(move |which| metadata.world_from_voxel.transform_point3(corner(which)))
    });
    let (low, high) =
        corners.clone().fold((DVec3::MAX, DVec3::MIN), |(low, high), point| (low.min(point), high.max(point)));
    let target = given.target.map_or((low + high) / 2.0, DVec3::from);
    let (toward_eye, usual_up) = usual_direction(metadata);
    let toward_eye = given.eye.map_or(toward_eye, |eye| DVec3::from(eye) - target).normalize();
    let looks_along_up = toward_eye.cross(usual_up).length() < 1e-6;
    let up = given.up.map_or(if looks_along_up { dvec3(0.0, usual_up.z, -usual_up.y) } else { usual_up }, DVec3::from);
    let mut camera = Camera {
        eye: given.eye.map_or(target + toward_eye, DVec3::from),
        target,
        up,
        fov_y: given.fov_y.unwrap_or(FOV_Y),
    };
    if given.eye.is_some() {
        return camera;
    }

    // Each side of the picture is a plane, pushed inward until it touches the subject.
    let [right, up, forward] = camera.basis();
    let slope = FILL * camera.half_height() * DVec2::new(f64::from(size.x) / f64::from(size.y), 1.0);
    let (mut upper, mut lower) = (DVec2::MIN, DVec2::MAX);
    for point in corners.map(|point| point - target) {
        let (across, depth) = (DVec2::new(point.dot(right), point.dot(up)), point.dot(forward));
        upper = upper.max(across - slope * depth);
        lower = lower.min(across + slope * depth);
    }
    let shift = if given.target.is_some() { DVec2::ZERO } else { (upper + lower) / 2.0 };
    let distance = ((upper - shift).max(shift - lower) / slope).max_element();
    if distance.is_finite() && distance > 0.0 {
        camera.target += right * shift.x + up * shift.y;
        camera.eye = camera.target - forward * distance;
    }
    camera
}

/// The direction toward the eye, and up.
fn usual_direction(metadata: &Metadata) -> (DVec3, DVec3) {
    let size = super::size_in_steps(metadata);
    let axes = metadata.world_from_voxel.matrix3;
    match metadata.space {
        _ if metadata.extent().z == 1 && metadata.space == Space::Image => (-DVec3::Z, -DVec3::Y),
        // A slab is seen face on.
        Space::Anatomical if size.z < size.x.min(size.y) / 4.0 => (axes.z_axis, axes.y_axis.normalize()),
        // From the left, and a little from the front and above, as brains are usually shown.
        Space::Anatomical => (dvec3(-0.86, 0.36, 0.36), DVec3::Z),
        // As a slice looks on a screen, turned enough to show depth.
        Space::Image => (dvec3(0.38, -0.32, -0.87), -DVec3::Y),
    }
}
