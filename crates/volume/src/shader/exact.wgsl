// One round of an exact tile: each ray goes on from where it paused.

import package::constants::WORKGROUP;
import package::volume::composite::pixel_color;
import package::volume::march::{FINISHED, Progress, at_the_eye, march};
import package::volume::view::{picture, pixel_of, ray_through};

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

@compute @workgroup_size(WORKGROUP.x * WORKGROUP.y)
fn exact(@builtin(workgroup_id) workgroup: vec3u, @builtin(local_invocation_index) thread: u32) {
    let pixel = pixel_of(workgroup.xy, thread);
    let index = pixel.y * tile.size.x + pixel.x;
    if any(pixel >= tile.size) || (tile.resume == 1 && rays[index].level == FINISHED) {
        return;
    }
    var progress = at_the_eye();
    if tile.resume == 1 {
        progress = rays[index];
    }
    progress = march(ray_through(tile.origin + pixel), progress, tile.quota, tile.lookahead);
    rays[index] = progress;
    if progress.level == FINISHED {
        textureStore(picture, pixel, pixel_color(progress.gathered));
        atomicAdd(&tally[0], 1u);
    } else {
        atomicAdd(&tally[1], 1u);
    }
}
