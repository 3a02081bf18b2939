//! Marches rays through paged volumes, for an interactive frame or for an exact picture.
//!
//! It takes a [`View`] in which every choice has been made. Defaults, files and devices are for the layers above.

mod canvas;
mod exact;
mod frame;
mod layers;
mod pipelines;
mod refiner;
mod renderer;
#[cfg(test)]
mod shader_tests;
mod stretches;
mod transfer;
mod uniform;
mod variant;
mod view;

use brickyard_paging::{Camera, DEPTH_FORMAT, PagingError, Picture, TARGET_FORMAT};

pub use frame::{HostDepth, Target};
pub use refiner::{Refinement, Refiner};
pub use renderer::VolumeRenderer;
pub use view::{
    Channel, ColorMap, Detail, LabelStyle, Labels, Lighting, MAX_CHANNELS, MAX_PICTURE_SIDE, MAX_PLANES, MAX_VOLUMES,
    Mode, Placement, Plane, Projection, Slice, View,
};

/// Why a volume could not be drawn.
#[derive(Clone, Debug, thiserror::Error)]
pub enum VolumeError {
    /// The view makes no sense, or none for this data.
    #[error("{0}")]
    View(String),
    /// Its pages could not be brought to the GPU.
    #[error(transparent)]
    Paging(#[from] PagingError),
}
