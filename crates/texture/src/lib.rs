//! Virtual textures on the page cache: for an engine's own shaders, for flat pictures, and for meshes.
//!
//! It takes views in which every choice has been made. Defaults, files and devices are for the layers above.

mod directory;
mod edits;
mod exact;
mod image;
mod mesh;
mod painting;
mod shaders;
mod sources;
mod texture;
mod textures;

use brickyard_paging::PagingError;
use brickyard_pyramid::SourceError;
use brickyard_streaming::StreamError;

pub use brickyard_pyramid::mesh::Wrap;
pub use image::{ImageRenderer, ImageView};
pub use mesh::{MeshRenderer, MeshView};
pub use texture::{Content, Filter, Storage, Texture, TextureId, TextureOptions};
pub use textures::Textures;

/// Why a texture could not be added, changed or drawn.
#[derive(Clone, Debug, thiserror::Error)]
pub enum TextureError {
    /// What was asked makes no sense, or none for this texture.
    #[error("{0}")]
    Invalid(String),
    /// What must stay in memory does not fit.
    #[error("{0}")]
    Budget(String),
    /// Its data could not be read.
    #[error(transparent)]
    Stream(#[from] StreamError),
    /// Its pages could not be brought to the GPU.
    #[error(transparent)]
    Paging(#[from] PagingError),
}

impl From<SourceError> for TextureError {
    fn from(error: SourceError) -> Self {
        Self::Stream(error.into())
    }
}

/// `problem` is for the user.
fn require(holds: bool, problem: impl std::fmt::Display) -> Result<(), TextureError> {
    holds.then_some(()).ok_or_else(|| TextureError::Invalid(problem.to_string()))
}
