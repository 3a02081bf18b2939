//! Marches rays through a paged volume, for an interactive frame or for an exact picture.
//!
//! It takes a [`View`] in which every choice has been made. Defaults, files and devices are for the layers above.

mod exact;
mod pipelines;
mod renderer;
mod uniform;
mod view;

use brickyard_paging::PagingError;

pub use exact::Picture;
pub use renderer::{TARGET_FORMAT, VolumeRenderer};
pub use view::{Camera, Channel, Detail, Lighting, MAX_CHANNELS, MAX_PICTURE_SIDE, Mode, View};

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
