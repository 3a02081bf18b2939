// Gathers the samples that a ray's runs have in common, in whichever mode.

import package::constants::{CHANNELS, LAYERS};
import package::paging::table::CONSTANT;
@if(!EXTREME && !MEAN && !ISO) import package::volume::absorb::absorb_group;
import package::volume::gathered::{Gathered, is_complete, threshold};
@if(ISO) import package::volume::iso::{groups_to_search, next_crossing, pass_through};
@if(LABELS) import package::volume::labels::{enter_label, next_change};
@if(EXTREME || MEAN) import package::volume::project::{add_to_mean, project_group};
import package::volume::ray::{Ray, Samples};
import package::volume::run::{GROUP, Run, groups_to_sample};
import package::volume::track::{Passage, read_group, track_of};

// What a surface costs, in samples.
const SURFACE_WORK = 64u;

struct Advance {
    samples: f32,
    work: u32,
}

// It stops short of `count` samples at a surface, having taken the ray through that.
fn gather(gathered: ptr<function, Gathered>, runs: array<Run, LAYERS>, count: f32, ray: Ray, samples: Samples, k: f32) -> Advance {
    var passage: Passage;
    passage.ray = ray;
    passage.samples = samples;
    passage.first = k;
    passage.count = count;
    var advance = Advance(count, 0);
    @if(LABELS) let change = next_change(gathered.label, runs[CHANNELS], count);
    @if(LABELS) {
        passage.tracks[CHANNELS] = track_of(runs[CHANNELS]);
        passage.count = change.sample;
        advance = Advance(change.sample, u32(change.sample));
    }

    var left = 0u;
    if passage.count > 0.0 {
        for (var c = 0u; c < CHANNELS; c++) {
            passage.groups[c] = groups_to_sample(runs[c], passage.count, threshold(*gathered, c));
            passage.tracks[c] = track_of(runs[c]);
            @if(ISO) {
                passage.groups[c] = groups_to_search(gathered, passage, c);
            }
            @if(MEAN && !SURFACE)
            if runs[c].found.kind == CONSTANT {
                add_to_mean(gathered, c, runs[c].found.highest, passage.count * samples.step);
                passage.groups[c] = 0;
            }
            left |= passage.groups[c];
        }
    }
    advance.work += countOneBits(left) * GROUP;

    @if(ISO) {
        let crossing = next_crossing(*gathered, passage, left);
        if crossing.channels != 0 {
            pass_through(gathered, passage, crossing);
            return Advance(crossing.sample, advance.work + SURFACE_WORK);
        }
    }
    @if(!ISO)
    while left != 0 && !is_complete(*gathered) {
        let group = firstTrailingBit(left);
        left &= left - 1;
        @if(EXTREME || MEAN)
        project_group(gathered, passage, read_group(passage, group), f32(group * GROUP));
        @if(!EXTREME && !MEAN)
        absorb_group(gathered, passage, read_group(passage, group), f32(group * GROUP));
    }
    @if(LABELS)
    if change.sample < count && !is_complete(*gathered) {
        enter_label(gathered, passage, change);
        advance.work += SURFACE_WORK;
    }
    return advance;
}
