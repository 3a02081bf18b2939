// Finds the nearest instance along a ray, in the trees that `tree.rs` builds.

import package::world::frame::{Grid, Hit, Ray, THROUGH_GLASS, TO_SUN, crossing, frame, nonzero, quads};
import package::world::voxel::value_of;
import package::world::walk::{NOTHING, Stop, Walk, entrance, walk};

// `leaf` is three rows of model-from-world, and then where the model and the palette are.
fn trace_part(leaf: u32, ray: Ray, nearest: Hit) -> Hit {
    let rows = mat3x4f(bitcast<vec4f>(quads[leaf]), bitcast<vec4f>(quads[leaf + 1]), bitcast<vec4f>(quads[leaf + 2]));
    let model = quads[leaf + 3].x;
    let palette = quads[leaf + 3].y;
    let low = quads[model];
    let high = quads[model + 1];
    let grid = Grid(vec3i(low.xyz), low.w, vec3i(high.xyz), high.w);
    // The direction keeps its scale, so that distances stay the world's.
    let origin = vec4f(ray.origin, 1) * rows;
    let direction = vec4f(ray.direction, 0) * rows;
    let far = min(ray.far, nearest.distance);
    let stop = walk(grid, Walk(origin, direction, 0, far, Stop(), false, palette, ray.kind >= THROUGH_GLASS));
    if stop.block == NOTHING {
        return nearest;
    }
    let face = entrance(stop.voxel, origin, direction);
    let value = value_of(stop.block, stop.voxel);
    return Hit(normalize((rows * face.xyz).xyz), face.w, palette + value, nearest.level);
}

fn trace_instances(ray: Ray, world: Hit) -> Hit {
    var nearest = world;
    let per_unit = 1 / nonzero(ray.direction);
    for (var tree = 0u; tree < 2; tree++) {
        var node = frame.trees[2 * tree];
        let end = frame.trees[2 * tree + 1];
        while node < end && !(ray.kind >= TO_SUN && nearest.distance < ray.far) {
            // Looking for the next leaf in a loop of its own lets neighbouring rays walk their models together.
            var leaf = 0u;
            while node < end && leaf == 0 {
                let low = quads[node];
                let high = quads[node + 1];
                let span = crossing(bitcast<vec3f>(low.xyz), bitcast<vec3f>(high.xyz), ray.origin, per_unit);
                let is_crossed = max(span.x, 0) <= min(span.y, min(ray.far, nearest.distance));
                node = select(low.w, node + 2, is_crossed);
                leaf = select(0u, high.w, is_crossed);
            }
            if leaf != 0 {
                nearest = trace_part(leaf, ray, nearest);
            }
        }
    }
    return nearest;
}
