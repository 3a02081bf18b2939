// Copies many short runs of words into the pool, a piece by each workgroup.

import package::constants::PIECE_WORDS;

const LANES_A_RUN = 32u;
const RUNS_AT_ONCE = 4u;

// The first word of a piece says where its list of runs starts, which goes on to its end. A run is two words: where it
// goes, and then where it is in the piece with its length above sixteen bits.
@group(0) @binding(0) var<storage, read> staging: array<u32>;
@group(0) @binding(1) var<storage, read_write> pool: array<u32>;

@compute @workgroup_size(LANES_A_RUN, RUNS_AT_ONCE)
fn scatter(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_id) lane: vec3u) {
    let piece = group.x * PIECE_WORDS;
    for (var run = staging[piece] + 2 * lane.y; run < PIECE_WORDS; run += 2 * RUNS_AT_ONCE) {
        let destination = staging[piece + run];
        let source = staging[piece + run + 1];
        for (var word = lane.x; word < (source >> 16); word += LANES_A_RUN) {
            pool[destination + word] = staging[piece + (source & 0xffff) + word];
        }
    }
}
