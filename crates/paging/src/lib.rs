//! The GPU's side of paging: one atlas for all levels, the page table, uploads, and feedback from rays.
//! Also what all renderers share: the device, budgets, the camera, lighting, channels and pictures.
//!
//! It knows nothing of what a renderer does with its samples. A renderer imports the WGSL modules `paging::table`,
//! `paging::atlas` and `paging::palette`, or for an image `paging::sheets`, and binds [`PageCache::bind_group`].

mod atlas;
mod cache;
mod camera;
mod census;
mod channel;
mod faults;
mod feedback;
mod gpu;
mod layers;
mod lighting;
mod mosaic;
mod options;
mod palettes;
pub mod parallel;
mod picture;
mod plan;
mod readbacks;
mod ruler;
mod scatter;
mod shader;
mod table;
#[cfg(feature = "testing")]
pub mod testing;
mod unroll;
mod uploads;

use brickyard_pyramid::SourceError;
use bytesize::ByteSize;

pub use brickyard_residency::{Feedback, PageState, Readiness, Slot};
pub use cache::{CacheStatus, PageCache};
pub use camera::Camera;
pub use census::{Census, LayerCensus, LevelCensus};
pub use channel::{Channel, ColorMap, MAX_CHANNELS};
pub use gpu::{Gpu, Readback};
pub use layers::Shown;
pub use lighting::Lighting;
pub use mosaic::Mosaic;
pub use options::Options;
pub use palettes::Coloring;
pub use picture::{
    DEPTH_FORMAT, MAX_PICTURE_SIDE, Picture, TARGET_FORMAT, check_picture, check_pixel, check_size, check_target,
};
pub use plan::Capacity;
pub use readbacks::Readbacks;
#[cfg(feature = "testing")]
pub use scatter::scatter_shader;
pub use shader::{Shader, dispatch, dispatch_workgroups};

/// Why pages could not be brought to the GPU.
#[derive(Clone, Debug, thiserror::Error)]
pub enum PagingError {
    /// The source failed.
    #[error(transparent)]
    Source(#[from] SourceError),
    /// The budget cannot hold what one sample needs.
    #[error("a GPU memory budget of {} is too small; this picture needs at least {}", ByteSize(*given), ByteSize(*needed))]
    Budget {
        /// The budget, in bytes.
        given: u64,
        /// The least budget that would do.
        needed: u64,
    },
    /// The device has less free memory than the budget allows.
    #[error("the GPU has no memory left for {0}")]
    OutOfMemory(String),
    /// The device was lost, and so was all that it held.
    #[error("the GPU was lost")]
    Lost,
    /// The device did not do its work.
    #[error("the GPU failed: {0}")]
    Device(String),
    /// A shader did not compose.
    #[error("a shader is invalid: {0}")]
    Shader(String),
}
