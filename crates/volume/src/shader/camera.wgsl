// The ray of each pixel: from the camera or, in a secondary pass, from the surface that it found toward a light.

import package::constants::{BLEND, WORKGROUP};
import package::volume::ray::{FAR, Ray, depth_at, new_ray};
import package::volume::shade::KEY;
import package::volume::view::view;

// The host's depth buffer or, in a secondary pass, the surfaces.
@if(HOST_DEPTH || SECONDARY)
@group(1) @binding(5) var given: texture_2d<f32>;

const TAU = 6.2831853;
// The tangent of the angle across half of the key light.
const SOFTNESS = 0.16;
// Ambient light is blocked by what is within this fraction of the picture's height.
const SKY_REACH = 0.35;
// A ray leaves a surface this many voxels above it.
const LIFT = 1.5;

// Threads take their pixels in Morton order, so that those that fetch texels together lie in a square.
fn pixel_of(workgroup: vec2u, thread: u32) -> vec2u {
    var pixel = workgroup * WORKGROUP;
    for (var bit = 0u; bit < 4; bit++) {
        pixel += (vec2u(thread, thread >> 1) >> vec2u(bit)) & vec2u(1u << bit);
    }
    return pixel;
}

// A secondary pass has the rays toward the key light in its upper half, and those toward the sky in its lower.
fn pass_size() -> vec2u {
    @if(SECONDARY)
    return view.size * vec2u(1, 2);
    @if(!SECONDARY)
    return view.size;
}

// Four numbers from 0 to 1 that spread evenly over a pixel's samples, from a start that differs for each pixel.
fn noise(pixel: vec2u, stream: u32) -> vec4f {
    let at = pixel + view.origin;
    var bits = (at.x * 0x9e3779b1u) ^ (at.y * 0x85ebca77u) ^ (stream * 0xc2b2ae3du);
    var start: vec4u;
    for (var part = 0u; part < 4; part++) {
        bits = (bits ^ (bits >> 16)) * 0x7feb352du + 1;
        bits = (bits ^ (bits >> 15)) * 0x846ca68bu;
        start[part] = bits;
    }
    // The reciprocals of the plastic number and its square, the golden ratio, and the root of two.
    let rates = vec4u(3242174889u, 2447445414u, 2654435769u, 1779033704u);
    return vec4f((start + rates * view.sample) >> vec4u(8)) / 16777216.0;
}

fn camera_ray(pixel: vec2u) -> Ray {
    let across = (vec2f(pixel) + view.corner) * view.pixel;
    @if(ORTHOGRAPHIC) let origin = vec3f(across.x, -across.y, 0.0);
    @if(ORTHOGRAPHIC) let direction = vec3f(0.0, 0.0, 1.0);
    @if(!ORTHOGRAPHIC) let origin = vec3f(0.0);
    @if(!ORTHOGRAPHIC) let direction = normalize(vec3f(across.x, -across.y, 1.0));

    var length = FAR;
    @if(HOST_DEPTH) {
        let stored = textureLoad(given, vec2u((vec2f(pixel) + 0.5) * view.magnification), 0).r;
        let depth = mix(view.host_depths.x, view.host_depths.y, stored);
        @if(ORTHOGRAPHIC) {
            length = depth;
        }
        @if(!ORTHOGRAPHIC) {
            length = 1.0 / max(depth * direction.z, 1.0 / FAR);
        }
    }
    var ray = new_ray(origin, direction, length);
    @if(JITTER) {
        let random = noise(pixel, 0);
        ray.phase = random.z;
        // Levels blend over a band, so that none pops in as the camera moves.
        ray.sharpness = 1.0 + (BLEND - 1.0) * random.w;
        // The first sample gives the depth. The others light the whole depth of a soft surface.
        ray.bar = select(random.x, 0.5, view.sample == 0);
    }
    return ray;
}

fn on_sphere(random: vec2f) -> vec3f {
    let z = 2.0 * random.x - 1.0;
    return vec3f(sqrt(1.0 - z * z) * vec2f(cos(TAU * random.y), sin(TAU * random.y)), z);
}

@if(SECONDARY)
fn light_ray(place: vec2u) -> Ray {
    let to_sky = place.y >= view.size.y;
    let pixel = vec2u(place.x, place.y % view.size.y);
    let surface = textureLoad(given, pixel, 0);
    let seen = camera_ray(pixel);
    let distance = select(abs(surface.w), 0.0, abs(surface.w) >= FAR);
    let depth = depth_at(seen, distance);
    var stretch = view.first_stretch;
    while stretch < view.last_stretch && view.stretches[stretch].far * seen.sharpness <= depth {
        stretch++;
    }
    let random = noise(pixel, 1 + u32(to_sky));
    let scatter = on_sphere(random.xy);
    let direction = normalize(select(KEY + SOFTNESS * scatter, surface.xyz + 0.999 * scatter, to_sky));
    let origin = seen.origin + seen.in_camera * distance + surface.xyz * LIFT * view.stretches[stretch].voxel;
    let length = select(FAR, SKY_REACH * view.height * depth, to_sky);
    var ray = new_ray(origin, direction, select(length, 0.0, abs(surface.w) >= FAR));
    ray.first_stretch = stretch;
    ray.phase = random.z;
    return ray;
}

fn ray_of(pixel: vec2u) -> Ray {
    @if(SECONDARY) var ray = light_ray(pixel);
    @if(!SECONDARY) var ray = camera_ray(pixel);
    ray.votes = ((pixel.x | pixel.y) & 7) == 0;
    return ray;
}
