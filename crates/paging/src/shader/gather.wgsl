// Turns the marks of one frame into a report. Each entry is looked at once, so no request is repeated.

import package::constants::{FAN, GATHER_GROUP, NODE_BIT, SLOT_BIT};
import package::paging::table::{cache, slot_index, slot_place, table, votes};

@group(1) @binding(0) var<storage, read_write> report: array<atomic<u32>>;

fn set_bit(first_word: u32, bit: u32) {
    atomicOr(&report[first_word + bit / 32], 1u << (bit % 32));
}

@compute @workgroup_size(GATHER_GROUP)
fn gather(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= cache.entries || table[id.x].head.w != cache.frame {
        return;
    }
    let link = table[id.x].head.z;
    if link >= NODE_BIT {
        set_bit(cache.nodes_at, (link - NODE_BIT) >> (FAN.x + FAN.y + FAN.z));
    } else if link >= SLOT_BIT {
        set_bit(1, slot_index(slot_place(link)));
    } else {
        let count = atomicExchange(&votes[id.x], 0u);
        let request = atomicAdd(&report[0], 1u);
        if request < cache.request_room {
            atomicStore(&report[cache.requests_at + 2 * request], id.x);
            atomicStore(&report[cache.requests_at + 2 * request + 1], count);
        }
    }
}
