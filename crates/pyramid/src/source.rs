//! The one trait through which all data enters.

use std::{fmt::Display, ops::Range, pin::Pin};

use glam::UVec3;

use crate::{Grid, Metadata, Reduction, Region, Samples, ValueRange, text::printable};

/// A boxed future that is `Send` wherever there are threads.
#[cfg(not(target_family = "wasm"))]
pub type BoxFuture<'a, T> = Pin<Box<dyn Future<Output = T> + Send + 'a>>;
/// A boxed future that is `Send` wherever there are threads.
#[cfg(target_family = "wasm")]
pub type BoxFuture<'a, T> = Pin<Box<dyn Future<Output = T> + 'a>>;

/// `Send + Sync` wherever there are threads.
#[cfg(not(target_family = "wasm"))]
pub trait Shareable: Send + Sync {}
#[cfg(not(target_family = "wasm"))]
impl<T: Send + Sync> Shareable for T {}
/// `Send + Sync` wherever there are threads.
#[cfg(target_family = "wasm")]
pub trait Shareable {}
#[cfg(target_family = "wasm")]
impl<T> Shareable for T {}

/// A box of voxels to read.
#[derive(Clone, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub struct Read {
    /// An index into [`Metadata::levels`], or what [`Metadata::max_level`] gave.
    pub level: usize,
    /// The time point.
    pub time: u32,
    /// The channels, which are returned one after the other.
    pub channels: Range<u32>,
    /// Never empty, and inside the level's extent.
    pub region: Region,
}

/// A multi-channel array with one or more stored levels, read a piece at a time.
pub trait Source: Shareable {
    /// What the data is, and how it is stored.
    fn metadata(&self) -> &Metadata;

    /// Stored values in channel, z, y, x order, x fastest. Dropping the future cancels the read.
    ///
    /// A level with a [`chunk`](crate::StoredLevel::chunk) is asked for one whole chunk at a time, cut off at the
    /// level's extent, with its whole group of [channels](Metadata::channels_per_chunk). Any other level is asked
    /// for any region. Many reads run at once on the host's executor, and may decode there.
    fn read(&self, read: Read) -> BoxFuture<'_, Result<Samples, SourceError>>;

    /// Bounds on the stored values that `read` would give, if they are known without reading.
    ///
    /// What is provably transparent or constant is never fetched, so where a value may not be finite, `min` must be
    /// minus infinity. This runs on the render thread, so it must be quick.
    fn bounds(&self, _read: &Read) -> Option<ValueRange> {
        None
    }

    /// Like [`Self::bounds`], but asked on the executor just before a page is read, so it may fetch an index.
    ///
    /// # Errors
    /// If that index cannot be read.
    fn fetch_bounds(&self, read: Read) -> BoxFuture<'_, Result<Option<ValueRange>, SourceError>> {
        Box::pin(async move { Ok(self.bounds(&read)) })
    }

    /// A hash of where the values of any region come from and of that storage's present state, found without
    /// reading them. It changes whenever they may have. What is derived from a source without one is not kept on disk.
    ///
    /// # Errors
    /// If the storage cannot be asked.
    fn stamp(&self, _read: Read) -> BoxFuture<'_, Result<Option<u128>, SourceError>> {
        Box::pin(async { Ok(None) })
    }

    /// A chunk of a derived grid, if the source can have that made nearer to the data. The read is of one channel, and
    /// its region is of the grid.
    fn derive(
        &self,
        _grid: Grid,
        _reduction: Reduction,
        _read: Read,
    ) -> Option<BoxFuture<'_, Result<Samples, SourceError>>> {
        None
    }

    /// The smallest tiles of a level that can be read for what they cost, if they may be asked for instead of its chunks.
    /// A preview is made from a few of them.
    fn grain(&self, level: usize) -> Option<UVec3> {
        self.metadata().levels[level].chunk
    }

    /// Whether reads cross a network, so that fetching little matters more than anything else.
    fn is_remote(&self) -> bool {
        false
    }

    /// The bytes fetched from storage so far.
    fn bytes_read(&self) -> u64 {
        0
    }
}

/// Why data could not be opened or read. It may quote the file, so it is displayed without control characters.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}: {}", printable(place), printable(cause))]
pub struct SourceError {
    /// The file, or the part of it, as the user would name it.
    pub place: String,
    /// What is wrong with it.
    pub cause: String,
}

impl SourceError {
    /// An error about `place`.
    pub fn new(place: impl Display, cause: impl Display) -> Self {
        Self { place: place.to_string(), cause: cause.to_string() }
    }
}
