// Gathers the samples that a ray's runs have in common, in whichever mode.

import package::constants::{CHANNELS, LANES, LAYERS, VALUE_LAYERS};
import package::paging::table::{CONSTANT, TRANSPARENT};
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
    @if(LABELS) let change = next_change(gathered.label, runs[VALUE_LAYERS], count);
    @if(LABELS) {
        passage.tracks[VALUE_LAYERS] = track_of(runs[VALUE_LAYERS]);
        passage.count = change.sample;
        advance = Advance(change.sample, u32(change.sample));
    }

    var left = 0u;
    if passage.count > 0.0 {
        for (var layer = 0u; layer < VALUE_LAYERS; layer++) {
            passage.groups[layer] = groups_to_sample(runs[layer], passage.count, threshold(*gathered, layer));
            passage.tracks[layer] = track_of(runs[layer]);
        }
        for (var c = 0u; c < CHANNELS; c++) {
            @if(ISO) {
                left |= groups_to_search(gathered, passage, c);
            }
            @if(MEAN && !SURFACE)
            if runs[c / LANES].found.kind == CONSTANT {
                add_to_mean(gathered, c, runs[c / LANES].found.highest[c % LANES], passage.count * samples.step);
                passage.groups[c / LANES] = 0;
            }
            @if(!ISO) {
                left |= passage.groups[c / LANES];
            }
        }
        @if(ISO)
        for (var layer = 0u; layer < VALUE_LAYERS; layer++) {
            passage.groups[layer] = select(left, 0u, runs[layer].found.kind == TRANSPARENT);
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
