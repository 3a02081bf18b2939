// A run's way through the atlas.

import package::paging::atlas::{atlas_offset, atlas_position};
import package::paging::table::{RESIDENT, mark};
import package::volume::run::{Run, within_page};

// A sample is `texel * weight + constant`. A constant run reads any texel and ignores it, which is cheaper than a branch.
struct Track {
    weight: f32,
    constant: f32,
    start: vec3f,
    stride: vec3f,
    @if(EXACT) run: Run,
}

fn track_of(run: Run) -> Track {
    var track: Track;
    if run.found.kind == RESIDENT {
        mark(run.found);
        track.weight = 1.0;
        @if(!EXACT) track.start = atlas_position(run.found.link, within_page(run, 0.0));
        @if(!EXACT) track.stride = atlas_offset(run.stride);
        @if(EXACT) track.start = atlas_position(run.found.link, vec3f(0.0));
        @if(EXACT) track.run = run;
    } else {
        track.constant = run.found.highest;
    }
    return track;
}

@if(!EXACT)
fn along(track: Track, sample: f32) -> vec3f {
    return track.start + track.stride * sample;
}

// Hardware filters in steps of 1/256 voxel. Rounding to them here, before the slot's place is added, makes the result
// the same in every slot and for every size of page, however steep the window.
@if(EXACT)
fn along(track: Track, sample: f32) -> vec3f {
    let run = track.run;
    return track.start + atlas_offset(round((run.eye + run.stride * (run.first + sample)) * 256.0) / 256.0 - run.corner);
}
