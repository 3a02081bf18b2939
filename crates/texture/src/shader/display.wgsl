// From light to the pixels of a target.

import package::paging::srgb::{light_of, value_of};

struct Frame {
    background: vec4f,
    // The pixels of the target that are written.
    start: vec2u,
    end: vec2u,
    // Whether colours are left undivided by alpha.
    @size(16) premultiplied: u32,
}

@group(1) @binding(1) var picture: texture_storage_2d<rgba8unorm, write>;

// `light` is premultiplied.
fn display(frame: Frame, pixel: vec2u, light: vec4f) {
    let sum = light + vec4f(light_of(frame.background.rgb), 1.0) * frame.background.a * (1.0 - light.a);
    let color = value_of(saturate(sum.rgb / max(sum.a, 1e-6)));
    textureStore(picture, pixel, vec4f(color * select(1.0, sum.a, frame.premultiplied == 1), sum.a));
}
