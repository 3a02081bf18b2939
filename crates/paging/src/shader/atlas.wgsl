// Sampling resident pages. Positions are in voxels from a page's low corner, with voxel i filling [i, i + 1).

import package::constants::{BORDER, CELL, CELLS, PAGE, TEXEL_UNIT};
import package::paging::table::{cache, slot_index, slot_place, whole};

@if(!WIDE) @group(0) @binding(3) var<storage, read> cell_maxima: array<f32>;
@if(WIDE && !FOUR_LANES) @group(0) @binding(3) var<storage, read> cell_maxima: array<vec2f>;
@if(FOUR_LANES) @group(0) @binding(3) var<storage, read> cell_maxima: array<vec4f>;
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

// A line through a resident page, from 0 in the middle of its first cell to 1 in the middle of its last. Clamping to
// that range costs a GPU nothing.
struct CellLine {
    first_cell: u32,
    start: vec3f,
    stride: vec3f,
}

fn cell_line(link: u32, start: vec3f, stride: vec3f) -> CellLine {
    let scale = 1.0 / (vec3f(PAGE) - CELL);
    return CellLine(slot_index(slot_place(link)) * (CELLS.x * CELLS.y * CELLS.z), (start - CELL / 2.0) * scale, stride * scale);
}

// Whether some sample of the page within CELL_REACH of a point may be above its lane's threshold. The point may lie outside.
fn cell_exceeds(line: CellLine, point: f32, threshold: vec4f) -> bool {
    let cell = vec3u(whole(saturate(line.start + line.stride * point) * vec3f(CELLS - 1)));
    let maxima = cell_maxima[line.first_cell + cell.z * (CELLS.y * CELLS.x) + cell.y * CELLS.x + cell.x];
    @if(!WIDE)
    return maxima > threshold.x;
    @if(WIDE && !FOUR_LANES)
    return any(maxima > threshold.xy);
    @if(FOUR_LANES)
    return any(maxima > threshold);
}
