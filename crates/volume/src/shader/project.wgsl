// Projections: the extreme or the mean of each channel along a ray. A minimum is the maximum of mirrored texels.

import package::constants::{CHANNELS, LANES, SLOTS};
import package::volume::gathered::Gathered;
import package::volume::ray::{Ray, meets};
import package::volume::run::GROUP;
import package::volume::track::{Passage, distance_to};
import package::volume::transfer::{look_of, windowed};
import package::volume::view::volume_of;

// No finite value has a texel below this.
const LOWEST = -2e30;

fn add_to_mean(gathered: ptr<function, Gathered>, channel: u32, texel: f32, length: f32) {
    if texel > LOWEST {
        gathered.channels[channel] += texel * length;
        gathered.lengths[channel] += length;
    }
}

fn project_group(gathered: ptr<function, Gathered>, passage: Passage, texels: array<array<f32, SLOTS>, GROUP>, first: f32) {
    for (var i = 0u; i < GROUP; i++) {
        for (var c = 0u; c < CHANNELS; c++) {
            @if(EXTREME) {
                gathered.channels[c] = max(gathered.channels[c], texels[i][c]);
            }
            @if(MEAN)
            add_to_mean(gathered, c, texels[i][c], select(0.0, passage.samples.step, first + f32(i) < passage.count));
            @if(SURFACE)
            if windowed(texels[i][c], c) > gathered.strongest {
                gathered.strongest = windowed(texels[i][c], c);
                gathered.distance = distance_to(passage, min(first + f32(i), passage.count - 1.0));
            }
        }
    }
}

// The projection's colour, and how much of the background it lets through.
fn projected(gathered: Gathered, ray: Ray) -> vec4f {
    var color = vec3f(0.0);
    var clear = 1.0;
    for (var c = 0u; c < CHANNELS; c++) {
        @if(MEAN) var value = windowed(gathered.channels[c] / max(gathered.lengths[c], 1e-30), c);
        @if(MEAN || MINIMUM) let has_value = gathered.lengths[c] > 0.0;
        @if(!MEAN) var value = windowed(gathered.channels[c], c);
        @if(!MEAN && !MINIMUM) let has_value = meets(ray, volume_of(c / LANES));
        @if(MINIMUM) {
            value = 1.0 - value;
        }
        let look = look_of(value, c);
        let amount = select(0.0, look.opacity * select(look.value, 1.0, look.mapped), has_value);
        color += look.color * amount;
        // Dark parts of a slice or of a minimum are data too, and hide the background.
        @if(SLICE || MINIMUM || MEAN) let cover = select(0.0, look.opacity, has_value);
        @if(!SLICE && !MINIMUM && !MEAN) let cover = amount;
        clear = min(clear, 1.0 - cover);
    }
    return vec4f(color, clear);
}
