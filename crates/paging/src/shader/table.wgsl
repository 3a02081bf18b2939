// The page table: a tree for each level, and the marks that rays leave on it.

import package::constants::{CACHE_GROUP, FAN, LANES, NODE_BIT, SLOT_BIT};

struct Cache {
    texel_size: vec3f,
    frame: u32,
    slots_per_row: u32,
    slots_per_layer: u32,
    nodes_at: u32,
    requests_at: u32,
    request_room: u32,
    entries: u32,
}

struct Entry {
    // The first lane's lowest and highest value, the link, and the last frame that needed it.
    head: vec4u,
    @if(WIDE) lowest: vec4f,
    @if(WIDE) highest: vec4f,
}

@group(CACHE_GROUP) @binding(0) var<uniform> cache: Cache;
@group(CACHE_GROUP) @binding(1) var<storage, read_write> table: array<Entry>;
@group(CACHE_GROUP) @binding(2) var<storage, read_write> votes: array<atomic<u32>>;

// Nothing in the block is above the threshold.
const TRANSPARENT = 0u;
// Every texel of the block is `highest`.
const CONSTANT = 1u;
const RESIDENT = 2u;
const MISSING = 3u;

struct Found {
    kind: u32,
    index: u32,
    // The block has `1 << (FAN * height)` pages along each axis.
    height: u32,
    // For each lane. Those that the texels lack are 0.
    lowest: vec4f,
    highest: vec4f,
    link: u32,
    stamp: u32,
}

// The nearest whole numbers, for values within 2²² of zero. Adding 1.5 × 2²³ leaves them in the low bits of the sum,
// which is several times quicker than a conversion.
fn whole(values: vec3f) -> vec3i {
    return bitcast<vec3i>(values + 12582912.0) - 0x4b400000;
}

fn entry_for(page: vec3u, node: u32, height: u32) -> Found {
    let at = (page >> (FAN * height)) & ((vec3u(1) << FAN) - 1);
    let index = node + (((at.z << FAN.y) + at.y) << FAN.x) + at.x;
    let entry = table[index];
    @if(WIDE) let bounds = mat2x4f(entry.lowest, entry.highest);
    @if(!WIDE) let bounds = mat2x4f(bitcast<f32>(entry.head.x), 0.0, 0.0, 0.0, bitcast<f32>(entry.head.y), 0.0, 0.0, 0.0);
    return Found(MISSING, index, height, bounds[0], bounds[1], entry.head.z, entry.head.w);
}

fn any_above(values: vec4f, bars: vec4f) -> bool {
    var above = false;
    for (var lane = 0u; lane < LANES; lane++) {
        above |= values[lane] > bars[lane];
    }
    return above;
}

// Descends toward a page, no further than it must to know what is there.
fn walk(root: u32, root_height: u32, page: vec3u, threshold: vec4f) -> Found {
    return classified(descend(root, root_height, page, threshold), threshold);
}

fn descend(root: u32, root_height: u32, page: vec3u, threshold: vec4f) -> Found {
    // The test comes first: Mesa 22's software driver forgets what a lane loaded in the round in which it left a loop.
    var found = entry_for(page, root, root_height);
    while found.link >= NODE_BIT && (any_above(found.highest, threshold) & any_above(found.highest, found.lowest)) {
        mark(found);
        found = entry_for(page, found.link - NODE_BIT, found.height - 1);
    }
    return found;
}

fn classified(entry: Found, threshold: vec4f) -> Found {
    var found = entry;
    found.kind = select(MISSING, RESIDENT, found.link >= SLOT_BIT);
    found.kind = select(CONSTANT, found.kind, any_above(found.highest, found.lowest));
    found.kind = select(TRANSPARENT, found.kind, any_above(found.highest, threshold));
    return found;
}

// Keeps a resident page or a node in the cache, or asks for a missing one.
// The stamp came with the entry, so most rays write nothing. Those that race all write the same value.
fn mark(found: Found) {
    if found.stamp != cache.frame {
        table[found.index].head.w = cache.frame;
    }
}

// Raises the priority of a missing block. A fixed fraction of the pixels should call this.
fn vote(found: Found) {
    atomicAdd(&votes[found.index], 1u);
}

// Where a resident page lies in the atlas, in slots along each axis.
fn slot_place(link: u32) -> vec3u {
    return (vec3u(link) >> vec3u(0, 10, 20)) & vec3u(1023);
}

fn slot_index(place: vec3u) -> u32 {
    return place.x + place.y * cache.slots_per_row + place.z * cache.slots_per_layer;
}
