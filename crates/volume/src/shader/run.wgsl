// A run: consecutive samples of one layer that share a table entry, so that the address is translated once.

import package::constants::{CELL_REACH, FAN, LAYERS, PAGE};
import package::paging::atlas::{CellLine, cell_exceeds, cell_line};
import package::paging::table::{CONSTANT, Found, MISSING, TRANSPARENT, any_above, classified, descend, entry_for, mark, vote, whole};
import package::volume::ray::{Ray, Samples};
import package::volume::view::{view, volume_of, voxel_from_camera};

// The samples that are in flight together, and that one look at a cell answers for.
const GROUP = 4u;
// A run's groups are the bits of one word.
const LONGEST_RUN = 32.0 * f32(GROUP);

// Pages are counted in floats, on which a GPU is quicker, up to this many from the base page.
const FURTHEST_PAGE = 4000000;

// A ray on one level, whose sample k lies `eye + stride * k` pages from the base page.
struct Leg {
    eye: vec3f,
    stride: vec3f,
    per_page: vec3f,
    base_page: vec3i,
    // From the base page: the level's ends, and the page nearest to the eye.
    first_page: vec3f,
    last_page: vec3f,
    nearest_page: vec3f,
    level: u32,
    root_height: u32,
    roots: array<u32, LAYERS>,
}

fn leg_on(index: u32, volume: u32, ray: Ray, samples: Samples) -> Leg {
    let level = &view.levels[index];
    let stride = ray.directions[volume] * samples.step * level.per_voxel;
    var eye = level.eye;
    @if(ORTHOGRAPHIC || SECONDARY) {
        eye += voxel_from_camera(volume) * ray.origin * level.per_voxel;
    }
    @if(JITTER || SLICE || SECONDARY) {
        eye += stride * samples.phase;
    }
    var roots: array<u32, LAYERS>;
    for (var c = 0u; c < LAYERS; c++) {
        roots[c] = level.roots[c / 4][c % 4];
    }
    let first_page = -vec3f(min(level.base_page, vec3i(FURTHEST_PAGE)));
    let last_page = vec3f(min(level.last_page - level.base_page, vec3i(FURTHEST_PAGE)));
    let nearest_page = clamp(floor(level.eye), first_page, last_page);
    return Leg(eye, stride, 1.0 / stride, level.base_page, first_page, last_page, nearest_page, index, level.root_height, roots);
}

// Counted from the base page.
fn page_at(leg: Leg, k: f32) -> vec3f {
    return clamp(floor(leg.eye + leg.stride * k), leg.first_page, leg.last_page);
}

// The table node of a run's own entry, at which the next walk can start if the ray has not left it.
struct Leaf {
    // It differs for all nodes that are within a thousand of each other.
    key: u32,
    node: u32,
}

const NO_LEAF = Leaf(0xffffffffu, 0);

struct Run {
    found: Found,
    leaf: Leaf,
    level: u32,
    // Its first sample, and the first beyond it.
    first: f32,
    end: f32,
    // The leg, and the low corner of the page, in voxels.
    eye: vec3f,
    stride: vec3f,
    corner: vec3f,
}

// Where a run's sample lies in its page.
fn within_page(run: Run, sample: f32) -> vec3f {
    return run.eye + run.stride * (run.first + sample) - run.corner;
}

// From the camera's axes to the voxels of a run's level.
fn level_from_camera(run: Run, layer: u32) -> mat3x3f {
    let scale = view.levels[run.level].per_voxel * vec3f(PAGE);
    let full = voxel_from_camera(volume_of(layer));
    return mat3x3f(full[0] * scale, full[1] * scale, full[2] * scale);
}

// `page` is that of sample k.
fn run_from(leg: Leg, k: f32, page: vec3f, layer: u32, threshold: vec4f, last: Leaf) -> Run {
    var run: Run;
    let absolute = vec3u(whole(page) + leg.base_page);
    let block = absolute >> FAN;
    let key = (block.x + (block.y << 10) + (block.z << 20)) & 0x7fffffffu;
    if key == last.key {
        run.found = entry_for(absolute, last.node, 0);
    } else {
        run.found = descend(leg.roots[layer], leg.root_height, absolute, threshold);
    }
    run.found = classified(run.found, threshold);
    run.leaf = Leaf(key, run.found.index & ~((1u << (FAN.x + FAN.y + FAN.z)) - 1));
    var exit = page + select(vec3f(0.0), vec3f(1.0), leg.stride > vec3f(0.0));
    if run.found.height > 0 {
        run.leaf = NO_LEAF;
        let inside = (vec3u(1) << (FAN * run.found.height)) - 1;
        exit += select(-vec3f(absolute & inside), vec3f(~absolute & inside), leg.stride > vec3f(0.0));
    }
    let ends = (exit - leg.eye) * leg.per_page;
    run.end = max(ceil(min(min(ends.x, ends.y), ends.z)), k + 1.0);
    run.level = leg.level;
    run.first = k;
    run.eye = leg.eye * vec3f(PAGE);
    run.stride = leg.stride * vec3f(PAGE);
    run.corner = page * vec3f(PAGE);
    return run;
}

// Replaces a missing run by one from the nearest level that has something, and asks for more.
fn stand_in(missing: Run, ray: Ray, samples: Samples, layer: u32, threshold: vec4f) -> Run {
    let volume = volume_of(layer);
    var run = missing;
    var wanted = missing.found;
    for (var level = missing.level; level < view.volumes[volume].top_level && run.found.kind == MISSING; level++) {
        // Every other level is loaded on the way down: a sharper stand-in for a sixty-fourth more data.
        if ((view.levels[level].on_the_way >> ((level - missing.level) & 1)) & 1) == 1 {
            wanted = run.found;
        }
        let leg = leg_on(level + 1, volume, ray, samples);
        run = run_from(leg, missing.first, page_at(leg, missing.first), layer, threshold, NO_LEAF);
    }
    mark(wanted);
    if ray.votes {
        vote(wanted);
    }
    run.end = min(run.end, missing.end);
    run.found.kind = select(run.found.kind, TRANSPARENT, run.found.kind == MISSING);
    return run;
}

// A bit for each group of `count` samples.
fn all_groups(count: f32) -> u32 {
    return 0xffffffffu >> (32 - (u32(count) + GROUP - 1) / GROUP);
}

fn four_groups(line: CellLine, first_sample: f32, threshold: vec4f) -> u32 {
    var bits = 0u;
    for (var group = 0u; group < 4; group++) {
        let middle = f32(GROUP * group) + f32(GROUP - 1) / 2.0;
        bits |= select(0u, 1u << group, cell_exceeds(line, first_sample + middle, threshold));
    }
    return bits;
}

// A bit for each group of a run's first `count` samples that may hold a value above the threshold.
// No look at a cell waits for another, which makes this far cheaper than stepping from cell to cell.
fn groups_to_sample(run: Run, count: f32, threshold: vec4f) -> u32 {
    if run.found.kind == TRANSPARENT {
        return 0;
    }
    let groups = (u32(count) + GROUP - 1) / GROUP;
    let too_long = any(abs(run.stride) * (f32(GROUP - 1) / 2.0) > vec3f(CELL_REACH + 1e-3));
    if run.found.kind == CONSTANT || any_above(run.found.lowest, threshold) || too_long {
        return all_groups(count);
    }
    let line = cell_line(run.found.link, within_page(run, 0.0), run.stride);
    // Most runs need the first eight, so they are all in flight together.
    var bits = four_groups(line, 0.0, threshold) | (four_groups(line, f32(4 * GROUP), threshold) << 4);
    var sample = f32(8 * GROUP);
    for (var group = 8u; group < groups; group += 4) {
        bits |= four_groups(line, sample, threshold) << group;
        sample += f32(4 * GROUP);
    }
    return bits & all_groups(count);
}
