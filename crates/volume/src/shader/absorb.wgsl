// Compositing: each sample glows, and hides what is behind it.

import package::constants::{CHANNELS, LANES, PAGE, SLOTS, VALUE_LAYERS};
import package::volume::gathered::{Gathered, add_light, is_complete, note_surface, tinted};
import package::volume::run::{GROUP, Run};
import package::volume::shade::{Light, gradient_at, light_on, no_light};
import package::volume::track::{Passage, distance_to};
import package::volume::transfer::{look_of, windowed};
import package::volume::view::view;

// Lighting is worked out afresh once the samples since the last time add up to this share of the pixel, or to this
// many. Faint samples are most of the work, and hardly show.
const FRESH_SHARE = 1.0 / 40.0;
const FRESH_SAMPLES = 16.0;

struct Absorbed {
    amount: f32,
    color: vec3f,
    // The channel that absorbed most.
    leader: u32,
}

// A hue for each level, in a chequer of its pages.
fn page_color(run: Run) -> vec3f {
    let hue = fract(f32(view.levels[run.level].number) / 6.5 + vec3f(0.0, 2.0, 1.0) / 3.0);
    let page = vec3i(round(run.corner / vec3f(PAGE))) + view.levels[run.level].base_page;
    return mix(vec3f(0.25), vec3f(1.0), saturate(abs(6.0 * hue - 3.0) - 1.0)) * select(1.0, 0.65, ((page.x + page.y + page.z) & 1) == 1);
}

fn absorb(gathered: ptr<function, Gathered>, passage: Passage, texels: array<f32, SLOTS>, counts: bool) -> Absorbed {
    var values: array<f32, SLOTS>;
    var parts: array<f32, SLOTS>;
    var extinction = 0.0;
    var most = 0.0;
    var absorbed: Absorbed;
    for (var c = 0u; c < CHANNELS; c++) {
        var look = look_of(windowed(texels[c], c), c);
        values[c] = look.value;
        parts[c] = view.channels[c].density * select(look.value, look.opacity, look.curved && look.value > 0.0);
        extinction += parts[c];
        absorbed.leader = select(absorbed.leader, c, parts[c] > most);
        most = max(most, parts[c]);
        @if(SHADED) var color = look.color * select(sqrt(look.value), 1.0, look.mapped);
        @if(!SHADED) var color = look.color * select(look.value, 1.0, look.mapped);
        @if(PAGES) {
            color = page_color(passage.tracks[c / LANES].run);
        }
        if CHANNELS > 1 {
            color *= parts[c];
        }
        absorbed.color += color;
    }
    let through = select(1.0, exp(-extinction * passage.samples.step), counts);
    absorbed.amount = gathered.clear * (1.0 - through);
    gathered.clear *= through;
    var share = absorbed.amount;
    if CHANNELS > 1 {
        share /= max(extinction, 1e-30);
    }
    absorbed.color = tinted(*gathered, absorbed.color) * share;
    // Where a channel keeps one colour, a number for each is all that has to be summed.
    @if(PLAIN)
    for (var c = 0u; c < CHANNELS; c++) {
        gathered.channels[c] += share * select(values[c], values[c] * parts[c], CHANNELS > 1);
    }
    return absorbed;
}

fn absorb_group(gathered: ptr<function, Gathered>, passage: Passage, texels: array<array<f32, SLOTS>, GROUP>, first: f32) {
    var before = gathered.clear;
    var samples: array<Absorbed, GROUP>;
    var lights: array<Light, GROUP>;
    var fresh = 0u;
    var leaders = 0u;
    for (var i = 0u; i < GROUP; i++) {
        // A ray ends on the very sample that makes it opaque, wherever runs and groups happen to begin.
        samples[i] = absorb(gathered, passage, texels[i], first + f32(i) < passage.count && !is_complete(*gathered));
        @if(!SHADED) {
            lights[i] = no_light(passage);
        }
        @if(SHADED) {
            // Only samples that show count, so that the choice does not depend on what was skipped.
            let shows = samples[i].amount > 0.0;
            let staleness = gathered.staleness + select(0.0, max(samples[i].amount / FRESH_SHARE, 1.0 / FRESH_SAMPLES), shows);
            let is_fresh = shows && staleness >= 1.0;
            gathered.staleness = select(staleness, 0.0, is_fresh);
            fresh |= u32(is_fresh) << i;
            leaders |= samples[i].leader << (8 * i);
            lights[i] = gathered.light;
        }
    }
    // Each ray takes its own next sample, so that neighbours do this together.
    @if(SHADED)
    while fresh != 0 {
        let next = firstTrailingBit(fresh);
        fresh &= fresh - 1;
        let leader = select((leaders >> (8 * next)) & 255, 0u, CHANNELS == 1);
        var track = passage.tracks[0];
        for (var layer = 0u; layer < VALUE_LAYERS; layer++) {
            if layer == leader / LANES {
                track = passage.tracks[layer];
            }
        }
        let gradient = gradient_at(track, first + f32(next), leader);
        gathered.light = light_on(passage, track, leader / LANES, first + f32(next), gradient, smoothstep(0.0, 0.02, length(gradient)));
        for (var i = 0u; i < GROUP; i++) {
            if i >= next {
                lights[i] = gathered.light;
            }
        }
    }
    for (var i = 0u; i < GROUP; i++) {
        note_surface(gathered, passage.ray, before, samples[i].amount, distance_to(passage, first + f32(i)), lights[i].normal);
        before -= samples[i].amount;
        @if(!PLAIN)
        add_light(gathered, samples[i].color, samples[i].amount, lights[i]);
    }
}
