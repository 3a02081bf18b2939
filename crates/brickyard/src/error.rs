//! The one error type of the public API.

use brickyard_paging::PagingError;
use brickyard_pyramid::SourceError;
use brickyard_streaming::StreamError;
use brickyard_texture::TextureError;
use brickyard_volume::VolumeError;
use brickyard_world::WorldError;

/// Why something could not be opened or drawn. Its text is written for the user.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The input is missing, unsupported or damaged.
    #[error(transparent)]
    Input(#[from] SourceError),
    /// The scene makes no sense, or none for this input.
    #[error("{}", brickyard_pyramid::text::printable(.0))]
    Scene(String),
    /// A memory budget is too small.
    #[error(transparent)]
    Budget(BudgetError),
    /// A result cannot be written.
    #[error("{0}")]
    Output(String),
    /// A result is not written, since another is in its place.
    #[error("{0}")]
    Occupied(String),
    /// The device has less memory free than the budget allows. A renderer with a lower budget may do.
    #[error("{0}")]
    OutOfGpuMemory(String),
    /// The device was lost. Worlds and painted textures keep their edits, and can be drawn on another.
    #[error("{}", PagingError::Lost)]
    DeviceLost,
    /// There is no GPU, or it or the system failed.
    #[error("{0}")]
    Machine(String),
}

/// What a memory budget is too small for.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{}{cause}", place.as_ref().map(|place| format!("{place}: ")).unwrap_or_default())]
pub struct BudgetError {
    /// The input that needs more, if it is one in particular.
    pub place: Option<String>,
    /// What would not fit.
    pub cause: String,
}

impl Error {
    /// An error of the world with this name.
    #[doc(hidden)]
    pub fn of_world(name: &str, error: WorldError) -> Self {
        match error {
            WorldError::Gpu(error) => error.into(),
            _ => SourceError::new(name, error).into(),
        }
    }
}

impl From<StreamError> for Error {
    fn from(error: StreamError) -> Self {
        match error {
            StreamError::Source(error) => Self::Input(error),
            StreamError::Budget { name, shortfall } => {
                Self::Budget(BudgetError { place: Some(name), cause: shortfall.to_string() })
            }
        }
    }
}

impl From<PagingError> for Error {
    fn from(error: PagingError) -> Self {
        match error {
            PagingError::Source(error) => Self::Input(error),
            PagingError::Budget { .. } => Self::Budget(BudgetError { place: None, cause: error.to_string() }),
            PagingError::OutOfMemory(_) => Self::OutOfGpuMemory(error.to_string()),
            PagingError::Lost => Self::DeviceLost,
            _ => Self::Machine(error.to_string()),
        }
    }
}

impl From<VolumeError> for Error {
    fn from(error: VolumeError) -> Self {
        match error {
            VolumeError::View(problem) => Self::Scene(problem),
            VolumeError::Paging(error) => error.into(),
        }
    }
}

impl From<TextureError> for Error {
    fn from(error: TextureError) -> Self {
        match error {
            TextureError::Invalid(problem) => Self::Scene(problem),
            TextureError::Budget(cause) => Self::Budget(BudgetError { place: None, cause }),
            TextureError::Stream(error) => error.into(),
            TextureError::Paging(error) => error.into(),
        }
    }
}
