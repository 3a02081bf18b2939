// Finds a voxel in the pool. `voxels/brick.rs` describes the layout.

import package::constants::{FIRST_RECORD, OFFSET_SHIFT, WIDTH_SHIFT};
import package::world::frame::{Grid, words};

// The entry of a block is even if the block is empty. Otherwise the rest is its address, or 0 if it is not resident.
fn block_place(grid: Grid, voxel: vec3u) -> u32 {
    let block = voxel >> vec3u(6);
    return grid.table + block.x + block.y * (grid.strides & 0xfff) + block.z * (grid.strides >> 12);
}

fn brick_index(voxel: vec3u) -> u32 {
    return ((voxel.x >> 3) & 7) | (voxel.y & 56) | ((voxel.z << 3) & 448);
}

// The bits of a brick's cells up to the voxel's own, which becomes the top bit.
fn cells_so_far(entry: u32, voxel: vec3u) -> u32 {
    return entry << (31 - (((voxel.x >> 2) & 1) | ((voxel.y >> 1) & 2) | (voxel.z & 4)));
}

// Which word of the record has the voxel's bit, if its cell is not empty.
fn mask_word(cells: u32, voxel: vec3u) -> u32 {
    return 2 * countOneBits(cells) - 2 + ((voxel.z >> 1) & 1);
}

fn mask_bit(voxel: vec3u) -> u32 {
    return (voxel.x & 3) | ((voxel.y & 3) << 2) | ((voxel.z & 1) << 4);
}

// The value of a solid voxel, in the block at an address.
fn value_of(block: u32, voxel: vec3u) -> u32 {
    let entry = words[block + brick_index(voxel)];
    let offset = entry >> OFFSET_SHIFT;
    if offset < FIRST_RECORD {
        return offset & 255;
    }
    let record = block + offset;
    let palette = record + 2 * countOneBits(entry & 255);
    let width = (entry >> WIDTH_SHIFT) & 15;
    var index = 0u;
    if width != 0 {
        let own = mask_word(cells_so_far(entry, voxel), voxel);
        var rank = countOneBits(words[record + own] & ((1u << mask_bit(voxel)) - 1));
        for (var word = 0u; word < own; word++) {
            rank += countOneBits(words[record + word]);
        }
        let indices = palette + select(1u, width & 4, width >= 4);
        index = (words[indices + rank * width / 32] >> (rank * width % 32)) & ((1u << width) - 1);
        if width == 8 {
            return index;
        }
    }
    return (words[palette + index / 4] >> (index % 4 * 8)) & 255;
}
