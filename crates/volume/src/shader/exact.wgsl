// One round of an exact tile: each ray goes on from where it paused.

import package::constants::WORKGROUP;
import package::volume::camera::{pass_size, pixel_of, ray_of};
import package::volume::march::{FINISHED, Progress, at_the_start, march, tally};
import package::volume::output::store;

struct Round {
    resume: u32,
    quota: u32,
    lookahead: u32,
}

@group(2) @binding(0) var<uniform> this_round: Round;
@group(2) @binding(1) var<storage, read_write> rays: array<Progress>;

@compute @workgroup_size(WORKGROUP.x * WORKGROUP.y)
fn exact(@builtin(workgroup_id) workgroup: vec3u, @builtin(local_invocation_index) thread: u32) {
    let pixel = pixel_of(workgroup.xy, thread);
    let index = pixel.y * pass_size().x + pixel.x;
    if any(pixel >= pass_size()) || (this_round.resume == 1 && rays[index].stretch == FINISHED) {
        return;
    }
    let ray = ray_of(pixel);
    var progress = at_the_start(ray);
    if this_round.resume == 1 {
        progress = rays[index];
    }
    progress = march(ray, progress, this_round.quota, this_round.lookahead);
    if progress.stretch == FINISHED {
        rays[index].stretch = FINISHED;
        store(pixel, ray, progress.gathered);
        atomicAdd(&tally[0], 1u);
    } else {
        rays[index] = progress;
        atomicAdd(&tally[1], 1u);
    }
}
