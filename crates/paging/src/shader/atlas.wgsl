// Sampling resident pages. Positions are in voxels from a page's low corner, with voxel i filling [i, i + 1).

import package::constants::{BORDER, CELL, CELLS, LANES, PAGE, TEXEL_UNIT};
import package::paging::table::{Found, cache, slot_index, slot_place};

@group(0) @binding(3) var<storage, read> cell_maxima: array<u32>;
@if(!WHOLE_NUMBERS) @group(0) @binding(4) var atlas: texture_3d<f32>;
@if(WHOLE_NUMBERS) @group(0) @binding(4) var atlas: texture_3d<u32>;
@group(0) @binding(5) var linear: sampler;

fn atlas_position(link: u32, position: vec3f) -> vec3f {
    return (vec3f(slot_place(link) * (PAGE + 2 * BORDER) + BORDER) + position) * cache.texel_size;
}

fn atlas_offset(voxels: vec3f) -> vec3f {
    return voxels * cache.texel_size;
}

@if(FILTERED && !SNAPPED)
fn sample_atlas(at: vec3f) -> vec4f {
    return textureSampleLevel(atlas, linear, at, 0.0);
}

// For a filter that has no steps of its own. It must be a true division, which the filter's multiplication undoes.
@if(FILTERED && SNAPPED)
fn sample_atlas(at: vec3f) -> vec4f {
    let steps = vec3f(textureDimensions(atlas)) * 256.0;
    return textureSampleLevel(atlas, linear, floor(at * steps + 0.5) / steps, 0.0);
}

// In steps of 1/256 voxel, as hardware filters, so that it gives the same bits in every slot.
@if(!FILTERED)
fn sample_atlas(at: vec3f) -> vec4f {
    let steps = vec3u(at * vec3f(textureDimensions(atlas)) * 256.0 - 127.5);
    let low = steps >> vec3u(8);
    let far = vec3f(steps & vec3u(255)) / 256.0;
    let near_plane = between(along_x(low, far.x), along_x(low + vec3u(0, 1, 0), far.x), far.y);
    return between(near_plane, between(along_x(low + vec3u(0, 0, 1), far.x), along_x(low + vec3u(0, 1, 1), far.x), far.y), far.z);
}

fn along_x(low: vec3u, far: f32) -> vec4f {
    return between(texel(low), texel(low + vec3u(1, 0, 0)), far);
}

// Unlike `mix`, it leaves equal values exactly as they are.
fn between(near: vec4f, far: vec4f, weight: f32) -> vec4f {
    return near + (far - near) * weight;
}

fn texel(at: vec3u) -> vec4f {
    let stored = vec4f(textureLoad(atlas, min(at, textureDimensions(atlas) - 1), 0));
    @if(WHOLE_NUMBERS)
    return stored / TEXEL_UNIT;
    @if(!WHOLE_NUMBERS)
    return stored;
}

// Thresholds that are not below a resident page's bounds, on the scale of its cell maxima. They are rounded down,
// with room for error.
fn cell_scale(page: Found, threshold: vec4f) -> vec4u {
    let scaled = vec4u(max((threshold - page.lowest) / (page.highest - page.lowest) * 255.0 - 1e-3, vec4f(0.0)));
    @if(WIDE)
    return select(vec4u(255), scaled, page.highest > threshold);
    @if(!WIDE)
    return scaled;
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
    let first_word = slot_index(slot_place(link)) * (CELLS.x * CELLS.y * CELLS.z * LANES / 4);
    return CellLine(first_word, vec3i(near), vec3i((far - near) / f32(max(last, 1))));
}

// Whether some sample within CELL_REACH of a point may be above its lane's bar.
fn cell_exceeds(line: CellLine, point: u32, bars: vec4u) -> bool {
    let cell = vec3u(line.start + line.stride * i32(point)) >> vec3u(FRACTION);
    let word = cell_maxima[line.first_word + (cell.z * CELLS.y + cell.y) * (CELLS.x * LANES / 4) + cell.x * LANES / 4];
    var exceeds = false;
    for (var lane = 0u; lane < LANES; lane++) {
        exceeds |= ((word >> ((cell.x * LANES % 4 + lane) * 8)) & 255) > bars[lane];
    }
    return exceeds;
}
