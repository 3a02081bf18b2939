// Walks a ray through one grid, in one flat loop with no cap on its steps.

import package::constants::{CUBES_SHIFT, FIRST_RECORD, OFFSET_SHIFT};
import package::world::frame::{Grid, least, most, nonzero, words};
import package::world::voxel::{block_place, brick_index, cells_so_far, mask_bit, mask_word};
@if(PAGED) import package::world::frame::marks;
@if(GLASS) import package::world::material::is_glass;
@if(GLASS) import package::world::voxel::value_of;

// Adding 1.5 × 2²³ leaves the nearest integer in a float's low bits. Converting instead makes frames a tenth slower.
const ROUNDER = 12582912.0;
const ROUNDER_BITS = 0x4b400000;

// A voxel that is solid, or whose block is not resident.
struct Stop {
    voxel: vec3u,
    // 0 if there is none.
    is_found: u32,
}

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

fn walk(grid: Grid, ray: Walk) -> Stop {
    // The ray is mirrored so that it rises along every axis. A voxel's true place is then `at ^ flip`.
    let is_falling = ray.direction < vec3f(0);
    let flip = select(vec3i(0), vec3i(-1), is_falling);
    let octant = u32((flip.x & 1) | (flip.y & 2) | (flip.z & 4));
    let origin = select(ray.origin, -ray.origin, is_falling);
    let direction = abs(nonzero(ray.direction));
    let per_voxel = 1 / direction;
    let low = select(grid.low, -grid.high, is_falling);
    let high = select(grid.high, -grid.low, is_falling);
    let to_far_side = 1 - origin;
    let near = max(ray.near, most((vec3f(low) - origin) * per_voxel));
    // Stopping a hair early keeps the last step within the table, however the compiler rounds.
    let far = min(ray.far, least((vec3f(high - 1) + to_far_side) * per_voxel) * 0.9999995);
    if !(near < far) {
        return Stop();
    }
    var at = clamp(vec3i(floor(origin + direction * near)), low, high - 1);
    @if(EXACT)
    if ray.resume.is_found != 0 {
        at = vec3i(ray.resume.voxel) ^ flip;
    }

    let centered = origin - 0.5;
    var distance = near;
    @if(PAGED) var marked = 0xffffffffu;
    loop {
        let voxel = vec3u(at ^ flip);
        let place = block_place(grid, voxel);
        var entry = words[place];
        let block = entry >> 1;
        // The empty box round the voxel ends at the end of an aligned cell, or some cells further.
        var cell = 63;
        var further = 0;
        if (entry & 1) != 0 {
            @if(PAGED)
            if ray.is_marked && place != marked {
                mark(place);
                marked = place;
            }
            @if(PAGED)
            if block == 0 {
                break;
            }
            entry = words[block + brick_index(voxel)];
            cell = 7;
        }
        if (entry & 255) == 0 {
            further = i32((entry >> (CUBES_SHIFT + 3 * octant)) & 7) * (cell + 1);
        } else {
            let cells = cells_so_far(entry, voxel);
            cell = 3;
            if cells >= 0x80000000u {
                let offset = entry >> OFFSET_SHIFT;
                var mask = 0xffffffffu;
                if offset >= FIRST_RECORD {
                    mask = words[block + offset + mask_word(cells, voxel)];
                }
                let bit = mask_bit(voxel);
                if ((mask >> bit) & 1) != 0 {
                    @if(!GLASS) break;
                    @if(GLASS)
                    if !(ray.passes_glass && is_glass(ray.palette + value_of(block, voxel))) {
                        break;
                    }
                }
                // The eight bits of the 2³ voxels round it.
                cell = i32(((mask >> (bit & 10)) & 0x330033) == 0);
            }
        }
        let last = vec3f(min((at | vec3i(cell)) + further, at | vec3i(8 * cell + 7)));
        let exits = (last + to_far_side) * per_voxel;
        distance = least(exits);
        if !(distance < far) {
            break;
        }
        // Rounding must take it neither backward nor out through another side.
        let next = select(min(centered + direction * distance, last), last + 1, exits == vec3f(distance));
        at = max(at, bitcast<vec3i>(next + ROUNDER) - ROUNDER_BITS);
    }
    return Stop(vec3u(at ^ flip), u32(distance < far));
}

// The outward normal of the face by which a ray enters a voxel, and then the distance.
fn entrance(voxel: vec3u, origin: vec3f, direction: vec3f) -> vec4f {
    let is_falling = direction < vec3f(0);
    let entries = (vec3f(voxel + vec3u(is_falling)) - origin) / nonzero(direction);
    let distance = most(entries);
    let axis = select(select(vec3f(0, 0, 1), vec3f(0, 1, 0), entries.y == distance), vec3f(1, 0, 0), entries.x == distance);
    return vec4f(select(-axis, axis, is_falling), max(distance, 0));
}
