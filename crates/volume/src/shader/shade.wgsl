// Lights a sample as a surface that faces down its gradient.

import package::paging::atlas::{atlas_offset, sample_atlas};
import package::volume::ray::enters_by_cut;
import package::volume::run::level_from_camera;
import package::volume::track::{Passage, Track, along, distance_to, lane_of};
import package::volume::view::{view, volume_of};

// Toward the lamps: to the right, up and forward of the camera.
const KEY = vec3f(-0.45, 0.65, -0.612);
const FILL = vec3f(0.8, -0.15, -0.581);
// Within this many voxels of a clip plane, the plane is the surface.
const CUT_DEPTH = 6.0;

struct Light {
    normal: vec3f,
    // The diffuse light that casts shadows, the rest of it, and the highlight.
    key: f32,
    ambient: f32,
    gloss: f32,
}

// In windows per voxel. Its cube is wide enough to smooth the steps of a masked surface, and stays within the border.
fn gradient_at(track: Track, sample: f32, channel: u32) -> vec3f {
    let at = along(track, sample);
    let reach = atlas_offset(vec3f(view.reach));
    var sum = vec3f(0.0);
    for (var diagonal = 0u; diagonal < 4; diagonal++) {
        let corner = vec3f(f32(diagonal & 1) * 2.0 - 1.0, f32(diagonal & 2) - 1.0, 1.0);
        sum += corner * lane_of(sample_atlas(at + corner * reach) - sample_atlas(at - corner * reach), channel);
    }
    // The clamp tames a neighbour that is not a number.
    return clamp(sum * (track.weight * view.channels[channel].gain / (8.0 * view.reach)), vec3f(-1e6), vec3f(1e6));
}

// `firmness` is 1 for a true surface, and 0 where the gradient's direction is only noise.
fn light_on(passage: Passage, track: Track, layer: u32, sample: f32, gradient: vec3f, firmness: f32) -> Light {
    let toward = passage.ray.in_camera;
    let in_camera = gradient * level_from_camera(track.run, layer);
    let downhill = -in_camera * inverseSqrt(max(dot(in_camera, in_camera), 1e-30));
    @if(ISO)
    var normal = faceForward(downhill, toward, downhill);
    // A surface seen from behind is mirrored rather than flipped, so that the light does not jump at its rim.
    @if(!ISO)
    var normal = downhill - 2.0 * max(dot(downhill, toward), 0.0) * toward;
    var firm = firmness;
    @if(CLIPPED)
    if enters_by_cut(passage.ray, volume_of(layer)) {
        let depth = (distance_to(passage, sample) - passage.ray.cut.w) * length(track.run.stride) / passage.samples.step;
        @if(ISO) let on_cut = f32(depth <= 0.01);
        @if(!ISO) let on_cut = 1.0 - smoothstep(CUT_DEPTH / 2.0, CUT_DEPTH, depth);
        normal = normalize(mix(normal, passage.ray.cut.xyz, on_cut) - 1e-4 * toward);
        firm = max(firm, on_cut);
    }
    let key = max(dot(normal, KEY), 0.0);
    let fill = max(dot(normal, FILL), 0.0);
    let gloss = pow(max(dot(normal, normalize(KEY - toward)), 1e-6), 36.0);
    @if(PRESENTATION)
    let lights = mix(vec3f(0.35, 0.6, 0.0), vec3f(0.62 * key, 0.6 + 0.12 * normal.y + 0.16 * fill, 0.2 * gloss), firm);
    @if(!PRESENTATION)
    let lights = mix(vec3f(0.0, 0.7, 0.0), vec3f(0.88 * key, 0.2 + 0.3 * fill, 0.22 * gloss), firm);
    return Light(normalize(mix(-toward, normal, min(firm, 0.9999))), lights.x, lights.y, lights.z);
}

fn no_light(passage: Passage) -> Light {
    return Light(-passage.ray.in_camera, 0.0, 1.0, 0.0);
}
