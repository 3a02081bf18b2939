// What every stage of a frame shares. Positions are in voxels from the low corner of the world's first block.
//
// Do not branch on the frame alone: Mesa's software driver may then compile the shader anew for every frame.

import package::constants::MAX_LEVELS;

// Stands for no limit. Some compilers assume that nothing is infinite.
const ENDLESS = 1e30;

// One level of the world, or a model.
struct Grid {
    low: vec3i,
    // The address of its table of blocks.
    table: u32,
    high: vec3i,
    // The entries in a row of that table, and above twelve bits those in a layer.
    strides: u32,
}

struct Frame {
    // A ray's origin and direction are each a middle, and shares of what is right and up.
    origin: vec3f,
    // The width of a pixel at a ray's origin, and its growth with distance.
    footprint: f32,
    origin_right: vec3f,
    spread: f32,
    origin_up: vec3f,
    finest: u32,
    direction: vec3f,
    coarsest: u32,
    direction_right: vec3f,
    palette: u32,
    direction_up: vec3f,
    sample: u32,
    sun: vec3f,
    sun_radius: f32,
    sun_color: vec3f,
    fog: f32,
    zenith: vec3f,
    ambient_reach: f32,
    horizon: vec3f,
    exposure: f32,
    // The rows of the host's matrix that give clip z and w, from `origin`.
    clip_z: vec4f,
    clip_w: vec4f,
    // Its alpha is negative if the sky shows.
    background: vec4f,
    // The first node and the end of the tree of still instances, and of that of moving ones.
    trees: vec4u,
    size: vec2u,
    // The first pixel of the tile that is drawn.
    corner: vec2u,
    lamps: u32,
    lamp_count: u32,
    samples: u32,
    miss_depth: f32,
    grids: array<Grid, MAX_LEVELS>,
}

@group(0) @binding(0) var<uniform> frame: Frame;
// One pool, by words and by fours.
@group(0) @binding(1) var<storage, read> words: array<u32>;
@group(0) @binding(2) var<storage, read> quads: array<vec4u>;
// A count of unfinished pixels, and then a bit for each block that a ray entered or missed.
@group(0) @binding(3) var<storage, read_write> marks: array<atomic<u32>>;

// What a ray is for. From THROUGH_GLASS on they pass glass, and from TO_SUN on only whether they hit matters.
const FROM_EYE = 0u;
const MIRRORED = 1u;
const THROUGH_GLASS = 2u;
const TO_SKY = 3u;
const TO_SUN = 4u;
const TO_LAMP = 5u;
const FINISHED = 6u;

struct Ray {
    origin: vec3f,
    far: f32,
    direction: vec3f,
    kind: u32,
    finest: u32,
    footprint: f32,
}

struct Hit {
    normal: vec3f,
    // ENDLESS for a miss.
    distance: f32,
    // An index into `quads`.
    material: u32,
    level: u32,
}

fn least(vector: vec3f) -> f32 {
    return min(vector.x, min(vector.y, vector.z));
}

fn most(vector: vec3f) -> f32 {
    return max(vector.x, max(vector.y, vector.z));
}

// A direction with no part so small that it cannot divide.
fn nonzero(direction: vec3f) -> vec3f {
    let size = max(abs(direction), vec3f(1e-20));
    return select(size, -size, direction < vec3f(0));
}

// The distances at which a ray enters and leaves a box.
fn crossing(low: vec3f, high: vec3f, origin: vec3f, per_unit: vec3f) -> vec2f {
    let one = (low - origin) * per_unit;
    let other = (high - origin) * per_unit;
    return vec2f(most(min(one, other)), least(max(one, other)));
}
