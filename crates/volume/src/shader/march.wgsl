// The one loop that takes a ray through every level of every volume, run by run.

import package::constants::{LANES, LAYERS, VALUE_LAYERS, VOLUMES};
import package::paging::table::{MISSING, TRANSPARENT, mark};
import package::volume::gather::gather;
import package::volume::gathered::{Gathered, is_complete, nothing_gathered, threshold};
import package::volume::ray::{FAR, Ray, samples_on, samples_within};
import package::volume::run::{GROUP, LONGEST_RUN, Leaf, Leg, NO_LEAF, Run, leg_on, page_at, run_from, stand_in};
import package::volume::view::{level_of, view, volume_of};

// The stretch of a ray that has reached its end.
const FINISHED = 0xffffffffu;

// All that is needed to resume a ray.
struct Progress {
    stretch: u32,
    // The next sample in that stretch, counted from the ray's origin.
    k: f32,
    gathered: Gathered,
}

// The rays that finished in this round, and those that paused; then the count of those that missed a page, and for
// the first of them, one more than each entry that it needs.
@if(EXACT)
@group(2) @binding(2) var<storage, read_write> tally: array<atomic<u32>, 3 + LAYERS>;

fn at_the_start(ray: Ray) -> Progress {
    return Progress(ray.first_stretch, 0.0, nothing_gathered());
}

// Rises by one at each face that a ray crosses. A GPU's rays wait for their page's turn: otherwise those that clip
// a corner between two samples get a page ahead, and neighbours no longer share their work or their texels.
fn turn_of(leg: Leg, page: vec3f) -> f32 {
    @if(ORTHOGRAPHIC) let away = page * sign(leg.stride);
    @if(!ORTHOGRAPHIC) let away = abs(page - leg.nearest_page);
    return away.x + away.y + away.z;
}

// Whatever else is evicted, one ray gets all its pages at once.
@if(EXACT)
fn pause_at(runs: array<Run, LAYERS>) {
    let is_first = atomicAdd(&tally[2], 1u) == 0;
    for (var c = 0u; c < LAYERS; c++) {
        if runs[c].found.kind != TRANSPARENT {
            mark(runs[c].found);
            if is_first {
                atomicStore(&tally[3 + c], runs[c].found.index + 1);
            }
        }
    }
}

// In an exact picture a ray pauses at a missing page, or once it has done `quota` samples' worth of work. It asks for
// up to `lookahead` further pages on its way out. In an interactive frame it always finishes.
fn march(ray: Ray, start: Progress, quota: u32, lookahead: u32) -> Progress {
    var gathered = start.gathered;
    var k = start.k;
    @if(EXACT) var paused = Progress(FINISHED, 0.0, gathered);
    @if(EXACT) var work = 0u;
    @if(EXACT) var looked_ahead = 0u;
    @if(SECONDARY) let last_stretch = view.top_stretch;
    @if(!SECONDARY) let last_stretch = view.last_stretch;

    for (var stretch = start.stretch; stretch <= last_stretch; stretch++) {
        let samples = samples_on(ray, stretch);
        k = max(k, samples.first);
        var legs: array<Leg, VOLUMES>;
        var pages: array<vec3f, VOLUMES>;
        for (var v = 0u; v < VOLUMES; v++) {
            legs[v] = leg_on(level_of(stretch, v), v, ray, samples);
            pages[v] = page_at(legs[v], k);
        }
        var leaves: array<Leaf, LAYERS>;
        for (var c = 0u; c < LAYERS; c++) {
            leaves[c] = NO_LEAF;
        }
        // Rounded down, so that neighbouring rays start from the same turn.
        @if(LOCKSTEP) var turn = floor(turn_of(legs[0], pages[0]) / 256.0) * 256.0;

        while k < samples.beyond {
            @if(LOCKSTEP) {
                turn += 1.0;
                if turn <= turn_of(legs[0], pages[0]) {
                    continue;
                }
            }
            @if(EXACT)
            if work > quota || looked_ahead > lookahead {
                if paused.stretch == FINISHED {
                    return Progress(stretch, k, gathered);
                }
                return paused;
            }

            var runs: array<Run, LAYERS>;
            var end = samples.beyond;
            var visible = false;
            @if(EXACT) var misses = false;
            for (var c = 0u; c < LAYERS; c++) {
                let v = volume_of(c);
                var inside = vec2f(0.0, FAR);
                if VOLUMES > 1 {
                    inside = samples_within(samples, ray.spans[v]);
                }
                let is_inside = VOLUMES == 1 || (inside.x <= k && k < inside.y);
                if is_inside {
                    runs[c] = run_from(legs[v], k, pages[v], c, threshold(gathered, c), leaves[c]);
                    leaves[c] = runs[c].leaf;
                    if runs[c].found.kind == MISSING {
                        @if(!EXACT)
                        runs[c] = stand_in(runs[c], ray, samples, c, threshold(gathered, c));
                        @if(EXACT) {
                            mark(runs[c].found);
                            misses = true;
                        }
                    }
                    end = min(end, runs[c].end);
                } else {
                    runs[c].found.kind = TRANSPARENT;
                }
                if VOLUMES > 1 && k < inside.y && inside.x < inside.y {
                    end = min(end, select(inside.x, inside.y, is_inside));
                }
                visible |= runs[c].found.kind != TRANSPARENT;
                for (var lane = 0u; lane < LANES; lane++) {
                    @if(ISO)
                    if is_inside && runs[c].found.kind == TRANSPARENT {
                        gathered.channels[c * LANES + lane] = -1.0;
                    }
                    // A ray that only clips a corner between two samples has no minimum.
                    @if(MINIMUM)
                    if is_inside {
                        gathered.lengths[c * LANES + lane] = 1.0;
                    }
                }
            }
            @if(LABELS && !LABEL_OVERLAY)
            if runs[VALUE_LAYERS].found.kind == TRANSPARENT {
                gathered.label = 0;
            }
            @if(EXACT) {
                if misses && paused.stretch == FINISHED {
                    paused = Progress(stretch, k, gathered);
                    pause_at(runs);
                }
                work += GROUP;
                looked_ahead += u32(visible && paused.stretch != FINISHED);
                visible &= paused.stretch == FINISHED;
            }

            if visible {
                let advance = gather(&gathered, runs, min(end - k, LONGEST_RUN), ray, samples, k);
                if is_complete(gathered) {
                    return Progress(FINISHED, 0.0, gathered);
                }
                end = k + advance.samples;
                @if(EXACT) work += advance.work;
            }
            k = end;
            for (var v = 0u; v < VOLUMES; v++) {
                pages[v] = page_at(legs[v], k);
            }
        }
        k = 0.0;
    }
    @if(EXACT)
    if paused.stretch != FINISHED {
        return paused;
    }
    return Progress(FINISHED, 0.0, gathered);
}
