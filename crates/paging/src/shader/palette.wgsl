// Pages whose texels are indices into a palette of their own.

import package::constants::{BORDER, PAGE, TEXEL_UNIT};
import package::paging::atlas::texel;
import package::paging::table::{slot_index, slot_place};

// For each slot, where its palette starts. Then the palettes, as packed colours.
@group(0) @binding(6) var<storage, read> palettes: array<u32>;

// It is 0 if none of a resident page's colours shows.
fn palette_of(link: u32) -> u32 {
    return palettes[slot_index(slot_place(link))];
}

fn palette_color(palette: u32, index: u32) -> u32 {
    return palettes[palette + index];
}

// `voxel` is counted from the page's low corner, and clamped to its border.
fn palette_index(link: u32, voxel: vec3i) -> u32 {
    let padded = PAGE + 2 * BORDER;
    let within = vec3u(clamp(voxel + vec3i(BORDER), vec3i(0), vec3i(padded) - 1));
    return u32(texel(slot_place(link) * padded + within).x * TEXEL_UNIT + 0.5);
}
