// Sampling resident flat pages. Positions are in texels from a page's low corner, with texel i filling [i, i + 1).

import package::constants::{BORDER, CACHE_GROUP, PAGE, RULER_SIDE, TEXEL_UNIT};
import package::paging::table::{cache, slot_place};

@if(!WHOLE_NUMBERS) @group(CACHE_GROUP) @binding(4) var sheets: texture_2d_array<f32>;
@if(WHOLE_NUMBERS) @group(CACHE_GROUP) @binding(4) var sheets: texture_2d_array<u32>;
@group(CACHE_GROUP) @binding(5) var linear: sampler;
// The same texels, decoded from sRGB.
@if(!WHOLE_NUMBERS) @group(CACHE_GROUP) @binding(6) var srgb_sheets: texture_2d_array<f32>;
@group(CACHE_GROUP) @binding(7) var ruler: texture_2d<f32>;

// The level of detail that the driver gives these derivatives, in texels. `estimate` must be within 1 of it.
fn drivers_lod(ddx: vec2f, ddy: vec2f, estimate: f32) -> f32 {
    let whole = floor(estimate) - 1.0;
    let scale = ldexp(1.0 / RULER_SIDE, -i32(whole));
    return whole + textureSampleGrad(ruler, linear, vec2f(0.5), ddx * scale, ddy * scale).x;
}

fn slot_corner(link: u32) -> vec2u {
    return (slot_place(link) * (PAGE + 2 * BORDER) + BORDER).xy;
}

@if(FILTERED)
fn sample_sheet(link: u32, position: vec2f, srgb: bool) -> vec4f {
    let at = (vec2f(slot_corner(link)) + position) * cache.texel_size.xy;
    if srgb {
        return textureSampleLevel(srgb_sheets, linear, at, slot_place(link).z, 0.0);
    }
    return textureSampleLevel(sheets, linear, at, slot_place(link).z, 0.0);
}

// It gives the same bits in every slot, and a texel's own value at its centre.
@if(!FILTERED)
fn sample_sheet(link: u32, position: vec2f, srgb: bool) -> vec4f {
    let centred = round(position * 1024.0) / 1024.0 - 0.5;
    let far = fract(centred);
    let low = vec2i(slot_corner(link)) + vec2i(floor(centred));
    let sheet = slot_place(link).z;
    // Not `mix`: a texel that has no weight may stand for a value that is not a number.
    let upper = texel(low, sheet, srgb) * (1.0 - far.x) + texel(low + vec2i(1, 0), sheet, srgb) * far.x;
    let lower = texel(low + vec2i(0, 1), sheet, srgb) * (1.0 - far.x) + texel(low + 1, sheet, srgb) * far.x;
    return upper * (1.0 - far.y) + lower * far.y;
}

fn texel(at: vec2i, sheet: u32, srgb: bool) -> vec4f {
    @if(WHOLE_NUMBERS)
    return vec4f(textureLoad(sheets, at, sheet, 0)) / TEXEL_UNIT;
    @if(!WHOLE_NUMBERS) {
        if srgb {
            return textureLoad(srgb_sheets, at, sheet, 0);
        }
        return textureLoad(sheets, at, sheet, 0);
    }
}
