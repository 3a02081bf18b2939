// Walks a ray through one grid, in one flat loop with no cap on its steps.
//
// A frame's time follows the integer operations in that loop, which GPUs do at half the rate of those on floats.

import package::constants::{CUBES_SHIFT, FIRST_RECORD, OFFSET_SHIFT};
import package::world::frame::{Grid, frame, least, most, nonzero, words};
import package::world::voxel::{brick_index, cells_so_far, mask_bit, pack};
@if(PAGED) import package::world::frame::marks;
@if(GLASS) import package::world::material::is_glass;
@if(GLASS) import package::world::voxel::value_of;

// A ray's voxel is held as the bits of a float that is 1.5 × 2²³ greater. Its low bits are then those of the integer.
const ROUNDER = 12582912.0;
const ROUNDER_BITS = 0x4b400000;

// In place of a block's address.
const NOTHING = 0u;
const MISSING = 1u;

// A voxel that is solid, or whose block is not resident.
struct Stop {
    voxel: vec3u,
    block: u32,
}

// As `ahead.rs` makes it.
@group(0) @binding(8) var<storage, read> aheads: array<vec4u>;

struct Walk {
    origin: vec3f,
    direction: vec3f,
    near: f32,
    far: f32,
    // Where to go on from, in place of `near`.
    resume: Stop,
    is_marked: bool,
    palette: u32,
    passes_glass: bool,
}

@if(PAGED)
fn mark(place: u32) {
    let bit = 1u << (place % 32);
    if (atomicLoad(&marks[1 + place / 32]) & bit) == 0 {
        atomicOr(&marks[1 + place / 32], bit);
    }
}

// Eight times the further cells that are free ahead of an empty one.
fn free_cube(entry: u32, octant: u32) -> i32 {
    return i32((entry >> (CUBES_SHIFT - 3 + 3 * octant)) & 56);
}

fn walk(grid: Grid, ray: Walk) -> Stop {
    // The ray is mirrored so that it rises along every axis.
    let is_falling = ray.direction < vec3f(0);
    let flip = select(vec3i(0), vec3i(-1), is_falling);
    let origin = select(ray.origin, -ray.origin, is_falling);
    let direction = max(abs(ray.direction), vec3f(1e-20));
    let per_voxel = 1 / direction;
    let low = vec3f(select(grid.low, -grid.high, is_falling));
    let high = vec3f(select(grid.high, -grid.low, is_falling));
    let near = max(ray.near, most((low - origin) * per_voxel));
    // Stopping a hair early keeps the last step within the table, however the compiler rounds.
    let hair = 2.4e-7 * (abs(origin) + abs(high) + 512);
    let far = min(ray.far, least((high - origin - hair) * per_voxel));
    if !(near < far) {
        return Stop();
    }
    // A voxel's true place is `at ^ zero`.
    let zero = flip + ROUNDER_BITS;
    var at = bitcast<vec3i>(clamp(floor(origin + direction * near), low, high - 1) + ROUNDER);
    @if(EXACT)
    if ray.resume.block != NOTHING {
        at = vec3i(ray.resume.voxel) ^ zero;
    }

    let octant = u32((flip.x & 1) | (flip.y & 2) | (flip.z & 4));
    let packed_flip = pack(vec3u(flip));
    let strides = vec3i(1, i32(grid.strides & 0xfff), i32(grid.strides >> 12)) * (flip | vec3i(1));
    let table = i32(grid.table) - dot(zero >> vec3u(6), strides);
    let first_exits = (1 - origin) * per_voxel;
    // It is 64. A compiler that knew would use bit operations for the product below, and multipliers are less busy.
    let block_side = 64 + i32(frame.finest >> 31);
    var block = NOTHING;
    @if(PAGED) var marked = 0xffffffffu;
    loop {
        // The entry of a block is even if the block is empty. Otherwise the rest is its address, or 0 if it is missing.
        let place = u32(table + dot(at >> vec3u(6), strides));
        let mirrored = pack(vec3u(at));
        let packed = mirrored ^ packed_flip;
        var entry = words[place];
        block = entry >> 1;
        // The far corner of an empty box that starts at the voxel.
        var corner: vec3i;
        if (entry & 1) == 0 {
            corner = min((at | vec3i(63)) + 8 * free_cube(entry, octant), at | vec3i(511));
        } else {
            @if(PAGED)
            if ray.is_marked && place != marked {
                mark(place);
                marked = place;
            }
            @if(PAGED)
            if block == 0 {
                block = MISSING;
                break;
            }
            entry = words[block + brick_index(packed)];
            // It ends at the end of an aligned cell, or some bricks further.
            var cell = vec3i(7);
            var further = 0;
            if (entry & 255) == 0 {
                further = free_cube(entry, octant);
            } else {
                let cells = cells_so_far(entry, packed);
                cell = vec3i(3);
                if cells >= 0x80000000u {
                    let ahead = aheads[64 * octant + mask_bit(mirrored)];
                    var mask = 0xffffffffu;
                    if entry >= FIRST_RECORD << OFFSET_SHIFT {
                        mask = words[block + (entry >> OFFSET_SHIFT) + 2 * countOneBits(cells) + ahead.w];
                    }
                    if (mask & ahead.x) != 0 {
                        @if(!GLASS) break;
                        @if(GLASS)
                        if !(ray.passes_glass && is_glass(ray.palette + value_of(block, vec3u(at ^ zero)))) {
                            break;
                        }
                    }
                    let group = i32((mask & ahead.y) == 0);
                    cell = vec3i(vec2i(select(group, 3, (mask & ahead.z) == 0)), group);
                }
            }
            corner = min((at | cell) + further, (at >> vec3u(6)) * block_side + 63);
        }
        let last = bitcast<vec3f>(corner);
        let exits = fma(last - ROUNDER, per_voxel, first_exits);
        let distance = least(exits);
        if !(distance < far) {
            // Set here, not after the loop: Mesa's software driver would lose the blocks of rays that stopped sooner.
            block = NOTHING;
            break;
        }
        // Counted back from the box's far corner, the side that the ray leaves by is exact. Rounding must not take it
        // backward along another.
        at = max(at, bitcast<vec3i>(last + floor(fma(distance - exits, direction, vec3f(1)))));
    }
    return Stop(vec3u(at ^ zero), block);
}

// The outward normal of the face by which a ray enters a voxel, and then the distance.
fn entrance(voxel: vec3u, origin: vec3f, direction: vec3f) -> vec4f {
    let is_falling = direction < vec3f(0);
    let entries = (vec3f(voxel + vec3u(is_falling)) - origin) / nonzero(direction);
    let distance = most(entries);
    let axis = select(select(vec3f(0, 0, 1), vec3f(0, 1, 0), entries.y == distance), vec3f(1, 0, 0), entries.x == distance);
    return vec4f(select(-axis, axis, is_falling), max(distance, 0));
}
