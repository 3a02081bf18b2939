// Makes the picture from what the rays left: applies shadows, enlarges, and averages with earlier samples.

import package::constants::WORKGROUP;
import package::volume::blend::over_background;

struct Resolve {
    background: vec4f,
    traced: vec2u,
    size: vec2u,
    // The new sample's part in the mean, and the mean's part in what is shown.
    weight: f32,
    follow: f32,
    // The physical length of a unit of distance.
    unit: f32,
    // Whether colours are divided by alpha, and whether mostly clear pixels have a depth too.
    straight: u32,
    faint: u32,
    infinity: u32,
}

@group(0) @binding(0) var<uniform> settings: Resolve;
@group(0) @binding(1) var glows: texture_2d<f32>;
// The mean and what is shown, in 16 bits a part.
@group(0) @binding(2) var history: texture_2d<u32>;
@group(0) @binding(3) var next_history: texture_storage_2d<rgba32uint, write>;
@group(0) @binding(4) var picture: texture_storage_2d<rgba8unorm, write>;
@if(PRESENTATION) @group(0) @binding(5) var sunlight: texture_2d<f32>;
@if(PRESENTATION) @group(0) @binding(6) var occlusion: texture_2d<f32>;
@if(DEPTH) @group(0) @binding(7) var surfaces: texture_2d<f32>;
@if(DEPTH) @group(0) @binding(8) var depths: texture_storage_2d<r32float, write>;

// Light that has bounced keeps the deepest hollow from being black.
const BOUNCE = 0.12;

fn traced_color(near: vec2f) -> vec4f {
    let pixel = min(vec2u(max(near, vec2f(0.0))), settings.traced - 1);
    let glow = textureLoad(glows, pixel, 0);
    var color = glow.rgb;
    @if(PRESENTATION) {
        color *= mix(textureLoad(occlusion, pixel + vec2u(0, settings.traced.y), 0).a, 1.0, BOUNCE);
        color += textureLoad(sunlight, pixel, 0).rgb * textureLoad(occlusion, pixel, 0).a;
    }
    return over_background(color, glow.a, settings.background);
}

fn unpacked(bits: vec2u) -> vec4f {
    return vec4f(unpack2x16unorm(bits.x), unpack2x16unorm(bits.y));
}

fn packed(color: vec4f) -> vec2u {
    return vec2u(pack2x16unorm(color.rg), pack2x16unorm(color.ba));
}

@compute @workgroup_size(WORKGROUP.x, WORKGROUP.y)
fn resolve(@builtin(global_invocation_id) id: vec3u) {
    if any(id.xy >= settings.size) {
        return;
    }
    let centre = (vec2f(id.xy) + 0.5) * vec2f(settings.traced) / vec2f(settings.size);
    var color = traced_color(centre);
    if any(settings.traced != settings.size) {
        let low = floor(centre - 0.5);
        let far = centre - 0.5 - low;
        let upper = mix(traced_color(low), traced_color(low + vec2f(1.0, 0.0)), far.x);
        color = mix(upper, mix(traced_color(low + vec2f(0.0, 1.0)), traced_color(low + 1.0), far.x), far.y);
    }
    let earlier = textureLoad(history, id.xy, 0);
    let mean = mix(unpacked(earlier.xy), color, settings.weight);
    let shown = mix(unpacked(earlier.zw), mean, settings.follow);
    textureStore(next_history, id.xy, vec4u(packed(mean), packed(shown)));
    textureStore(picture, id.xy, select(shown, vec4f(shown.rgb / max(shown.a, 1e-6), shown.a), settings.straight == 1));
    @if(DEPTH) {
        let stored = textureLoad(surfaces, vec2u(centre), 0).w;
        let distance = select(stored, abs(stored), settings.faint == 1);
        let is_hit = distance >= 0.0 && distance < 1e29;
        textureStore(depths, id.xy, vec4f(select(bitcast<f32>(settings.infinity), distance * settings.unit, is_hit)));
    }
}
