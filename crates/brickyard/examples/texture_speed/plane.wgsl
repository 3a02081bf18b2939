// A plane, sampled from an ordinary texture or from a virtual one.

struct Plane {
    uv_from_pixel: mat3x3f,
    // 0 leaves the footprint to the sampler. Otherwise it is worked out here by Vulkan's reference formulas, with up
    // to this many taps: each driver approximates them in its own way, and Mesa 22's software driver aliases.
    most_taps: f32,
}

@group(0) @binding(0) var<uniform> plane: Plane;
@group(0) @binding(1) var picture: texture_storage_2d<rgba8unorm, write>;
@group(0) @binding(2) var ordinary_texture: texture_2d<f32>;
@group(0) @binding(3) var ordinary_sampler: sampler;
@group(0) @binding(4) var isotropic_sampler: sampler;

// The place, and its steps to the right and down.
fn footprint(pixel: vec2u) -> mat3x2f {
    let at = plane.uv_from_pixel * vec3f(vec2f(pixel) + 0.5, 1.0);
    let uv = at.xy / at.z;
    let across = plane.uv_from_pixel[0];
    let down = plane.uv_from_pixel[1];
    return mat3x2f(uv, (across.xy - uv * across.z) / at.z, (down.xy - uv * down.z) / at.z);
}

fn store(pixel: vec2u, light: vec4f) {
    let value = select(1.055 * pow(light.rgb, vec3f(1.0 / 2.4)) - 0.055, light.rgb * 12.92, light.rgb <= vec3f(0.0031308));
    textureStore(picture, pixel, vec4f(value, light.a));
}

@compute @workgroup_size(16, 8)
fn ordinary(@builtin(global_invocation_id) id: vec3u) {
    let at = footprint(id.xy);
    if plane.most_taps > 0.0 {
        let size = vec2f(textureDimensions(ordinary_texture));
        let lengths = vec2f(length(at[1] * size), length(at[2] * size));
        let longest = max(lengths.x, lengths.y);
        let ratio = min(longest / min(lengths.x, lengths.y), plane.most_taps);
        let taps = ceil(ratio);
        var sum = vec4f(0.0);
        for (var tap = 1.0; tap <= taps; tap += 1.0) {
            let uv = at[0] + select(at[2], at[1], lengths.x > lengths.y) * (tap / (taps + 1.0) - 0.5);
            sum += textureSampleLevel(ordinary_texture, isotropic_sampler, uv, log2(longest / ratio));
        }
        store(id.xy, sum / taps);
    } else {
        store(id.xy, textureSampleGrad(ordinary_texture, ordinary_sampler, at[0], at[1], at[2]));
    }
}

@compute @workgroup_size(16, 8)
fn paged(@builtin(global_invocation_id) id: vec3u) {
    let at = footprint(id.xy);
    store(id.xy, sample_virtual(0, at[0], at[1], at[2]));
}
