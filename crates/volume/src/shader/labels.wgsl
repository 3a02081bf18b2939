// Labels. A texel is an index into its page's palette of colours, and is never filtered.

import package::constants::VALUE_LAYERS;
import package::paging::palette::{palette_color, palette_index, palette_of};
import package::paging::table::RESIDENT;
import package::volume::gathered::{Gathered, add_surface};
import package::volume::ray::depth_at;
import package::volume::run::{GROUP, Run, groups_to_sample, level_from_camera, within_page};
import package::volume::shade::{light_on, no_light};
import package::volume::track::{Passage, distance_to};
import package::volume::view::{view, volume_of};

// An outline is this fraction of the picture's height wide, and at least a pixel.
const LINE = 1.0 / 640.0;

fn nearest_index(run: Run, position: vec3f) -> u32 {
    return palette_index(run.found.link, vec3i(floor(position)));
}

// A lit surface follows the label with the most weight among the eight voxels around, which rounds off their corners.
fn index_at(run: Run, sample: f32) -> u32 {
    let position = within_page(run, sample);
    @if(!SHADED || LABEL_TINT)
    return nearest_index(run, position);
    @if(SHADED && !LABEL_TINT) {
        let low = floor(position - 0.5);
        let far = position - 0.5 - low;
        var indices: array<vec4u, 2>;
        for (var corner = 0; corner < 8; corner++) {
            indices[corner / 4][corner % 4] = palette_index(run.found.link, vec3i(low) + ((vec3i(corner) >> vec3u(0, 1, 2)) & vec3i(1)));
        }
        let in_plane = vec4f(1.0 - far.x, far.x, 1.0 - far.x, far.x) * vec4f(vec2f(1.0 - far.y), vec2f(far.y));
        var best = 0u;
        var most = -1.0;
        for (var corner = 0; corner < 8; corner++) {
            let index = indices[corner / 4][corner % 4];
            let weight = dot(in_plane, mix(vec4f(indices[0] == vec4u(index)), vec4f(indices[1] == vec4u(index)), far.z));
            best = select(best, index, weight > most);
            most = max(most, weight);
        }
        return best;
    }
}

struct Change {
    // The first sample whose label has another colour, or the passage's count.
    sample: f32,
    index: u32,
    color: u32,
}

fn next_change(label: u32, run: Run, count: f32) -> Change {
    var palette = 0u;
    if run.found.kind == RESIDENT {
        palette = palette_of(run.found.link);
    }
    if palette == 0 {
        // Nothing here is shown. A ray that was in a label leaves it at once.
        return Change(select(count, 0.0, label != 0 && run.found.kind == RESIDENT), 0, 0);
    }
    var left = 0xffffffffu;
    if label == 0 {
        left = groups_to_sample(run, count, vec4f(0.0));
    }
    var change = Change(f32(min(firstTrailingBit(left), 32) * GROUP), 0, label);
    while change.sample < count && change.color == label {
        change.index = index_at(run, change.sample);
        change.color = palette_color(palette, change.index);
        let next = u32(change.sample) + 1;
        left &= ~(u32(next % GROUP == 0) << (u32(change.sample) / GROUP));
        change.sample = select(change.sample, f32(max(next, min(firstTrailingBit(left), 32) * GROUP)), change.color == label);
    }
    change.sample = min(change.sample, count);
    return change;
}

// The gradient of a label's inside, smoothed by a cubic B-spline.
fn inward(run: Run, position: vec3f, index: u32) -> vec3f {
    let low = floor(position - 0.5) - 1.0;
    var sum = vec3f(0.0);
    for (var tap = 0; tap < 64; tap++) {
        let voxel = vec3i(low) + ((vec3i(tap) >> vec3u(0, 2, 4)) & vec3i(3));
        let offset = vec3f(voxel) + 0.5 - position;
        let outer = max(2.0 - abs(offset), vec3f(0.0));
        let inner = max(1.0 - abs(offset), vec3f(0.0));
        let weight = outer * outer * outer - 4.0 * inner * inner * inner;
        let slope = sign(offset) * (outer * outer - 4.0 * inner * inner);
        sum += f32(palette_index(run.found.link, voxel) == index) * slope * weight.yzx * weight.zxy;
    }
    return sum / 72.0;
}

// Whether another label lies within a line's width, in the plane of a slice.
fn is_at_edge(passage: Passage, run: Run, change: Change) -> bool {
    let toward = passage.ray.in_camera;
    let width = max(view.pixel.y, LINE * view.height) * depth_at(passage.ray, passage.ray.slab.x);
    let position = within_page(run, change.sample);
    var differs = false;
    for (var side = 0; side < 4; side++) {
        let across = select(vec3f(width, 0.0, 0.0), vec3f(0.0, width, 0.0), side >= 2) * f32(2 * (side & 1) - 1);
        let in_plane = across - toward * dot(view.slice.xyz, across) / dot(view.slice.xyz, toward);
        let offset = clamp(level_from_camera(run, VALUE_LAYERS) * in_plane, vec3f(-2.0), vec3f(2.0));
        differs |= nearest_index(run, position + offset) != change.index;
    }
    return differs;
}

// Takes the ray into another label, or out of all.
fn enter_label(gathered: ptr<function, Gathered>, passage: Passage, change: Change) {
    let track = passage.tracks[VALUE_LAYERS];
    gathered.label = change.color;
    var color = unpack4x8unorm(change.color);
    @if(LABEL_OVERLAY) {
        @if(LABEL_OUTLINE) {
            color.a *= f32(is_at_edge(passage, track.run, change));
        }
        add_surface(gathered, passage.ray, color, no_light(passage), distance_to(passage, change.sample));
    }
    @if(!LABEL_OVERLAY && !LABEL_TINT)
    if color.a > 0.0 {
        let entry = passage.ray.spans[volume_of(VALUE_LAYERS)].x / passage.samples.step - passage.samples.phase - passage.first;
        var at = vec2f(max(change.sample - 1.0, entry), change.sample);
        for (var halving = 0; halving < 5; halving++) {
            let middle = (at.x + at.y) / 2.0;
            at = select(vec2f(middle, at.y), vec2f(at.x, middle), index_at(track.run, middle) == change.index);
        }
        let sample = select((at.x + at.y) / 2.0, entry, at.x == entry);
        var light = no_light(passage);
        @if(SHADED || LABEL_OUTLINE) {
            let gradient = inward(track.run, within_page(track.run, sample), change.index);
            let lit = light_on(passage, track, VALUE_LAYERS, sample, gradient, smoothstep(0.0, 0.02, length(gradient)));
            @if(LABEL_OUTLINE) {
                color.a *= 1.0 - smoothstep(0.25, 0.5, abs(dot(lit.normal, passage.ray.in_camera)));
            }
            @if(!LABEL_OUTLINE) {
                light = lit;
            }
        }
        add_surface(gathered, passage.ray, color, light, distance_to(passage, sample));
    }
}
