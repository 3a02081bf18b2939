// An interactive frame: every ray in one go, with stand-ins for what is missing.

import package::constants::WORKGROUP;
import package::volume::composite::pixel_color;
import package::volume::march::{at_the_eye, march};
import package::volume::view::{picture, ray_through, view};

@compute @workgroup_size(WORKGROUP, WORKGROUP)
fn frame(@builtin(global_invocation_id) id: vec3u) {
    if all(id.xy < view.size) {
        textureStore(picture, id.xy, pixel_color(march(ray_through(id.xy), at_the_eye(), 0, 0).gathered));
    }
}
