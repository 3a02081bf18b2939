// A run: consecutive samples of one channel that share a table entry, so that the address is translated once.

import package::constants::{CELL_REACH, FAN, PAGE};
import package::paging::atlas::{atlas_offset, atlas_position, cell_maximum, cell_scale, first_cells};
import package::paging::table::{CONSTANT, Found, MISSING, RESIDENT, TRANSPARENT, mark, vote, walk};
import package::volume::view::{Ray, view};

// The samples that are in flight together, and that one look at a cell answers for.
const GROUP = 4u;
// A run's groups are the bits of one word.
const LONGEST_RUN = 32.0 * f32(GROUP);

// A ray on one level, whose sample k lies at `eye + stride * k`.
struct Leg {
    level: u32,
    stride: vec3f,
    per_page: vec3f,
}

fn leg_on(level: u32, ray: Ray, step: f32) -> Leg {
    let stride = ray.direction * step * view.levels[level].per_voxel;
    return Leg(level, stride, 1.0 / stride);
}

struct Run {
    found: Found,
    // The first sample beyond it.
    end: f32,
    // Its first sample and the way to the next, in voxels of its page.
    start: vec3f,
    stride: vec3f,
}

fn run_from(leg: Leg, k: f32, channel: u32, threshold: f32) -> Run {
    let level = &view.levels[leg.level];
    let position = level.eye + leg.stride * k;
    let page = clamp(vec3i(floor(position)) + level.base_page, vec3i(0), level.last_page);
    var run: Run;
    run.found = walk(level.roots[channel / 4][channel % 4], level.root_height, vec3u(page), threshold);

    let inside = (vec3i(1) << (FAN * run.found.height)) - 1;
    let exit = select(page & ~inside, (page | inside) + 1, leg.stride > vec3f(0.0)) - level.base_page;
    let ends = (vec3f(exit) - level.eye) * leg.per_page;
    run.end = max(ceil(min(min(ends.x, ends.y), ends.z)), k + 1.0);
    run.start = (position - vec3f(page - level.base_page)) * vec3f(PAGE);
    run.stride = leg.stride * vec3f(PAGE);
    return run;
}

// Replaces a missing run by one from the nearest level that has something, and asks for more.
fn stand_in(missing: Run, level: u32, ray: Ray, k: f32, channel: u32, threshold: f32) -> Run {
    let step = view.levels[level].step;
    var run = missing;
    var wanted = missing.found;
    for (var coarser = level + 1; coarser <= view.top_level && run.found.kind == MISSING; coarser++) {
        // Every other level is loaded on the way down: a sharper stand-in for a sixty-fourth more data.
        if ((coarser - level) & 1) == 1 {
            wanted = run.found;
        }
        run = run_from(leg_on(coarser, ray, step), k, channel, threshold);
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
fn groups_to_sample(run: Run, count: f32, threshold: f32) -> u32 {
    if run.found.kind == TRANSPARENT {
        return 0;
    }
    let groups = u32(count + f32(GROUP - 1)) / GROUP;
    let all_groups = 0xffffffffu >> (32 - groups);
    let middle = f32(GROUP - 1) / 2.0;
    let too_long = any(abs(run.stride) * middle > vec3f(CELL_REACH + 1e-3));
    if run.found.kind == CONSTANT || threshold < run.found.lowest || too_long {
        return all_groups;
    }
    let bar = u32(cell_scale(run.found, threshold));
    let cells = first_cells(run.found.link);
    var bits = 0u;
    for (var first = 0u; first < groups; first += 4) {
        var four = 0u;
        for (var group = 0u; group < 4; group++) {
            let at = min(f32(first * GROUP) + (f32(group * GROUP) + middle), count - 1.0);
            four |= select(0u, 1u << group, cell_maximum(cells, run.start + run.stride * at) > bar);
        }
        bits |= four << first;
    }
    return bits & all_groups;
}

// A run's way through the atlas. A constant run reads any texel and ignores it, which is cheaper than a branch.
struct Track {
    start: vec3f,
    stride: vec3f,
    weight: f32,
    constant: f32,
}

fn track_of(run: Run) -> Track {
    if run.found.kind != RESIDENT {
        return Track(atlas_position(0, vec3f(1.0)), vec3f(0.0), 0.0, run.found.highest);
    }
    mark(run.found);
    return Track(atlas_position(run.found.link, run.start), atlas_offset(run.stride), 1.0, 0.0);
}
