// An interactive frame: every ray in one go, with stand-ins for what is missing.

import package::constants::WORKGROUP;
import package::volume::composite::pixel_color;
import package::volume::march::{at_the_eye, march};
import package::volume::view::{picture, pixel_of, ray_through, view};

@compute @workgroup_size(WORKGROUP.x * WORKGROUP.y)
fn frame(@builtin(workgroup_id) workgroup: vec3u, @builtin(local_invocation_index) thread: u32) {
    let pixel = pixel_of(workgroup.xy, thread);
    if all(pixel < view.size) {
        textureStore(picture, pixel, pixel_color(march(ray_through(pixel), at_the_eye(), 0, 0).gathered));
    }
}
