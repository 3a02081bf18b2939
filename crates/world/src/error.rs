//! What can go wrong.

use brickyard_paging::PagingError;
use glam::IVec3;

/// Why a world could not be read, changed, written or drawn. Its text is written for the user.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum WorldError {
    /// An argument makes no sense.
    #[error("{0}")]
    Invalid(String),
    /// A file is not what it should be.
    #[error("it is damaged: {0}")]
    Damaged(String),
    /// Something does not fit. The text names the limit.
    #[error("{0}")]
    Limit(String),
    /// Reading or writing failed.
    #[error(transparent)]
    Io(#[from] std::io::Error),
    /// The device failed.
    #[error(transparent)]
    Gpu(#[from] PagingError),
}

impl WorldError {
    pub(crate) fn damaged(what: impl ToString) -> Self {
        Self::Damaged(what.to_string())
    }
}

/// The answer depends on a place that is not in RAM. [`World::load`](crate::World::load) brings it there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the world at {0} is not loaded")]
pub struct NotLoaded(pub IVec3);

pub(crate) type Result<T, E = WorldError> = std::result::Result<T, E>;

/// Fails unless a rule about arguments holds.
pub(crate) fn require(holds: bool, rule: &str) -> Result<()> {
    if holds { Ok(()) } else { Err(WorldError::Invalid(rule.into())) }
}
