// From a pixel to its first ray, and from its samples to what is stored.

import package::paging::srgb::{light_of, value_of};
import package::world::frame::{ENDLESS, FROM_EYE, Ray, frame};
import package::world::light::{Path, scramble};

@if(HDR) @group(0) @binding(5) var color_target: texture_storage_2d<rgba16float, write>;
@if(!HDR) @group(0) @binding(5) var color_target: texture_storage_2d<rgba8unorm, write>;
@group(0) @binding(6) var depth_target: texture_storage_2d<r32float, write>;

// Light up to here is shown as it is, and the rest is squeezed into what is left.
const KNEE = 0.7;

// The first sample goes through the middle of the pixel, and the others cover it evenly.
fn start_path(pixel: vec2u, sample: u32) -> Path {
    let within = vec2f(vec2u(0x80000000u) + sample * vec2u(0xc13fa9a9u, 0x91e10da5u)) / 4294967296.0;
    let across = 2 * (vec2f(pixel) + within) / vec2f(frame.size) - 1;
    let origin = frame.origin + frame.origin_right * across.x - frame.origin_up * across.y;
    let direction = normalize(frame.direction + frame.direction_right * across.x - frame.direction_up * across.y);
    let ray = Ray(origin, ENDLESS, direction, FROM_EYE, frame.finest, frame.footprint);
    let seed = scramble(pixel.x + scramble(pixel.y + scramble(sample)));
    return Path(ray, vec3f(0), ENDLESS, vec3f(1), seed, vec3f(0), 0, vec3f(0));
}

// A finished path's light, and whether it covers the background.
fn sample_of(path: Path) -> vec4f {
    return vec4f(path.light, f32((path.distance < ENDLESS) | (frame.background.a < 0)));
}

// The premultiplied colour of a mean of samples.
fn color_of(mean: vec4f) -> vec4f {
    var light = mean.rgb / max(mean.a, 1e-9);
    @if(LIT) light *= frame.exposure;
    @if(LIT && !HDR) {
        let over = max(light - KNEE, vec3f(0));
        light += over * (1 - KNEE) / (over + 1 - KNEE) - over;
    }
    @if(HDR) let front = min(light, vec3f(65504));
    @if(HDR) let behind = light_of(frame.background.rgb);
    @if(!HDR) let front = value_of(light);
    @if(!HDR) let behind = frame.background.rgb;
    return vec4f(front, 1) * mean.a + vec4f(behind, 1) * max(frame.background.a, 0) * (1 - mean.a);
}
