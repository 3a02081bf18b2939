// Finds what a ray hits: in the world, at the levels that its width calls for, and among the instances.

import package::world::frame::{ENDLESS, Hit, Ray, THROUGH_GLASS, TO_SUN, crossing, frame, nonzero};
import package::world::voxel::value_of;
import package::world::walk::{MISSING, NOTHING, Stop, Walk, entrance, walk};
@if(INSTANCES) import package::world::instances::trace_instances;

const MISS = Hit(vec3f(0), ENDLESS, 0, 0);

// Where a ray of an exact picture waits for a block.
struct Pause {
    stop: Stop,
    level: u32,
    near: f32,
}

var<private> pause: Pause;

fn walk_level(ray: Ray, level: u32, near: f32, far: f32, resume: Stop) -> Stop {
    let scale = 1 / f32(1u << level);
    let passes_glass = ray.kind >= THROUGH_GLASS;
    let scaled = Walk(ray.origin * scale, ray.direction * scale, near, far, resume, true, frame.palette, passes_glass);
    return walk(frame.grids[level], scaled);
}

fn face_at(ray: Ray, level: u32, voxel: vec3u) -> vec4f {
    let scale = 1 / f32(1u << level);
    return entrance(voxel, ray.origin * scale, ray.direction * scale);
}

fn hit_at(ray: Ray, level: u32, stop: Stop) -> Hit {
    if ray.kind >= TO_SUN {
        return Hit();
    }
    let face = face_at(ray, level, stop.voxel);
    return Hit(face.xyz, face.w, frame.palette + value_of(stop.block, stop.voxel), level);
}

// The coarsest level with no voxel wider than the ray.
fn level_at(ray: Ray, distance: f32) -> u32 {
    let width = clamp(ray.footprint + frame.spread * distance, 1, 65536);
    return clamp(firstLeadingBit(u32(width)), ray.finest, frame.coarsest);
}

fn level_end(ray: Ray, level: u32) -> f32 {
    return select((f32(2u << level) - ray.footprint) / max(frame.spread, 1e-20), ENDLESS, level >= frame.coarsest);
}

@if(!LEVELS)
fn trace_world(ray: Ray) -> Hit {
    let stop = walk_level(ray, frame.finest, 0, ray.far, Stop());
    if stop.block == NOTHING {
        return MISS;
    }
    return hit_at(ray, frame.finest, stop);
}

@if(LEVELS)
fn trace_world(ray: Ray) -> Hit {
    let per_unit = 1 / nonzero(ray.direction);
    let shown = frame.grids[ray.finest];
    let side = f32(1u << ray.finest);
    let span = crossing(side * vec3f(shown.low), side * vec3f(shown.high), ray.origin, per_unit);
    let far = min(ray.far, span.y);
    var near = max(span.x, 0);
    var wanted = level_at(ray, near);
    var stop = pause.stop;
    if stop.block != NOTHING {
        near = pause.near;
        wanted = pause.level;
        pause = Pause();
    }
    var level = wanted;
    var until = min(far, level_end(ray, wanted));
    var is_hit = false;
    while near < far && !is_hit {
        stop = walk_level(ray, level, near, until, stop);
        is_hit = stop.block > MISSING;
        @if(EXACT)
        if stop.block == MISSING {
            pause = Pause(stop, level, near);
            return MISS;
        }
        if stop.block == MISSING && level < frame.coarsest {
            // The next level stands in for the missing block, and for a hair more so that the ray gets past it.
            let corner = vec3f((stop.voxel >> vec3u(6)) << vec3u(6 + level));
            let exit = crossing(corner, corner + f32(64u << level), ray.origin, per_unit).y;
            near = max(near, face_at(ray, level, stop.voxel).w);
            until = min(until, max(exit, near) * 1.000001 + 0.01);
            level++;
        } else if !is_hit {
            near = max(near, until);
            wanted += u32(wanted < frame.coarsest && until >= level_end(ray, wanted));
            level = wanted;
            until = min(far, level_end(ray, wanted));
        }
        stop.block = select(NOTHING, stop.block, is_hit);
    }
    if !is_hit {
        return MISS;
    }
    return hit_at(ray, level, stop);
}

fn trace(ray: Ray) -> Hit {
    var hit = trace_world(ray);
    @if(INSTANCES)
    if pause.stop.block == NOTHING {
        let world = hit.distance;
        hit = trace_instances(ray, hit);
        hit.level = select(hit.level, level_at(ray, hit.distance), hit.distance < world);
    }
    return hit;
}
