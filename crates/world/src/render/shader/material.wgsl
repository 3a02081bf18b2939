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
