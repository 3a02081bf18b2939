// Sampling resident pages. Positions are in voxels from a page's low corner, with voxel i filling [i, i + 1).

import package::constants::{BORDER, CELL, CELLS, PAGE};
import package::paging::table::{Found, cache, slot_index, slot_place};

@group(0) @binding(3) var<storage, read> cell_maxima: array<u32>;
@group(0) @binding(4) var atlas: texture_3d<f32>;
@group(0) @binding(5) var linear: sampler;

fn atlas_position(link: u32, position: vec3f) -> vec3f {
    return (vec3f(slot_place(link) * (PAGE + 2 * BORDER) + BORDER) + position) * cache.texel_size;
}

fn atlas_offset(voxels: vec3f) -> vec3f {
    return voxels * cache.texel_size;
}

@if(FILTERED)
fn sample_atlas(at: vec3f) -> f32 {
    return textureSampleLevel(atlas, linear, at, 0.0).r;
}

@if(!FILTERED)
fn sample_atlas(at: vec3f) -> f32 {
    let centred = at * vec3f(textureDimensions(atlas)) - 0.5;
    let low = vec3u(centred);
    let weight = centred - vec3f(low);
    let near = vec4f(texel(low), texel(low + vec3u(1, 0, 0)), texel(low + vec3u(0, 1, 0)), texel(low + vec3u(1, 1, 0)));
    let next = low + vec3u(0, 0, 1);
    let far = vec4f(texel(next), texel(next + vec3u(1, 0, 0)), texel(next + vec3u(0, 1, 0)), texel(next + vec3u(1, 1, 0)));
    let plane = near * (1.0 - weight.z) + far * weight.z;
    let line = plane.xy * (1.0 - weight.y) + plane.zw * weight.y;
    return line.x * (1.0 - weight.x) + line.y * weight.x;
}

fn texel(at: vec3u) -> f32 {
    let bytes = textureLoad(atlas, min(at, textureDimensions(atlas) - 1), 0);
    @if(SPLIT_BYTES)
    return dot(bytes.rg, vec2f(255.0, 65280.0) / 65535.0);
    @if(!SPLIT_BYTES)
    return bytes.r;
}

// A value on the scale of a resident page's cell maxima. Below 0, every cell is above it.
fn cell_scale(page: Found, value: f32) -> f32 {
    return (value - page.lowest) / (page.highest - page.lowest) * 255.0;
}

// Evenly spaced points in a resident page, in cells with FRACTION bits after the point. Whole numbers spare each
// point three slow conversions.
struct CellLine {
    first_word: u32,
    start: vec3i,
    stride: vec3i,
}

const FRACTION = 24u;

// Points 0 to `last`. Its ends are clamped, and its stride is rounded toward zero, so it never leaves the page.
fn cell_line(link: u32, start: vec3f, end: vec3f, last: u32) -> CellLine {
    let scale = f32(1u << FRACTION) / CELL;
    let highest = vec3f(PAGE) * scale * (1.0 - 1e-5);
    let near = clamp(start * scale, highest * 1e-5, highest);
    let far = clamp(end * scale, highest * 1e-5, highest);
    let first_word = slot_index(slot_place(link)) * (CELLS.x * CELLS.y * CELLS.z / 4);
    return CellLine(first_word, vec3i(near), vec3i((far - near) / f32(max(last, 1))));
}

// Bounds every sample within CELL_REACH of a point.
fn cell_maximum(line: CellLine, point: u32) -> u32 {
    let cell = vec3u(line.start + line.stride * i32(point)) >> vec3u(FRACTION);
    let word = cell_maxima[line.first_word + (cell.z * CELLS.y + cell.y) * (CELLS.x / 4) + cell.x / 4];
    return (word >> (cell.x % 4 * 8)) & 255;
}
