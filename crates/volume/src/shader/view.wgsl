// The view, and the rays through it. Distances are in units of the smallest voxel spacing.

import package::constants::{MAX_CHANNELS, MAX_LEVELS, WORKGROUP};

struct Channel {
    color: vec3f,
    density: f32,
    low: f32,
    high: f32,
    @size(8) gain: f32,
}

// Positions on a level are in pages from `base_page`, which is near the eye so that they stay small.
struct Level {
    eye: vec3f,
    step: f32,
    // Pages per full-resolution voxel.
    per_voxel: vec3f,
    root_height: u32,
    base_page: vec3i,
    // The depths between which this level is sampled.
    near: f32,
    last_page: vec3i,
    far: f32,
    // Whether it is loaded on the way to a level that is an even (bit 0) or odd (bit 1) number finer.
    on_the_way: u32,
    roots: array<vec4u, MAX_CHANNELS / 4>,
}

struct View {
    // The camera's axes, in full-resolution voxels per unit of distance.
    right: vec3f,
    // The size of a pixel at a depth of 1.
    pixel: f32,
    up: vec3f,
    first_level: u32,
    forward: vec3f,
    last_level: u32,
    // The box, in full-resolution voxels from the eye.
    box_low: vec3f,
    top_level: u32,
    box_high: vec3f,
    background: vec4f,
    size: vec2u,
    @align(16) channels: array<Channel, MAX_CHANNELS>,
    levels: array<Level, MAX_LEVELS>,
}

@group(1) @binding(0) var<uniform> view: View;
@group(1) @binding(1) var picture: texture_storage_2d<rgba8unorm, write>;

struct Ray {
    // In full-resolution voxels per unit of distance.
    direction: vec3f,
    // To the right, up and forward.
    in_camera: vec3f,
    enter: f32,
    leave: f32,
    // Whether it is one of the few that measure the area of missing pages.
    votes: bool,
}

// Threads take their pixels in Morton order, so that those that fetch texels together lie in a square.
fn pixel_of(workgroup: vec2u, thread: u32) -> vec2u {
    var pixel = workgroup * WORKGROUP;
    for (var bit = 0u; bit < 4; bit++) {
        pixel += (vec2u(thread, thread >> 1) >> vec2u(bit)) & vec2u(1u << bit);
    }
    return pixel;
}

fn ray_through(pixel: vec2u) -> Ray {
    let across = (vec2f(pixel) + 0.5 - vec2f(view.size) / 2.0) * view.pixel;
    var ray: Ray;
    ray.in_camera = normalize(vec3f(across.x, -across.y, 1.0));
    let direction = mat3x3f(view.right, view.up, view.forward) * ray.in_camera;
    // Nothing below has to handle a division by zero.
    ray.direction = select(direction, vec3f(1e-15), abs(direction) < vec3f(1e-15));
    let low = view.box_low / ray.direction;
    let high = view.box_high / ray.direction;
    let near = min(low, high);
    let far = max(low, high);
    ray.enter = max(max(near.x, near.y), max(near.z, 0.0));
    ray.leave = min(min(far.x, far.y), far.z);
    ray.votes = ((pixel.x | pixel.y) & 7) == 0;
    return ray;
}
