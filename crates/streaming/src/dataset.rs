//! A source with a name.

use std::{panic::AssertUnwindSafe, sync::Arc};

use brickyard_pyramid::{Metadata, Read, Samples, Source, SourceError};
use futures::FutureExt;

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

    /// Reads from the source, and checks that it kept its side of the contract.
    pub(crate) async fn read(&self, read: Read) -> Result<Samples, SourceError> {
        let expected = (self.metadata().sample_type, read.region.count() as usize * read.channels.len());
        let failed = |_| SourceError::new(self.name(), format!("its decoder failed at voxel {}", read.region.start));
        // A decoder that panics on a corrupt chunk must not leave the renderer waiting for it.
        let reading = AssertUnwindSafe(async { self.source.read(read.clone()).await });
        let samples = reading.catch_unwind().await.map_err(failed)??;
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
