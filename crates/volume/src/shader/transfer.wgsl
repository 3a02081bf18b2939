// From a texel to a colour and an opacity.

import package::constants::{CHANNELS, TRANSFER_SIZE};
import package::paging::atlas::linear;
import package::volume::view::view;

// A row for each channel: its colour map, and its opacity curve.
@if(TRANSFER)
@group(1) @binding(2) var transfers: texture_2d<f32>;

fn windowed(texel: f32, channel: u32) -> f32 {
    return saturate((texel - view.channels[channel].low) * view.channels[channel].gain);
}

struct Look {
    // After gamma.
    value: f32,
    // At full brightness, unless it comes from a colour map.
    color: vec3f,
    mapped: bool,
    // From the opacity curve, if there is one.
    opacity: f32,
    curved: bool,
}

fn look_of(value: f32, c: u32) -> Look {
    var look = Look(value, view.channels[c].color, false, 1.0, false);
    @if(TRANSFER) {
        look.value = select(0.0, pow(max(value, 1e-30), view.channels[c].gamma), value > 0.0);
        let at = (vec2f(look.value * (TRANSFER_SIZE - 1), f32(c)) + 0.5) / vec2f(TRANSFER_SIZE, f32(CHANNELS));
        let entry = textureSampleLevel(transfers, linear, at, 0.0);
        look.mapped = view.channels[c].mapped > 0.0;
        look.curved = view.channels[c].curved > 0.0;
        look.color = select(look.color, entry.rgb, look.mapped);
        look.opacity = select(1.0, entry.a, look.curved);
    }
    return look;
}
