// What a ray has gathered so far.

import package::constants::{CHANNELS, LANES, SLOTS, VALUE_LAYERS};
import package::volume::ray::{FAR, Ray};
import package::volume::shade::Light;
import package::volume::view::view;

// A ray stops once less than this much light gets through.
const OPAQUE = 0.004;

struct Gathered {
    // Light so far, and the light from behind that still gets through.
    glow: vec3f,
    clear: f32,
    // The part of the light that a shadow takes away.
    sunlit: vec3f,
    // The colour of the label that the ray is in.
    label: u32,
    // The pixel's surface: its normal, how much it showed, and its distance.
    normal: vec3f,
    strongest: f32,
    distance: f32,
    // The last lighting that was worked out, and how stale it is.
    staleness: f32,
    light: Light,
    // Each channel's light, highest texel, sum, or side of the isosurface; and the length summed over.
    channels: array<f32, SLOTS>,
    lengths: array<f32, SLOTS>,
}

fn nothing_gathered() -> Gathered {
    var gathered: Gathered;
    gathered.clear = 1.0;
    gathered.distance = FAR;
    gathered.staleness = 1.0;
    @if(EXTREME)
    for (var c = 0u; c < CHANNELS; c++) {
        gathered.channels[c] = view.channels[c].threshold;
    }
    return gathered;
}

// A layer's lanes up to these change nothing.
fn threshold(gathered: Gathered, layer: u32) -> vec4f {
    if layer == VALUE_LAYERS {
        @if(LABEL_OVERLAY)
        return vec4f(select(0.0, FAR, gathered.label != 0));
        @if(!LABEL_OVERLAY)
        return vec4f(0.0);
    }
    var bars = vec4f(0.0);
    for (var c = 0u; c < CHANNELS; c++) {
        @if(EXTREME) let bar = gathered.channels[c];
        @if(!EXTREME) let bar = view.channels[c].threshold;
        bars[c % LANES] = select(bars[c % LANES], bar, c / LANES == layer);
    }
    return bars;
}

// Whether nothing further can change the pixel.
fn is_complete(gathered: Gathered) -> bool {
    @if(EXTREME && !LABELS) {
        var complete = true;
        for (var c = 0u; c < CHANNELS; c++) {
            complete &= gathered.channels[c] >= view.channels[c].high;
        }
        return complete;
    }
    @if(!EXTREME || LABELS)
    return gathered.clear < OPAQUE;
}

// The surface is the sample that takes the light below the ray's bar or, until one does, the one that shows most.
fn note_surface(gathered: ptr<function, Gathered>, ray: Ray, before: f32, absorbed: f32, distance: f32, normal: vec3f) {
    @if(SURFACE)
    if before > ray.bar && absorbed > 0.0 && (before - absorbed <= ray.bar || absorbed > gathered.strongest) {
        gathered.strongest = select(absorbed, FAR, before - absorbed <= ray.bar);
        gathered.distance = distance;
        gathered.normal = normal;
    }
}

// `color` is already multiplied by `absorbed`.
fn add_light(gathered: ptr<function, Gathered>, color: vec3f, absorbed: f32, light: Light) {
    @if(PRESENTATION) {
        gathered.glow += color * light.ambient;
        gathered.sunlit += color * light.key + absorbed * light.gloss;
    }
    @if(!PRESENTATION) {
        gathered.glow += color * (light.ambient + light.key) + absorbed * light.gloss;
    }
}

// A thin surface. Its colour's alpha is its opacity.
fn add_surface(gathered: ptr<function, Gathered>, ray: Ray, color: vec4f, light: Light, distance: f32) {
    let absorbed = gathered.clear * color.a;
    note_surface(gathered, ray, gathered.clear, absorbed, distance, light.normal);
    add_light(gathered, color.rgb * absorbed, absorbed, light);
    gathered.clear -= absorbed;
}

// A colour, as the label that the ray is in tints it.
fn tinted(gathered: Gathered, color: vec3f) -> vec3f {
    @if(LABEL_TINT && !LABEL_OVERLAY) {
        let label = unpack4x8unorm(gathered.label);
        return mix(color, label.rgb * max(color.r, max(color.g, color.b)), label.a);
    }
    @if(!LABEL_TINT || LABEL_OVERLAY)
    return color;
}
