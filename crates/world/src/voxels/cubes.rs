//! Free cubes, which let a ray cross many empty cells in one step.
//!
//! For each octant, an empty cell's entry says in three bits how many more cells the empty cube ahead of it spans.
//! Cubes are cut off at their group of 8³ cells. So a change reaches no other group, and a block is the same
//! whichever of its neighbours are loaded.

use super::Bits;

pub(crate) const CUBES_SHIFT: u32 = 8;

/// The entries that the cells of a group have if they are empty. Bit `a` of an octant is set if it runs down axis `a`.
pub(crate) fn free_cubes(occupied: &Bits) -> [u32; 512] {
    const FIRST_COLUMN: u64 = 0x0101_0101_0101_0101;
    // Each holds one bit of every entry.
    let mut planes = [[0u64; 8]; 32];
    for (octant, sizes) in planes[CUBES_SHIFT as usize..].as_chunks_mut::<3>().0.iter_mut().enumerate() {
        let mut blocked = occupied.0;
        for reach in 1..8u32 {
            let spread = blocked.map(|layer| {
                let layer =
                    layer | if octant & 1 == 0 { (layer & !FIRST_COLUMN) >> 1 } else { layer << 1 & !FIRST_COLUMN };
                layer | if octant & 2 == 0 { layer >> 8 } else { layer << 8 }
            });
            let ahead = |z: usize| if octant & 4 == 0 { (z + 1).min(7) } else { z.saturating_sub(1) };
            blocked = std::array::from_fn(|z| spread[z] | spread[ahead(z)]);
            // Cells that are still free count up by one, which flips these bits.
            for plane in &mut sizes[..=reach.trailing_zeros() as usize] {
                plane.iter_mut().zip(blocked).for_each(|(bits, blocked)| *bits ^= !blocked);
            }
        }
    }
    // Each half of each layer is a square of 32 × 32 bits, and is transposed.
    for distance in [16, 8, 4, 2, 1] {
        let mask = u64::MAX / ((1 << distance) + 1);
        for (low, high) in planes.chunks_exact_mut(2 * distance).map(|pair| pair.split_at_mut(distance)) {
            for (low, high) in low.as_flattened_mut().iter_mut().zip(high.as_flattened_mut()) {
                let differing = (*low >> distance ^ *high) & mask;
                (*low, *high) = (*low ^ differing << distance, *high ^ differing);
            }
        }
    }
    let mut entries = [0; 512];
    for (z, layer) in entries.as_chunks_mut::<64>().0.iter_mut().enumerate() {
        for (cell, plane) in planes.iter().enumerate() {
            (layer[cell], layer[cell + 32]) = (plane[z] as u32, (plane[z] >> 32) as u32);
        }
    }
    entries
}

#[cfg(test)]
mod tests {
    use glam::IVec3;

    use super::*;
    use crate::brick_offset;

    #[test]
    fn each_cube_is_empty_and_as_large_as_it_can_be() {
        for count in [0, 1, 3, 20, 200] {
            let solid: Vec<usize> = (1..=count).map(|n| (n * n * 7919 + count) % 512).collect();
            let mut occupied = Bits::default();
            solid.iter().for_each(|&cell| occupied.set(cell, true));
            let entries = free_cubes(&occupied);
            for (cell, octant) in (0..512).flat_map(|cell| (0..8).map(move |octant| (cell, octant))) {
                let sign = IVec3::ONE - 2 * (IVec3::new(octant, octant >> 1, octant >> 2) & 1);
                let ahead = solid.iter().map(|&other| (brick_offset(other) - brick_offset(cell)) * sign);
                let nearest = ahead.filter(|way| way.min_element() >= 0).map(IVec3::max_element).min().unwrap_or(8);
                assert_eq!(entries[cell] >> (CUBES_SHIFT + 3 * octant as u32) & 7, (nearest - 1).max(0) as u32);
            }
        }
    }
}
