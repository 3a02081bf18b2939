// Copies many short runs of words into the pool, each by one workgroup.

import package::constants::SCATTER_GROUP;

// Three words for each run: where it is in here, where it goes, and its length.
@group(0) @binding(0) var<storage, read> staging: array<u32>;
@group(0) @binding(1) var<storage, read_write> pool: array<u32>;

@compute @workgroup_size(SCATTER_GROUP)
fn scatter(@builtin(workgroup_id) run: vec3u, @builtin(local_invocation_index) lane: u32) {
    let source = staging[3 * run.x];
    let destination = staging[3 * run.x + 1];
    let len = staging[3 * run.x + 2];
    for (var word = lane; word < len; word += SCATTER_GROUP) {
        pool[destination + word] = staging[source + word];
    }
}
