// A frame that never waits: one sample for each pixel, with stand-ins for what is missing.

import package::constants::GROUP;
import package::world::frame::{ENDLESS, FINISHED, Ray, TO_SUN, frame};
import package::world::light::advance;
import package::world::pixel::{color_of, color_target, depth_target, sample_of, start_path};
import package::world::trace::trace;

@group(0) @binding(4) var<storage, read_write> means: array<vec4f>;
@group(0) @binding(7) var host_depth: texture_2d<f32>;

// Clip z and w at a ray's origin, and then their growth along it. Without matrices, depth is distance.
fn clip_along(ray: Ray) -> vec4f {
    let rows = mat2x4f(frame.clip_z, frame.clip_w);
    let clip = vec4f(vec4f(ray.origin - frame.origin, 1) * rows, vec4f(ray.direction, 0) * rows);
    return select(clip, vec4f(0, 1, 1, 0), all(frame.clip_z == vec4f(0)));
}

@compute @workgroup_size(GROUP, GROUP)
fn interactive(@builtin(global_invocation_id) id: vec3u) {
    if any(id.xy >= frame.size) {
        return;
    }
    var path = start_path(id.xy, frame.sample);
    let clip = clip_along(path.ray);
    var depth = frame.miss_depth;
    @if(HOST_DEPTH) {
        depth = textureLoad(host_depth, id.xy, 0).x;
        if depth != frame.miss_depth && depth < ENDLESS {
            path.ray.far = (depth * clip.y - clip.x) / (clip.z - depth * clip.w);
        }
    }
    let is_hosts = path.ray.far != ENDLESS;

    advance(&path, trace(path.ray));
    @if(FULL)
    while path.ray.kind != FINISHED {
        advance(&path, trace(path.ray));
    }
    @if(LIT && !FULL)
    if path.ray.kind != FINISHED {
        // Said again here, the compiler sees what is the same for every pixel, and spends no registers on it.
        path.ray = Ray(path.ray.origin, ENDLESS, frame.sun, TO_SUN, path.ray.finest, 0);
        advance(&path, trace(path.ray));
    }

    if path.distance < ENDLESS {
        let at = clip.xy + path.distance * clip.zw;
        depth = at.x / max(at.y, 1e-20);
    }
    @if(DEPTH) textureStore(depth_target, id.xy, vec4f(depth));
    var mean = sample_of(path);
    @if(ACCUMULATES) {
        let index = id.y * frame.size.x + id.x;
        if frame.sample > 0 {
            mean = mix(means[index], mean, 1 / f32(min(frame.sample + 1, frame.samples)));
        }
        means[index] = mean;
    }
    if !is_hosts || path.distance < ENDLESS {
        textureStore(color_target, id.xy, color_of(mean));
    }
}
