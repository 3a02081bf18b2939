// From a ray's light to a pixel.

// Premultiplied. Light that adds up brighter than it is opaque still needs the alpha to carry it.
fn over_background(color: vec3f, clear: f32, background: vec4f) -> vec4f {
    let sum = saturate(color + background.rgb * background.a * clear);
    return vec4f(sum, max(1.0 - clear * (1.0 - background.a), max(sum.r, max(sum.g, sum.b))));
}
