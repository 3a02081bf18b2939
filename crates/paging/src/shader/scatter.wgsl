// Moves a batch of pages from a buffer to their slots.

import package::constants::{BORDER, CELL_WORDS, PAGE, RECORD_WORDS, SCATTER_GROUP, TEXEL_BITS};

// A record is a slot's place and its index, the page's cell maxima, and then its texels.
@group(0) @binding(0) var<storage, read> records: array<u32>;
@group(0) @binding(1) var<storage, read_write> cell_maxima: array<u32>;
@if(BYTES && !WIDE) @group(0) @binding(2) var atlas: texture_storage_3d<r8unorm, write>;
@if(BYTES && WIDE && !FOUR_LANES) @group(0) @binding(2) var atlas: texture_storage_3d<rg8unorm, write>;
@if(BYTES && FOUR_LANES) @group(0) @binding(2) var atlas: texture_storage_3d<rgba8unorm, write>;
@if(SHORTS && !WIDE) @group(0) @binding(2) var atlas: texture_storage_3d<r16unorm, write>;
@if(SHORTS && WIDE && !FOUR_LANES) @group(0) @binding(2) var atlas: texture_storage_3d<rg16unorm, write>;
@if(SHORTS && FOUR_LANES) @group(0) @binding(2) var atlas: texture_storage_3d<rgba16unorm, write>;
@if(!BYTES && !SHORTS && !WIDE) @group(0) @binding(2) var atlas: texture_storage_3d<r32float, write>;
@if(!BYTES && !SHORTS && WIDE && !FOUR_LANES) @group(0) @binding(2) var atlas: texture_storage_3d<rg32float, write>;
@if(!BYTES && !SHORTS && FOUR_LANES) @group(0) @binding(2) var atlas: texture_storage_3d<rgba32float, write>;

const SIDES = PAGE + 2 * BORDER;
const LAST_WORD = (TEXEL_BITS - 1) / 32;

// Lanes that the format lacks hold anything.
fn texel_at(first_word: u32, index: u32) -> vec4f {
    let at = first_word + index * TEXEL_BITS / 32;
    let first = records[at] >> (index * TEXEL_BITS % 32);
    @if(BYTES)
    return unpack4x8unorm(first);
    @if(SHORTS)
    return vec4f(unpack2x16unorm(first), unpack2x16unorm(records[at + LAST_WORD]));
    @if(!BYTES && !SHORTS)
    return bitcast<vec4f>(vec4u(first, records[at + min(1, LAST_WORD)], records[at + min(2, LAST_WORD)], records[at + LAST_WORD]));
}

@compute @workgroup_size(SCATTER_GROUP)
fn scatter(@builtin(global_invocation_id) id: vec3u) {
    let record = id.y * RECORD_WORDS;
    if id.x < CELL_WORDS {
        cell_maxima[records[record + 3] * CELL_WORDS + id.x] = records[record + 4 + id.x];
    }
    let within = vec3u(id.x % SIDES.x, id.x / SIDES.x % SIDES.y, id.x / (SIDES.x * SIDES.y));
    if within.z < SIDES.z {
        let place = vec3u(records[record], records[record + 1], records[record + 2]);
        textureStore(atlas, place * SIDES + within, texel_at(record + 4 + CELL_WORDS, id.x));
    }
}
