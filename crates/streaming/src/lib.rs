//! Turns a source's chunks into bordered pages, in parallel and within a RAM budget.
//!
//! It knows nothing of GPUs. It never blocks, starts a thread or reads a clock: the host supplies an [`Executor`].

mod budget;
mod cache;
mod dataset;
mod encoding;
mod kept;
mod labels;
mod lanes;
mod loader;
mod packed;
mod page;
mod preview;
mod reader;
mod summary;

use brickyard_pyramid::{BoxFuture, Shareable, SourceError};
use bytesize::ByteSize;

pub use dataset::Dataset;
pub use encoding::{Encoding, TexelFormat, TexelType};
pub use kept::LevelCache;
pub use labels::label_id;
pub use loader::Loader;
pub use page::{Lane, Layer, Page, PageData, Texels};
pub use reader::{Reader, Series};
pub use summary::{CELL, CELL_REACH};

/// Runs futures away from the render thread.
pub trait Executor: Shareable {
    /// Polls the task to its end. It may decode for many milliseconds without yielding.
    fn spawn(&self, task: BoxFuture<'static, ()>);
}

/// Why data could not be streamed.
#[derive(Clone, Debug, thiserror::Error)]
pub enum StreamError {
    /// The source failed.
    #[error(transparent)]
    Source(#[from] SourceError),
    /// Not even one page can be put together.
    #[error("{name}: {shortfall}")]
    Budget {
        /// The data.
        name: String,
        /// What it needs.
        shortfall: Shortfall,
    },
}

/// A RAM budget that is too small.
#[derive(Clone, Copy, Debug, thiserror::Error)]
#[error("a RAM budget of {} is too small; reading it needs at least {}", ByteSize(*given), ByteSize(*needed))]
pub struct Shortfall {
    /// The budget, in bytes.
    pub given: u64,
    /// The least budget that would do.
    pub needed: u64,
}
