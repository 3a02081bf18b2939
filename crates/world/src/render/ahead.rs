//! A table that tells a ray which bits of a brick's mask lie ahead of it. `shader/walk.wgsl` reads it.
//!
//! A word of a mask stands for a slab of 4 × 4 × 2 voxels. What a ray has left behind there cannot stop it.

use glam::IVec3;

/// The place within its cell of the voxel that has a bit of the cell's mask.
fn place(bit: i32) -> IVec3 {
    IVec3::new(bit, bit >> 2, bit >> 4) & 3
}

/// For each octant, each voxel of a cell that is mirrored so that the ray rises. Bit `a` of an octant is set if it runs
/// down axis `a`.
///
/// An entry has the voxel's own bit, the bits from it onward within its 2³ voxels, and those within its slab. Last comes
/// their word, counted from the end of the cell's mask.
pub(super) fn table() -> Vec<[i32; 4]> {
    let entry = |octant: i32, from: IVec3| {
        let flip = 3 * (IVec3::new(octant, octant >> 1, octant >> 2) & 1);
        let until = |last: IVec3| {
            let is_ahead = |to: IVec3| to.clamp(from, last) == to;
            (0..64).filter(|&bit| is_ahead(place(bit) ^ flip)).fold(0, |bits, bit| bits | 1 << (bit % 32))
        };
        let [own, in_group, in_slab] = [from, from | 1, from | IVec3::new(3, 3, 1)].map(until);
        [own, in_group, in_slab, (from.z ^ flip.z) / 2 - 2]
    };
    (0..8).flat_map(|octant| (0..64).map(move |voxel| entry(octant, place(voxel)))).collect()
}
