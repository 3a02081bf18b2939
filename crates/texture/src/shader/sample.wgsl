// Filtering. Each tap finds its own page, so no footprint is too long for a border, and no page's edge shows.

import package::constants::{ANISOTROPIC, BILINEAR, NEAREST};
@if(DRIVERS_LOD) import package::paging::sheets::drivers_lod;
import package::textures::fetch::{directory, fetch, wrapped};

const MOST_TAPS = 16.0;
// A level with less weight than this is left out, and so not loaded.
const NEGLIGIBLE = 1.0 / 1024.0;

struct Blend {
    level: u32,
    // The weight of the next level.
    coarser: f32,
}

// Levels that a file stores may be three times apart, or a little more than two.
fn blend_at(id: u32, unbiased: f32) -> Blend {
    let lod = unbiased + directory[id].bias;
    let last = directory[id].last;
    var level = u32(clamp(lod, 0.0, f32(last)));
    while level > 0 && directory[id].levels[level].lod > lod + NEGLIGIBLE {
        level--;
    }
    while level < last && directory[id].levels[level + 1].lod <= lod + NEGLIGIBLE {
        level++;
    }
    let own = directory[id].levels[level].lod;
    let coarser = select(0.0, saturate((lod - own) / (directory[id].levels[level + 1].lod - own)), level < last);
    if directory[id].filtering == BILINEAR {
        return Blend(level + u32(coarser >= 0.5), 0.0);
    }
    return Blend(level, select(0.0, coarser, coarser > NEGLIGIBLE));
}

// `taps` of them lie `stride` apart. The outermost count in part, so that the result never jumps.
fn filtered(id: u32, origin: vec2i, offset: vec2f, lod: f32, stride: vec2f, taps: f32) -> vec4f {
    let blend = blend_at(id, lod);
    let reach = ceil(taps / 2.0 - 0.5 - NEGLIGIBLE);
    let nearest = directory[id].filtering == NEAREST && lod <= 0.0;
    var sum = vec4f(0.0);
    var weights = 0.0;
    for (var tap = -reach; tap <= reach; tap += 1.0) {
        let point = wrapped(id, origin, offset + stride * tap);
        var texel = fetch(id, blend.level, point, nearest);
        if blend.coarser > 0.0 {
            texel = mix(texel, fetch(id, blend.level + 1, point, false), blend.coarser);
        }
        let weight = saturate(taps / 2.0 + 0.5 - abs(tap));
        sum += texel * weight;
        weights += weight;
    }
    return (sum / weights - directory[id].low) * directory[id].gain;
}

fn sample_level(id: u32, origin: vec2i, offset: vec2f, lod: f32) -> vec4f {
    return filtered(id, origin, offset, lod, vec2f(0.0), 1.0);
}

fn sample_texels(id: u32, origin: vec2i, offset: vec2f, ddx: vec2f, ddy: vec2f) -> vec4f {
    var width = sqrt(max(dot(ddx, ddx), dot(ddy, ddy)));
    var stride = vec2f(0.0);
    var taps = 1.0;
    if directory[id].filtering == ANISOTROPIC {
        // The axes of the ellipse that the pixel covers.
        let squares = ddx * ddx + ddy * ddy;
        let skew = ddx.x * ddx.y + ddy.x * ddy.y;
        let spread = length(vec2f((squares.x - squares.y) / 2.0, skew));
        let major = sqrt((squares.x + squares.y) / 2.0 + spread);
        let minor = abs(ddx.x * ddy.y - ddx.y * ddy.x) / max(major, 1e-20);
        width = max(max(minor, major / MOST_TAPS), min(major, 1.0));
        let half = abs(squares.x - squares.y) / 2.0 + spread;
        let along = select(vec2f(skew, half), vec2f(half, skew), squares.x >= squares.y);
        // Derivatives that are not numbers fail the test.
        if major > width * 1.001 && major < 1e18 {
            taps = min(major / width, MOST_TAPS);
            stride = normalize(along) * width;
        }
    }
    var lod = log2(max(width, 1e-6));
    @if(DRIVERS_LOD)
    if directory[id].filtering != ANISOTROPIC && abs(lod) < 64.0 {
        lod = drivers_lod(ddx, ddy, lod);
    }
    return filtered(id, origin, offset, lod, stride, taps);
}

fn size_of(id: u32) -> vec2f {
    return vec2f(directory[id].size);
}

fn sample_uv(id: u32, uv: vec2f, ddx: vec2f, ddy: vec2f) -> vec4f {
    return sample_texels(id, vec2i(0), uv * size_of(id), ddx * size_of(id), ddy * size_of(id));
}
