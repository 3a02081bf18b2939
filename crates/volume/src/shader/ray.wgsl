// A ray, and where on it the samples lie.

import package::constants::VOLUMES;
import package::volume::view::{view, voxel_from_camera};

const FAR = 1e30;
// A ray toward a light moves to a coarser level when it has come this many of that level's steps.
const CONE = 48.0;

struct Ray {
    // In the camera's axes.
    origin: vec3f,
    in_camera: vec3f,
    // For each volume: in full-resolution voxels per unit of distance, and where it enters and leaves.
    directions: array<vec3f, VOLUMES>,
    spans: array<vec2f, VOLUMES>,
    // The normal of the clip plane through which it enters, and the distance to that.
    cut: vec4f,
    // The distance to a slice's plane, and from there to the faces of the slab.
    slab: vec2f,
    // The fraction of a step by which its samples are shifted, and the factor by which its levels reach further.
    phase: f32,
    sharpness: f32,
    // Its surface is where no more than this much light gets through.
    bar: f32,
    first_stretch: u32,
    // Whether it is one of the few that measure the area of missing pages.
    votes: bool,
}

// Nothing that uses it has to handle a division by zero.
fn off_axis(direction: vec3f) -> vec3f {
    return select(direction, vec3f(1e-15), abs(direction) < vec3f(1e-15));
}

fn new_ray(origin: vec3f, direction: vec3f, length: f32) -> Ray {
    var ray: Ray;
    ray.origin = origin;
    ray.in_camera = direction;
    ray.sharpness = 1.0;
    ray.bar = 0.5;
    ray.first_stretch = view.first_stretch;
    ray.cut.w = -FAR;
    var kept_until = FAR;
    @if(CLIPPED)
    for (var index = 0u; index < view.plane_count; index++) {
        let plane = view.planes[index];
        let rate = off_axis(vec3f(dot(plane.xyz, direction))).x;
        let crossing = -(dot(plane.xyz, origin) + plane.w) / rate;
        ray.cut = select(ray.cut, vec4f(plane.xyz, crossing), rate < 0.0 && crossing > ray.cut.w);
        kept_until = select(kept_until, min(kept_until, crossing), rate > 0.0);
    }
    for (var v = 0u; v < VOLUMES; v++) {
        ray.directions[v] = off_axis(voxel_from_camera(v) * direction);
        var start = vec3f(0.0);
        @if(ORTHOGRAPHIC || SECONDARY) {
            start = voxel_from_camera(v) * origin;
        }
        let low = (view.volumes[v].box_low - start) / ray.directions[v];
        let high = (view.volumes[v].box_high - start) / ray.directions[v];
        let near = min(low, high);
        let far = max(low, high);
        var span = vec2f(max(max(near.x, near.y), max(near.z, 0.0)), min(min(far.x, far.y), min(far.z, length)));
        @if(CLIPPED)
        if view.volumes[v].clipped == 1 {
            span = vec2f(max(span.x, ray.cut.w), min(span.y, kept_until));
        }
        ray.spans[v] = span;
    }
    @if(SLICE) {
        let rate = off_axis(vec3f(dot(view.slice.xyz, direction))).x;
        ray.slab = vec2f(-(dot(view.slice.xyz, origin) + view.slice.w) / rate, view.half_thickness / abs(rate));
    }
    return ray;
}

fn meets(ray: Ray, volume: u32) -> bool {
    let span = ray.spans[volume];
    @if(SLICE)
    return span.x < span.y && span.x <= ray.slab.x + ray.slab.y && ray.slab.x - ray.slab.y < span.y;
    @if(!SLICE)
    return span.x < span.y;
}

// Whether a clip plane is the face through which the ray enters a volume.
fn enters_by_cut(ray: Ray, volume: u32) -> bool {
    return ray.spans[volume].x == ray.cut.w;
}

// What decides the level at a distance along a ray from the camera.
fn depth_at(ray: Ray, distance: f32) -> f32 {
    @if(ORTHOGRAPHIC)
    return 1.0;
    @if(!ORTHOGRAPHIC)
    return distance * ray.in_camera.z;
}

// Sample k lies at a distance of `(k + phase) * step`.
struct Samples {
    step: f32,
    phase: f32,
    first: f32,
    beyond: f32,
}

fn samples_on(ray: Ray, stretch: u32) -> Samples {
    let step = view.stretches[stretch].step;
    let depths = vec2f(view.stretches[stretch].near, view.stretches[stretch].far) * ray.sharpness;
    @if(SECONDARY)
    let distances = vec2f(
        select(CONE * step, 0.0, stretch == ray.first_stretch),
        select(CONE * view.stretches[min(stretch + 1, view.top_stretch)].step, FAR, stretch == view.top_stretch),
    );
    @if(!SECONDARY && ORTHOGRAPHIC)
    let distances = select(vec2f(0.0), vec2f(FAR), depths > vec2f(1.0));
    @if(!SECONDARY && !ORTHOGRAPHIC)
    let distances = depths / ray.in_camera.z;

    var samples = Samples(step, ray.phase, ceil(distances.x / step - ray.phase), ceil(distances.y / step - ray.phase));
    // A whole slab is on one level, with a sample exactly on its plane.
    @if(SLICE) {
        let middle = round(ray.slab.x / step);
        let either_side = floor(ray.slab.y / step + 1e-3);
        let is_here = distances.x <= ray.slab.x && ray.slab.x < distances.y;
        samples = Samples(step, ray.slab.x / step - middle, middle - either_side, select(-FAR, middle + either_side + 1.0, is_here));
    }
    var whole = ray.spans[0];
    if VOLUMES > 1 {
        whole = vec2f(FAR, 0.0);
        for (var v = 0u; v < VOLUMES; v++) {
            whole = select(whole, vec2f(min(whole.x, ray.spans[v].x), max(whole.y, ray.spans[v].y)), meets(ray, v));
        }
    }
    let inside = samples_within(samples, whole);
    return Samples(step, samples.phase, max(samples.first, inside.x), min(samples.beyond, inside.y));
}

// The first sample in a span, and the first beyond it.
fn samples_within(samples: Samples, span: vec2f) -> vec2f {
    return ceil(span / samples.step - samples.phase);
}
