// What a ray gathers from its samples, and the pixel that comes of it.

import package::constants::CHANNELS;
import package::paging::atlas::sample_atlas;
import package::volume::run::GROUP;
import package::volume::shade::light_at;
import package::volume::track::{Track, along};
import package::volume::view::{Ray, view};

// A ray stops once less than this much light gets through.
const OPAQUE = 0.004;

struct Gathered {
    // The light that still gets through.
    clear: f32,
    gloss: f32,
    // Each channel's highest texel in a maximum projection, or else its light.
    channels: array<f32, CHANNELS>,
}

fn nothing_gathered() -> Gathered {
    var gathered: Gathered;
    gathered.clear = 1.0;
    @if(MIP)
    for (var c = 0u; c < CHANNELS; c++) {
        gathered.channels[c] = view.channels[c].low;
    }
    return gathered;
}

fn windowed(texel: f32, channel: u32) -> f32 {
    return saturate((texel - view.channels[channel].low) * view.channels[channel].gain);
}

// Texels up to this change nothing.
fn threshold(gathered: Gathered, channel: u32) -> f32 {
    @if(MIP)
    return gathered.channels[channel];
    @if(!MIP)
    return view.channels[channel].low;
}

// Whether nothing further can change the pixel.
@if(MIP)
fn is_complete(gathered: Gathered) -> bool {
    var complete = true;
    for (var c = 0u; c < CHANNELS; c++) {
        complete &= gathered.channels[c] >= view.channels[c].high;
    }
    return complete;
}

@if(!MIP)
fn is_complete(gathered: Gathered) -> bool {
    return gathered.clear < OPAQUE;
}

// Gathers one group of samples. Those past `last` repeat it, so that no read leaves the page.
fn gather_group(
    gathered: ptr<function, Gathered>,
    tracks: array<Track, CHANNELS>,
    wanted: array<bool, CHANNELS>,
    first: f32,
    last: f32,
    ray: Ray,
    level: u32,
) {
    var texels: array<array<f32, CHANNELS>, GROUP>;
    for (var c = 0u; c < CHANNELS; c++) {
        if CHANNELS == 1 || wanted[c] {
            let track = tracks[c];
            for (var i = 0u; i < GROUP; i++) {
                let texel = sample_atlas(along(track, min(first + f32(i), last)));
                texels[i][c] = texel * track.weight + track.constant;
            }
        } else {
            for (var i = 0u; i < GROUP; i++) {
                texels[i][c] = view.channels[c].low;
            }
        }
    }
    for (var i = 0u; i < GROUP; i++) {
        @if(MIP)
        for (var c = 0u; c < CHANNELS; c++) {
            gathered.channels[c] = max(gathered.channels[c], texels[i][c]);
        }
        // A ray ends on the very sample that makes it opaque, wherever runs and groups happen to begin.
        @if(!MIP)
        absorb(gathered, texels[i], first + f32(i) <= last && !is_complete(*gathered), tracks, first + f32(i), ray, level);
    }
}

fn absorb(
    gathered: ptr<function, Gathered>,
    texels: array<f32, CHANNELS>,
    counts: bool,
    tracks: array<Track, CHANNELS>,
    at: f32,
    ray: Ray,
    level: u32,
) {
    var values: array<f32, CHANNELS>;
    var extinction = 0.0;
    for (var c = 0u; c < CHANNELS; c++) {
        values[c] = windowed(texels[c], c);
        extinction += view.channels[c].density * values[c];
    }
    let through = select(1.0, exp(-extinction * view.levels[level].step), counts);
    let absorbed = gathered.clear * (1.0 - through);
    gathered.clear *= through;
    for (var c = 0u; c < CHANNELS; c++) {
        var share = absorbed;
        if CHANNELS > 1 {
            share *= view.channels[c].density * values[c] / max(extinction, 1e-30);
        }
        @if(!SHADED)
        gathered.channels[c] += share * values[c];
        @if(SHADED)
        if share > 0.0 {
            let light = light_at(along(tracks[c], at), tracks[c].weight, c, ray, level);
            gathered.channels[c] += share * sqrt(values[c]) * light.x;
            gathered.gloss += share * light.y;
        }
    }
}

fn pixel_color(gathered: Gathered) -> vec4f {
    var color = vec3f(gathered.gloss);
    var clear = gathered.clear;
    for (var c = 0u; c < CHANNELS; c++) {
        var amount = gathered.channels[c];
        @if(MIP) {
            amount = windowed(amount, c);
            clear = min(clear, 1.0 - amount);
        }
        color += view.channels[c].color * amount;
    }
    return vec4f(color + view.background.rgb * clear, 1.0);
}
