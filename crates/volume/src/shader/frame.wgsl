// An interactive frame: every ray in one go, with stand-ins for what is missing.

import package::constants::WORKGROUP;
import package::volume::camera::{pass_size, pixel_of, ray_of};
import package::volume::march::{at_the_start, march};
import package::volume::output::store;

@compute @workgroup_size(WORKGROUP.x * WORKGROUP.y)
fn frame(@builtin(workgroup_id) workgroup: vec3u, @builtin(local_invocation_index) thread: u32) {
    let pixel = pixel_of(workgroup.xy, thread);
    if all(pixel < pass_size()) {
        let ray = ray_of(pixel);
        store(pixel, ray, march(ray, at_the_start(ray), 0, 0).gathered);
    }
}
