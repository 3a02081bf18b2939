// One round of an exact tile. Each pixel goes on until it finishes a sample or comes to a missing block.

import package::constants::{GROUP, TILE};
import package::world::frame::{ENDLESS, FINISHED, frame, marks};
import package::world::light::{Path, advance};
import package::world::pixel::{color_of, color_target, depth_target, sample_of, start_path};
import package::world::trace::{Pause, pause, trace};
import package::world::walk::NOTHING;

struct Progress {
    path: Path,
    pause: Pause,
    sum: vec4f,
    samples: u32,
}

@group(0) @binding(4) var<storage, read_write> progress: array<Progress>;

@compute @workgroup_size(GROUP, GROUP)
fn exact(@builtin(global_invocation_id) id: vec3u) {
    let pixel = frame.corner + id.xy;
    let index = id.y * TILE + id.x;
    var samples = progress[index].samples;
    if any(pixel >= frame.size) || samples == frame.samples {
        return;
    }
    pause = progress[index].pause;
    var path = start_path(pixel, samples);
    if pause.stop.block != NOTHING {
        path = progress[index].path;
    }
    var is_paused = false;
    while !is_paused && path.ray.kind != FINISHED {
        let hit = trace(path.ray);
        is_paused = pause.stop.block != NOTHING;
        if !is_paused {
            advance(&path, hit);
        }
    }

    progress[index].pause = pause;
    if is_paused {
        progress[index].path = path;
    } else {
        if samples == 0 {
            textureStore(depth_target, id.xy, vec4f(select(frame.miss_depth, path.distance, path.distance < ENDLESS)));
        }
        let sum = progress[index].sum + sample_of(path);
        samples++;
        progress[index].sum = sum;
        progress[index].samples = samples;
        let color = color_of(sum / f32(samples));
        textureStore(color_target, id.xy, vec4f(color.rgb / max(color.a, 1e-9), color.a));
    }
    if samples < frame.samples {
        atomicAdd(&marks[0], 1u);
    }
}
