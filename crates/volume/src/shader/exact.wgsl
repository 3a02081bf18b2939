// One round of an exact tile: each ray goes on from where it paused.

import package::constants::WORKGROUP;
import package::volume::composite::pixel_color;
import package::volume::march::{FINISHED, Progress, at_the_eye, march};
import package::volume::view::{picture, ray_through};

struct Tile {
    origin: vec2u,
    size: vec2u,
    resume: u32,
    quota: u32,
    lookahead: u32,
}

@group(2) @binding(0) var<uniform> tile: Tile;
@group(2) @binding(1) var<storage, read_write> rays: array<Progress>;
// The rays that finished in this round, and those that paused.
@group(2) @binding(2) var<storage, read_write> tally: array<atomic<u32>, 2>;

@compute @workgroup_size(WORKGROUP, WORKGROUP)
fn exact(@builtin(global_invocation_id) id: vec3u) {
    let index = id.y * tile.size.x + id.x;
    if any(id.xy >= tile.size) || (tile.resume == 1 && rays[index].level == FINISHED) {
        return;
    }
    var progress = at_the_eye();
    if tile.resume == 1 {
        progress = rays[index];
    }
    progress = march(ray_through(tile.origin + id.xy), progress, tile.quota, tile.lookahead);
    rays[index] = progress;
    if progress.level == FINISHED {
        textureStore(picture, id.xy, pixel_color(progress.gathered));
        atomicAdd(&tally[0], 1u);
    } else {
        atomicAdd(&tally[1], 1u);
    }
}
