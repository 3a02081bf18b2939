// Lights a sample as a surface that faces down its gradient.

import package::constants::PAGE;
import package::paging::atlas::{atlas_offset, sample_atlas};
import package::volume::view::{Ray, view};

// Toward the lamps: to the right, up and forward of the camera.
const KEY = vec3f(-0.45, 0.65, -0.612);
const FILL = vec3f(0.8, -0.15, -0.581);
// Differences this far to each side stay within a page's border, so they show no seam.
const REACH = 0.49;

// The diffuse light, by which a colour is multiplied, and the gloss that is added to it.
// `weight` is 0 where the volume is constant.
fn light_at(at: vec3f, weight: f32, channel: u32, ray: Ray, level: u32) -> vec2f {
    let reach = atlas_offset(vec3f(REACH));
    let x = vec3f(reach.x, 0.0, 0.0);
    let y = vec3f(0.0, reach.y, 0.0);
    let z = vec3f(0.0, 0.0, reach.z);
    let ahead = vec3f(sample_atlas(at + x), sample_atlas(at + y), sample_atlas(at + z));
    let behind = vec3f(sample_atlas(at - x), sample_atlas(at - y), sample_atlas(at - z));
    // In windows per voxel. The clamp tames a neighbour that is not a number.
    let gradient = clamp((ahead - behind) * weight * view.channels[channel].gain, vec3f(-1e6), vec3f(1e6));

    let per_voxel = gradient * view.levels[level].per_voxel * vec3f(PAGE);
    let in_camera = per_voxel * mat3x3f(view.right, view.up, view.forward);
    let downhill = -in_camera * inverseSqrt(max(dot(in_camera, in_camera), 1e-30));
    let normal = faceForward(downhill, ray.in_camera, downhill);
    let diffuse = 0.2 + 0.8 * max(dot(normal, KEY), 0.0) + 0.25 * max(dot(normal, FILL), 0.0);
    let gloss = 0.22 * pow(max(dot(normal, normalize(KEY - ray.in_camera)), 1e-6), 36.0);
    // Where there is hardly a gradient there is no surface, and its direction is only noise.
    return mix(vec2f(0.7, 0.0), vec2f(diffuse, gloss), smoothstep(0.0, 0.02, length(gradient)));
}
