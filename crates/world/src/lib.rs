//! Sparse voxel worlds: editable, instanced, streamed and ray traced.
//!
//! A [`World`] is the truth, and needs no GPU. A [`WorldRenderer`] keeps as much of it on a GPU as its budget allows.
//! Worlds are Y-up, voxel (x, y, z) fills the unit cube from that corner, and value 0 is air.
//!
//! Files and threads are used only behind the `native` feature. `docs/worlds.md` is the manual.

mod error;
pub mod forest;
mod palette;
mod ranges;
mod render;
mod scenery;
mod store;
pub mod vox;
mod voxels;
mod world;

use brickyard_paging::parallel;

pub use error::{NotLoaded, WorldError};
pub use palette::{Material, Palette};
pub use render::{Eye, GpuStatistics, HDR_FORMAT, Light, PointLight, WorldRenderer, WorldTarget, WorldView};
pub use scenery::{Instance, InstanceId, ModelId, PaletteId, Part, Scenery};
#[cfg(feature = "native")]
pub use store::FileStorage;
pub use store::{Generator, MemoryStorage, Storage};
#[cfg(feature = "native")]
#[doc(hidden)]
pub use store::{draft_beside, replace_file};
use voxels::BLOCK;
pub use voxels::{BRICK, Brick, MAX_SIDE, Model, SparseVoxels, VoxelBox, brick_offset};
pub use world::{Brush, RayHit, Shape, World, WorldOptions, WorldStatistics};
