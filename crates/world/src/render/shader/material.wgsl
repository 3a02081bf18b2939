// Materials, as `props.rs` packs them.

import package::world::frame::quads;

struct Material {
    // As a display shows it.
    color: vec3f,
    emission: f32,
    metal: f32,
    glass: f32,
    roughness: f32,
}

fn material_at(index: u32) -> Material {
    let packed = quads[index];
    let mix = unpack4x8unorm(packed.y);
    return Material(unpack4x8unorm(packed.x).rgb, bitcast<f32>(packed.z), mix.x, mix.y, mix.z);
}

fn is_glass(index: u32) -> bool {
    return (quads[index].y & 0xff00) != 0;
}

fn linear(color: vec3f) -> vec3f {
    return select(pow((color + 0.055) / 1.055, vec3f(2.4)), color / 12.92, color <= vec3f(0.04045));
}

fn display(light: vec3f) -> vec3f {
    return select(1.055 * pow(light, vec3f(1 / 2.4)) - 0.055, light * 12.92, light <= vec3f(0.0031308));
}
