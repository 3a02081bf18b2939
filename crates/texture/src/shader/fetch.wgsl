// One bilinear sample of one level, or of the nearest coarser level that is there.

import package::constants::{BORDER, CACHE_GROUP, MAX_LEVELS, MIRROR, PAGE, REPEAT};
import package::paging::sheets::sample_sheet;
import package::paging::table::{Found, MISSING, RESIDENT, cache, mark, vote, walk};

struct Level {
    root: u32,
    height: u32,
    last_page: vec2i,
    // Its texels per full-resolution texel, with 31 bits after the point.
    per_texel: vec2u,
    shift: vec2f,
    lod: f32,
    // Whether it is worth loading as a stand-in.
    on_the_way: u32,
}

struct Texture {
    low: vec4f,
    gain: vec4f,
    size: vec2i,
    wrap: vec2u,
    // The last level that is sampled for its own sake, and the last that may stand in.
    last: u32,
    top: u32,
    srgb: u32,
    filtering: u32,
    @size(16) bias: f32,
    levels: array<Level, MAX_LEVELS>,
}

@group(CACHE_GROUP) @binding(3) var<storage, read> directory: array<Texture>;

// In full-resolution texels. A float alone would resolve only a sixteenth of one at 2²⁰.
struct Point {
    whole: vec2u,
    fraction: vec2f,
}

fn wrapped(id: u32, origin: vec2i, offset: vec2f) -> Point {
    let size = directory[id].size;
    var whole = origin + vec2i(floor(offset));
    var fraction = fract(offset);
    if any(vec2u(whole) >= vec2u(size)) {
        let wrap = directory[id].wrap;
        // The remainder of a negative number differs between drivers.
        let before = whole < vec2i(0);
        let away = vec2u(select(whole, -1 - whole, before));
        let rest = vec2i(away % vec2u(size));
        let is_odd = ((away / vec2u(size)) & vec2u(1)) == vec2u(1);
        let clamped = clamp(whole, vec2i(0), size - 1);
        let mirrors = wrap == vec2u(MIRROR);
        let repeats = wrap == vec2u(REPEAT);
        fraction = select(fraction, 1.0 - fraction, mirrors & (before != is_odd));
        fraction = select(select(vec2f(!before), fraction, whole == clamped), fraction, mirrors | repeats);
        whole = select(clamped, select(rest, size - 1 - rest, select(before, is_odd, mirrors)), mirrors | repeats);
    }
    return Point(vec2u(whole), fraction);
}

struct Place {
    found: Found,
    within: vec2f,
}

fn place_on(id: u32, index: u32, point: Point) -> Place {
    let level = directory[id].levels[index];
    // A product of 64 bits, from halves.
    let a = array(point.whole & vec2u(0xffff), point.whole >> vec2u(16));
    let b = array(level.per_texel & vec2u(0xffff), level.per_texel >> vec2u(16));
    let middle = a[0] * b[1] + a[1] * b[0] + ((a[0] * b[0]) >> vec2u(16));
    let whole = vec2i(2 * a[1] * b[1] + (middle >> vec2u(15)));
    let rest = vec2f(middle & vec2u(0x7fff)) / 32768.0 + point.fraction * vec2f(level.per_texel) / 2147483648.0 + level.shift;

    let page = min(vec2u(max(whole + vec2i(floor(rest)), vec2i(0))) / PAGE.xy, vec2u(level.last_page));
    let within = clamp(vec2f(whole - vec2i(page * PAGE.xy)) + rest, 0.5 - vec2f(BORDER.xy), vec2f(PAGE.xy + BORDER.xy) - 1.0);
    return Place(walk(level.root, level.height, vec3u(page, 0), vec4f(-3.4e38)), within);
}

// One sample in 64, a different one each frame, measures how much of the screen a missing page covers.
fn request(found: Found, point: Point) {
    mark(found);
    let bits = (point.whole.x * 0x9e3779b1u) ^ (point.whole.y * 0x85ebca77u) ^ bitcast<u32>(point.fraction.x + point.fraction.y);
    if ((bits + cache.frame) * 0x7feb352du) >> 26 == 0 {
        vote(found);
    }
}

fn fetch(id: u32, wanted: u32, point: Point, nearest: bool) -> vec4f {
    var level = wanted;
    var place = place_on(id, level, point);
    if place.found.kind == MISSING {
        request(place.found, point);
    }
    while place.found.kind == MISSING && level < directory[id].top {
        // Every other level is loaded on the way down: a sharper stand-in for a fifteenth more data.
        if ((level - wanted) & 1) == 0 && directory[id].levels[level].on_the_way == 1 {
            mark(place.found);
        }
        level++;
        place = place_on(id, level, point);
    }
    if place.found.kind == RESIDENT {
        mark(place.found);
        return sample_sheet(place.found.link, select(place.within, floor(place.within) + 0.5, nearest && level == 0), directory[id].srgb == 1);
    }
    return select(place.found.highest, directory[id].low, place.found.kind == MISSING);
}
