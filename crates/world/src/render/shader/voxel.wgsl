// Finds a voxel in the pool. `voxels/brick.rs` describes the layout.

import package::constants::{FIRST_RECORD, MASK_WORDS, OFFSET_SHIFT, WIDTH_SHIFT};
import package::world::frame::words;

// A voxel's place within its block, a byte for each axis. One product then gathers the same bits of all three.
fn pack(voxel: vec3u) -> u32 {
    return insertBits(insertBits(voxel.z, voxel.y, 8, 8), voxel.x, 16, 8);
}

fn brick_index(packed: u32) -> u32 {
    return ((packed & 0x383838) * 0x4008010) >> 23;
}

// The bits of a brick's cells up to the voxel's own, which becomes the top bit.
fn cells_so_far(entry: u32, packed: u32) -> u32 {
    return entry << (24 + (((~packed & 0x40404) * 0x20100800) >> 29));
}

// Of the 64 in its cell's mask.
fn mask_bit(packed: u32) -> u32 {
    return ((packed & 0x30303) * 0x40100400) >> 26;
}

// The value of a solid voxel, in the block at an address.
fn value_of(block: u32, voxel: vec3u) -> u32 {
    let packed = pack(voxel);
    let entry = words[block + brick_index(packed)];
    let offset = entry >> OFFSET_SHIFT;
    if offset < FIRST_RECORD {
        return offset & 255;
    }
    let record = block + offset;
    let palette = record + 2 * countOneBits(entry & 255);
    let width = (entry >> WIDTH_SHIFT) & 15;
    var index = 0u;
    if width != 0 {
        let bit = mask_bit(packed);
        let own = 2 * countOneBits(cells_so_far(entry, packed)) - 2 + bit / 32;
        var rank = countOneBits(words[record + own] & ((1u << (bit % 32)) - 1));
        // Unrolled, its loads do not wait for each other.
        for (var word = 0u; word < MASK_WORDS; word++) {
            if word < own {
                rank += countOneBits(words[record + word]);
            }
        }
        let indices = palette + select(1u, width & 4, width >= 4);
        index = (words[indices + rank * width / 32] >> (rank * width % 32)) & ((1u << width) - 1);
        if width == 8 {
            return index;
        }
    }
    return (words[palette + index / 4] >> (index % 4 * 8)) & 255;
}
