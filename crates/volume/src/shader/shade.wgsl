// Lights a sample as a surface that faces down its gradient.

import package::constants::PAGE;
import package::paging::atlas::{atlas_offset, sample_atlas};
import package::volume::view::{Ray, view};

// Toward the lamps: to the right, up and forward of the camera.
const KEY = vec3f(-0.45, 0.65, -0.612);
const FILL = vec3f(0.8, -0.15, -0.581);
// Half the side of the cube at whose corners the gradient is taken, in voxels. It is wide enough to smooth the steps
// of a masked surface, and stays within a border of two, so it shows no seam.
const REACH = 1.0;

// The diffuse light, by which a colour is multiplied, and the gloss that is added to it.
// `weight` is 0 where the volume is constant.
fn light_at(at: vec3f, weight: f32, channel: u32, ray: Ray, level: u32) -> vec2f {
    let reach = atlas_offset(vec3f(REACH));
    var sum = vec3f(0.0);
    for (var diagonal = 0u; diagonal < 4; diagonal++) {
        let corner = vec3f(f32(diagonal & 1) * 2.0 - 1.0, f32(diagonal & 2) - 1.0, 1.0);
        sum += corner * (sample_atlas(at + corner * reach) - sample_atlas(at - corner * reach));
    }
    // In windows per voxel. The clamp tames a neighbour that is not a number.
    let gradient = clamp(sum * (weight * view.channels[channel].gain / (8.0 * REACH)), vec3f(-1e6), vec3f(1e6));

    let per_voxel = gradient * view.levels[level].per_voxel * vec3f(PAGE);
    let in_camera = per_voxel * mat3x3f(view.right, view.up, view.forward);
    let downhill = -in_camera * inverseSqrt(max(dot(in_camera, in_camera), 1e-30));
    // A surface seen from behind is mirrored rather than flipped, so that the light does not jump at its rim.
    let normal = downhill - 2.0 * max(dot(downhill, ray.in_camera), 0.0) * ray.in_camera;
    let diffuse = 0.2 + 0.88 * max(dot(normal, KEY), 0.0) + 0.3 * max(dot(normal, FILL), 0.0);
    let gloss = 0.22 * pow(max(dot(normal, normalize(KEY - ray.in_camera)), 1e-6), 36.0);
    // Where there is hardly a gradient there is no surface, and its direction is only noise.
    return mix(vec2f(0.7, 0.0), vec2f(diffuse, gloss), smoothstep(0.0, 0.02, length(gradient)));
}
