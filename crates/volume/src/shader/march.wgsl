// The one loop that takes a ray through every level, run by run.

import package::constants::CHANNELS;
import package::paging::table::{MISSING, TRANSPARENT, mark};
import package::volume::composite::{Gathered, gather_group, is_complete, nothing_gathered, threshold};
import package::volume::run::{GROUP, LONGEST_RUN, Leg, Run, groups_to_sample, leg_on, page_at, run_from, stand_in};
import package::volume::track::{Track, track_of};
import package::volume::view::{Ray, view};

// The level of a ray that has reached its end.
const FINISHED = 0xffffffffu;

// All that is needed to resume a ray.
struct Progress {
    level: u32,
    // The next sample on that level, counted from the eye.
    k: f32,
    gathered: Gathered,
}

fn at_the_eye() -> Progress {
    return Progress(view.first_level, 0.0, nothing_gathered());
}

// Rises by one at each face that a ray crosses. A GPU's rays wait for their page's turn: otherwise those that clip
// a corner between two samples get a page ahead, and neighbours no longer share their work or their texels.
fn turn_of(leg: Leg, page: vec3i) -> i32 {
    let away = abs(page - leg.base_page);
    return away.x + away.y + away.z;
}

// In an exact picture a ray pauses at a missing page, or once it has done `quota` samples' worth of work. It asks for
// up to `lookahead` further pages on its way out. In an interactive frame it always finishes.
fn march(ray: Ray, start: Progress, quota: u32, lookahead: u32) -> Progress {
    var gathered = start.gathered;
    var k = start.k;
    @if(EXACT) var paused = Progress(FINISHED, 0.0, gathered);
    @if(EXACT) var work = 0u;
    @if(EXACT) var looked_ahead = 0u;

    for (var level = start.level; level <= view.last_level; level++) {
        let step = view.levels[level].step;
        k = max(k, ceil(max(ray.enter, view.levels[level].near / ray.in_camera.z) / step));
        let beyond = ceil(min(ray.leave, view.levels[level].far / ray.in_camera.z) / step);
        let leg = leg_on(level, ray, step);
        var page = page_at(leg, k);
        // Rounded down, so that neighbouring rays start from the same turn.
        @if(LOCKSTEP) var turn = turn_of(leg, page) & ~255;

        while k < beyond {
            @if(LOCKSTEP) {
                turn++;
                if turn <= turn_of(leg, page) {
                    continue;
                }
            }
            @if(EXACT)
            if work > quota || looked_ahead > lookahead {
                if paused.level == FINISHED {
                    return Progress(level, k, gathered);
                }
                return paused;
            }

            var runs: array<Run, CHANNELS>;
            var end = beyond;
            var visible = false;
            for (var c = 0u; c < CHANNELS; c++) {
                runs[c] = run_from(leg, k, page, c, threshold(gathered, c));
                if runs[c].found.kind == MISSING {
                    @if(!EXACT)
                    runs[c] = stand_in(runs[c], level, ray, k, c, threshold(gathered, c));
                    @if(EXACT) {
                        mark(runs[c].found);
                        if paused.level == FINISHED {
                            paused = Progress(level, k, gathered);
                        }
                    }
                }
                end = min(end, runs[c].end);
                visible |= runs[c].found.kind != TRANSPARENT;
            }
            @if(EXACT) {
                work += GROUP;
                looked_ahead += u32(visible && paused.level != FINISHED);
                visible &= paused.level == FINISHED;
            }

            if visible {
                end = min(end, k + LONGEST_RUN);
                let groups = gather_runs(&gathered, runs, end - k, ray, level);
                if is_complete(gathered) {
                    return Progress(FINISHED, 0.0, gathered);
                }
                @if(EXACT) work += groups * GROUP;
            }
            k = end;
            page = page_at(leg, k);
        }
        k = 0.0;
    }
    @if(EXACT)
    if paused.level != FINISHED {
        return paused;
    }
    return Progress(FINISHED, 0.0, gathered);
}

// Gathers the first `count` samples of each channel's run, and returns the number of groups that this took.
fn gather_runs(gathered: ptr<function, Gathered>, runs: array<Run, CHANNELS>, count: f32, ray: Ray, level: u32) -> u32 {
    var groups: array<u32, CHANNELS>;
    var tracks: array<Track, CHANNELS>;
    var left = 0u;
    for (var c = 0u; c < CHANNELS; c++) {
        groups[c] = groups_to_sample(runs[c], count, threshold(*gathered, c));
        tracks[c] = track_of(runs[c]);
        left |= groups[c];
    }
    let total = countOneBits(left);
    while left != 0 && !is_complete(*gathered) {
        let group = firstTrailingBit(left);
        left &= left - 1;
        var wanted: array<bool, CHANNELS>;
        for (var c = 0u; c < CHANNELS; c++) {
            wanted[c] = ((groups[c] >> group) & 1) == 1;
        }
        gather_group(gathered, tracks, wanted, f32(group * GROUP), count - 1.0, ray, level);
    }
    return total;
}
