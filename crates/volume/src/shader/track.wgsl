// The way of each layer's run through the atlas.

import package::constants::{LANES, LAYERS, PAGE, SLOTS, VALUE_LAYERS};
import package::paging::atlas::{atlas_offset, atlas_position, sample_atlas};
import package::paging::table::{RESIDENT, mark};
import package::volume::ray::{Ray, Samples};
import package::volume::run::{GROUP, Run, within_page};
import package::volume::view::view;

// Far below any window.
const NOTHING = -1e37;

// A sample is `texel * weight + constant`. A constant run reads any texel and ignores it, which is cheaper than a branch.
struct Track {
    weight: f32,
    constant: vec4f,
    start: vec3f,
    stride: vec3f,
    run: Run,
}

// What a ray has before it until the first of its runs ends. Samples are counted from `first`.
struct Passage {
    ray: Ray,
    samples: Samples,
    first: f32,
    count: f32,
    tracks: array<Track, LAYERS>,
    // For each layer, a bit for each group of samples that can matter.
    groups: array<u32, LAYERS>,
}

fn distance_to(passage: Passage, sample: f32) -> f32 {
    return (passage.first + sample + passage.samples.phase) * passage.samples.step;
}

fn track_of(run: Run) -> Track {
    var track: Track;
    track.run = run;
    if run.found.kind == RESIDENT {
        mark(run.found);
        track.weight = 1.0;
        @if(!EXACT && !DILATED) track.start = atlas_position(run.found.link, within_page(run, 0.0));
        @if(!EXACT && !DILATED) track.stride = atlas_offset(run.stride);
        @if(EXACT || DILATED) track.start = atlas_position(run.found.link, vec3f(0.0));
    } else {
        track.constant = run.found.highest;
    }
    return track;
}

@if(!EXACT && !DILATED)
fn along(track: Track, sample: f32) -> vec3f {
    return track.start + track.stride * sample;
}

// Hardware filters in steps of 1/256 voxel. Rounding to them here, before the slot's place is added, makes the result
// the same in every slot and for every size of page, however steep the window.
@if(EXACT || DILATED)
fn along(track: Track, sample: f32) -> vec3f {
    let run = track.run;
    var at = round((run.eye + run.stride * (run.first + sample)) * 256.0) / 256.0 - run.corner;
    // A dilated texel is already the highest of those that filtering would blend.
    @if(DILATED) {
        at = select(at, floor(at - 0.5) + 0.5, view.levels[run.level].per_voxel * vec3f(PAGE) < vec3f(1.0 / 1.1));
    }
    return track.start + atlas_offset(at);
}

fn texel_at(track: Track, sample: f32) -> vec4f {
    return sample_atlas(along(track, sample)) * track.weight + track.constant;
}

// A channel's part of its layer's texel.
fn lane_of(texel: vec4f, channel: u32) -> f32 {
    let pair = select(texel.xy, texel.zw, ((channel % LANES) & 2) != 0);
    return select(pair.x, pair.y, ((channel % LANES) & 1) != 0);
}

// Each channel's texels for one group. Those past the end repeat the last, so that no read leaves the page.
fn read_group(passage: Passage, group: u32) -> array<array<f32, SLOTS>, GROUP> {
    var texels: array<array<f32, SLOTS>, GROUP>;
    for (var layer = 0u; layer < VALUE_LAYERS; layer++) {
        var read = array(vec4f(NOTHING), vec4f(NOTHING), vec4f(NOTHING), vec4f(NOTHING));
        if VALUE_LAYERS == 1 || ((passage.groups[layer] >> group) & 1) == 1 {
            for (var i = 0u; i < GROUP; i++) {
                read[i] = texel_at(passage.tracks[layer], min(f32(group * GROUP + i), passage.count - 1.0));
            }
        }
        for (var i = 0u; i < GROUP; i++) {
            for (var lane = 0u; lane < LANES; lane++) {
                texels[i][layer * LANES + lane] = read[i][lane];
            }
        }
    }
    return texels;
}
