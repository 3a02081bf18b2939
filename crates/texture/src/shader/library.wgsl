// What a host's shader can call.

import package::textures::sample::{sample_level, sample_texels, sample_uv, size_of};

fn sample_virtual(id: u32, uv: vec2f, ddx: vec2f, ddy: vec2f) -> vec4f {
    return sample_uv(id, uv, ddx, ddy);
}

fn sample_virtual_level(id: u32, uv: vec2f, lod: f32) -> vec4f {
    return sample_level(id, vec2i(0), uv * size_of(id), lod);
}

fn sample_virtual_texels(id: u32, origin: vec2i, offset: vec2f, ddx: vec2f, ddy: vec2f) -> vec4f {
    return sample_texels(id, origin, offset, ddx, ddy);
}
