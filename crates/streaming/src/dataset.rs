//! A source with a name.

use std::sync::Arc;

use brickyard_pyramid::{
    Grid, Metadata, PageShape, Pyramid, Read, Reduction, Region, Samples, Source, SourceError, panics,
};

/// This many decoded bytes take about as long as a frame or two, from a disk and from a server.
const QUICK_BYTES: u64 = 64 << 20;
const QUICK_REMOTE_BYTES: u64 = 2 << 20;

/// An opened input. Clones are cheap.
#[derive(Clone)]
pub struct Dataset {
    name: Arc<str>,
    source: Arc<dyn Source>,
}

impl Dataset {
    /// `name` is what errors call it.
    ///
    /// # Errors
    /// If the source's metadata is not valid.
    pub fn new(name: &str, source: Arc<dyn Source>) -> Result<Self, SourceError> {
        source.metadata().validate().map_err(|cause| SourceError::new(name, cause))?;
        Ok(Self { name: name.into(), source })
    }

    /// What errors call it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// What the data is.
    pub fn metadata(&self) -> &Metadata {
        self.source.metadata()
    }

    /// Where the data comes from.
    pub fn source(&self) -> &dyn Source {
        &*self.source
    }

    /// The ladder from level `first` up, with previews if its top takes long to make. `None` if there is no such level.
    #[doc(hidden)]
    pub fn pyramid(&self, shape: PageShape, first: usize, reduction: Reduction) -> Option<Pyramid> {
        let new = if reduction == Reduction::Max { Pyramid::of_maxima } else { Pyramid::new };
        let pyramid = new(self.metadata(), shape, first)?;
        let is_slow = pyramid.levels.last().is_some_and(|top| self.is_slow(top.grid));
        Some(if is_slow { pyramid.with_previews(self.metadata()) } else { pyramid })
    }

    /// Whether a grid is derived from more than can be read at once.
    #[doc(hidden)]
    pub fn is_slow(&self, grid: Grid) -> bool {
        grid.is_derived() && !grid.preview && self.bytes_of(Grid::stored(grid.stored)) > self.quick_bytes()
    }

    /// The size, for one channel and time point, of the levels that are slow to derive and so worth a
    /// [`LevelCache`](crate::LevelCache).
    #[doc(hidden)]
    pub fn slow_level_bytes(&self) -> u64 {
        let levels =
            self.pyramid(PageShape::cube(32), 0, Reduction::Mean).map(|pyramid| pyramid.levels).unwrap_or_default();
        let slow = levels.iter().filter(|level| self.is_slow(level.grid));
        slow.fold(0, |sum, level| sum.saturating_add(self.bytes_of(level.grid)))
    }

    /// The decoded size of one channel and time point.
    pub(crate) fn bytes_of(&self, grid: Grid) -> u64 {
        Region::whole(grid.extent(self.metadata())).count().saturating_mul(self.metadata().sample_type.bytes() as u64)
    }

    pub(crate) fn quick_bytes(&self) -> u64 {
        if self.source.is_remote() { QUICK_REMOTE_BYTES } else { QUICK_BYTES }
    }

    /// Reads from the source, and checks that it kept its side of the contract.
    ///
    /// # Errors
    /// If it did not, or failed.
    pub async fn read(&self, read: Read) -> Result<Samples, SourceError> {
        let expected = (self.metadata().sample_type, read.region.count() as usize * read.channels.len());
        // A decoder that panics on a corrupt chunk must not leave the renderer waiting for it.
        let samples = panics::contain(|| self.name().into(), async { self.source.read(read).await }).await?;
        if (samples.sample_type(), samples.len()) != expected {
            let (got, wanted) = (samples.sample_type().name(), expected.0.name());
            let cause = format!("a read gave {} {got} values instead of {} {wanted}", samples.len(), expected.1);
            return Err(SourceError::new(self.name(), cause));
        }
        Ok(samples)
    }
}

impl std::fmt::Debug for Dataset {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_tuple("Dataset").field(&self.name).finish()
    }
}
