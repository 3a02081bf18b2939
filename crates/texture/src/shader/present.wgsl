// Lays rasterised light over the background.

import package::constants::WORKGROUP;
import package::textures::display::{Frame, display};

@group(1) @binding(0) var<uniform> frame: Frame;
@group(1) @binding(2) var lights: texture_2d<f32>;

@compute @workgroup_size(WORKGROUP.x, WORKGROUP.y)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let pixel = frame.start + id.xy;
    if all(pixel < frame.end) {
        display(frame, pixel, textureLoad(lights, pixel, 0));
    }
}
