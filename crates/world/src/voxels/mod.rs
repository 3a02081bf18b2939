//! How voxels are laid out: bricks of 8³ voxels, in blocks of 8³ bricks, in a grid for each level.

mod block;
mod bounds;
pub(crate) mod brick;
pub(crate) mod cubes;
mod grid;
mod model;
mod octets;
mod sparse;

pub use block::BLOCK;
pub(crate) use block::{Bits, Block, Editor};
pub use bounds::VoxelBox;
pub use brick::{BRICK, Brick, brick_offset};
pub use grid::MAX_SIDE;
pub(crate) use grid::{BlockKey, Grid, MAX_LEVELS};
pub use model::Model;
pub use sparse::SparseVoxels;
