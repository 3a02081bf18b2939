// A flat picture of an image: its colours, or its channels added up.

import package::constants::{LANES, LAYERS, MAX_CHANNELS, RAMP, WORKGROUP};
import package::paging::srgb::light_of;
import package::textures::display::{Frame, display};
import package::textures::fetch::directory;
import package::textures::sample::sample_level;

struct Image {
    frame: Frame,
    // The centre of the target's first pixel, and the way to the next, in texels.
    origin: vec2i,
    offset: vec2f,
    step: vec2f,
    channels: u32,
    gammas: array<vec4f, MAX_CHANNELS / 4>,
}

@group(1) @binding(0) var<uniform> image: Image;
// RAMP colours for each channel.
@group(1) @binding(2) var<storage, read> ramps: array<vec4f>;

fn color_of(channel: u32, windowed: f32) -> vec3f {
    let at = select(0.0, pow(clamp(windowed, 1e-30, 1.0), image.gammas[channel / 4][channel % 4]), windowed > 0.0) * (RAMP - 1);
    let low = min(u32(at), RAMP - 2);
    return mix(ramps[channel * RAMP + low], ramps[channel * RAMP + low + 1], at - f32(low)).rgb;
}

@compute @workgroup_size(WORKGROUP.x, WORKGROUP.y)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let pixel = image.frame.start + id.xy;
    if any(pixel >= image.frame.end) {
        return;
    }
    let offset = image.offset + vec2f(pixel) * image.step;
    let to_edge = min(vec2f(image.origin) + offset, vec2f(directory[0].size - image.origin) - offset);
    let covered = saturate(to_edge / abs(image.step) + 0.5);
    let lod = log2(max(abs(image.step.x), abs(image.step.y)));
    var light = vec4f(0.0);
    if covered.x * covered.y > 0.0 {
        @if(COLOR) {
            light = sample_level(0, image.origin, offset, lod);
        }
        @if(!COLOR) {
            var sum = vec3f(0.0);
            for (var layer = 0u; layer < LAYERS; layer++) {
                let windowed = sample_level(layer, image.origin, offset, lod);
                for (var lane = 0u; lane < LANES; lane++) {
                    if layer * LANES + lane < image.channels {
                        sum += color_of(layer * LANES + lane, windowed[lane]);
                    }
                }
            }
            light = vec4f(light_of(saturate(sum)), 1.0);
        }
    }
    display(image.frame, pixel, light * covered.x * covered.y);
}
