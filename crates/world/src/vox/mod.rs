//! MagicaVoxel's `.vox` files. Their Z is up, so their voxel (X, Y, Z) is the world's (X, Z, −Y − 1).

mod chunks;
mod graph;
mod material;
mod read;
mod write;

use glam::IVec3;
pub use read::read;
pub use write::{Dropped, write};

/// What a file starts with.
#[doc(hidden)]
pub const MAGIC: &[u8; 4] = b"VOX ";
/// The most voxels along a side of a model.
const MODEL_SIDE: i32 = 256;

fn world_from_vox(voxel: IVec3) -> IVec3 {
    IVec3::new(voxel.x, voxel.z, !voxel.y)
}

fn vox_from_world(voxel: IVec3) -> IVec3 {
    IVec3::new(voxel.x, !voxel.z, voxel.y)
}
