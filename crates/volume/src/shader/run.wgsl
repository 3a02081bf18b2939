// A run: consecutive samples of one channel that share a table entry, so that the address is translated once.

import package::constants::{CELL_REACH, CHANNELS, FAN, PAGE};
import package::paging::atlas::{cell_line, cell_maximum, cell_scale};
import package::paging::table::{CONSTANT, Found, MISSING, TRANSPARENT, mark, vote, walk};
import package::volume::view::{Ray, view};

// The samples that are in flight together, and that one look at a cell answers for.
const GROUP = 4u;
// A run's groups are the bits of one word.
const LONGEST_RUN = 32.0 * f32(GROUP);

// A ray on one level, whose sample k lies `eye + stride * k` pages from the base page.
struct Leg {
    eye: vec3f,
    stride: vec3f,
    per_page: vec3f,
    base_page: vec3i,
    last_page: vec3i,
    root_height: u32,
    roots: array<u32, CHANNELS>,
}

fn leg_on(index: u32, ray: Ray, step: f32) -> Leg {
    let level = &view.levels[index];
    let stride = ray.direction * step * level.per_voxel;
    var roots: array<u32, CHANNELS>;
    for (var c = 0u; c < CHANNELS; c++) {
        roots[c] = level.roots[c / 4][c % 4];
    }
    return Leg(level.eye, stride, 1.0 / stride, level.base_page, level.last_page, level.root_height, roots);
}

fn page_at(leg: Leg, k: f32) -> vec3i {
    return clamp(vec3i(floor(leg.eye + leg.stride * k)) + leg.base_page, vec3i(0), leg.last_page);
}

struct Run {
    found: Found,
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

// `page` is that of sample k.
fn run_from(leg: Leg, k: f32, page: vec3i, channel: u32, threshold: f32) -> Run {
    var run: Run;
    run.found = walk(leg.roots[channel], leg.root_height, vec3u(page), threshold);
    let inside = (vec3i(1) << (FAN * run.found.height)) - 1;
    let exit = select(page & ~inside, (page | inside) + 1, leg.stride > vec3f(0.0)) - leg.base_page;
    let ends = (vec3f(exit) - leg.eye) * leg.per_page;
    run.end = max(ceil(min(min(ends.x, ends.y), ends.z)), k + 1.0);
    run.first = k;
    run.eye = leg.eye * vec3f(PAGE);
    run.stride = leg.stride * vec3f(PAGE);
    run.corner = vec3f(page - leg.base_page) * vec3f(PAGE);
    return run;
}

// Replaces a missing run by one from the nearest level that has something, and asks for more.
fn stand_in(missing: Run, level: u32, ray: Ray, k: f32, channel: u32, threshold: f32) -> Run {
    let step = view.levels[level].step;
    var run = missing;
    var wanted = missing.found;
    for (var coarser = level + 1; coarser <= view.top_level && run.found.kind == MISSING; coarser++) {
        // Every other level is loaded on the way down: a sharper stand-in for a sixty-fourth more data.
        if ((view.levels[coarser - 1].on_the_way >> ((coarser - 1 - level) & 1)) & 1) == 1 {
            wanted = run.found;
        }
        let leg = leg_on(coarser, ray, step);
        run = run_from(leg, k, page_at(leg, k), channel, threshold);
    }
    mark(wanted);
    if ray.votes {
        vote(wanted);
    }
    run.end = min(run.end, missing.end);
    run.found.kind = select(run.found.kind, TRANSPARENT, run.found.kind == MISSING);
    return run;
}

// A bit for each group of a run's first `count` samples that may hold a value above the threshold.
// No look at a cell waits for another, which makes this far cheaper than stepping from cell to cell.
fn groups_to_sample(run: Run, count: f32, threshold: f32) -> u32 {
    if run.found.kind == TRANSPARENT {
        return 0;
    }
    let groups = (u32(count) + GROUP - 1) / GROUP;
    let all_groups = 0xffffffffu >> (32 - groups);
    let too_long = any(abs(run.stride) * (f32(GROUP - 1) / 2.0) > vec3f(CELL_REACH + 1e-3));
    if run.found.kind == CONSTANT || threshold < run.found.lowest || too_long {
        return all_groups;
    }
    let bar = cell_scale(run.found, threshold);
    // In half samples, so that the middle of a group is a whole number of steps.
    let last = 2 * u32(count) - 2;
    let line = cell_line(run.found.link, within_page(run, 0.0), within_page(run, count - 1.0), last);
    var bits = 0u;
    for (var first = 0u; first < groups; first += 4) {
        var four = 0u;
        for (var group = 0u; group < 4; group++) {
            let middle = min(2 * GROUP * (first + group) + GROUP - 1, last);
            four |= select(0u, 1u << group, cell_maximum(line, middle) > bar);
        }
        bits |= four << first;
    }
    return bits & all_groups;
}

