// The view. Distances are in units of the smallest voxel spacing, and the camera's axes are right, up and forward.

import package::constants::{MAX_CHANNELS, MAX_LAYERS, MAX_LEVELS, MAX_PLANES, MAX_VOLUMES, VOLUMES, VOLUME_OF};

struct Channel {
    color: vec3f,
    // For an isosurface, its opacity.
    density: f32,
    low: f32,
    high: f32,
    gain: f32,
    // Texels up to this are transparent. An isosurface lies at it.
    threshold: f32,
    gamma: f32,
    // 1 if its colour, or its opacity, comes from the transfer table.
    mapped: f32,
    @size(8) curved: f32,
}

// Positions on a level are in pages from `base_page`, which is near the eye so that they stay small.
struct Level {
    eye: vec3f,
    // Whether it is loaded on the way to a level that is an even (bit 0) or odd (bit 1) number finer.
    on_the_way: u32,
    // Pages per full-resolution voxel.
    per_voxel: vec3f,
    root_height: u32,
    base_page: vec3i,
    number: u32,
    last_page: vec3i,
    roots: array<vec4u, MAX_LAYERS / 4>,
}

struct Volume {
    // The camera's axes, in full-resolution voxels per unit of distance.
    right: vec3f,
    top_level: u32,
    up: vec3f,
    clipped: u32,
    forward: vec3f,
    // Its box, in full-resolution voxels from the eye.
    box_low: vec3f,
    box_high: vec3f,
}

// A range of depths in which no volume changes its level.
struct Stretch {
    step: f32,
    // Without perspective, a stretch is used if 1 lies between them.
    near: f32,
    far: f32,
    // The smallest side of its voxels.
    voxel: f32,
    levels: array<vec4u, MAX_VOLUMES / 4>,
}

struct View {
    background: vec4f,
    // The plane of a slice, as a normal and an offset.
    slice: vec4f,
    // The target's size, and its place in the whole picture.
    size: vec2u,
    origin: vec2u,
    // The target's first pixel, from the middle of the picture, and the size of a pixel at a depth of 1.
    corner: vec2f,
    pixel: vec2f,
    // The depths that the host's 0 and 1 stand for, inverted under perspective.
    host_depths: vec2f,
    // Pixels of the picture for each of the target's.
    magnification: vec2f,
    first_stretch: u32,
    last_stretch: u32,
    top_stretch: u32,
    sample: u32,
    plane_count: u32,
    half_thickness: f32,
    // The picture's height at a depth of 1.
    height: f32,
    // Half the side of the cube at whose corners a gradient is taken, in voxels.
    reach: f32,
    planes: array<vec4f, MAX_PLANES>,
    channels: array<Channel, MAX_CHANNELS>,
    volumes: array<Volume, MAX_VOLUMES>,
    stretches: array<Stretch, MAX_LEVELS>,
    levels: array<Level, MAX_LEVELS>,
}

@group(1) @binding(0) var<uniform> view: View;

// Each layer holds the next LANES channels, and a last one may hold labels. Only with one lane are there several volumes.
fn volume_of(layer: u32) -> u32 {
    if VOLUMES == 1 {
        return 0;
    }
    return VOLUME_OF[layer];
}

fn level_of(stretch: u32, volume: u32) -> u32 {
    if VOLUMES == 1 {
        return stretch;
    }
    return view.stretches[stretch].levels[volume / 4][volume % 4];
}

fn voxel_from_camera(volume: u32) -> mat3x3f {
    return mat3x3f(view.volumes[volume].right, view.volumes[volume].up, view.volumes[volume].forward);
}
