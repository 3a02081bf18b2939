//! A source whose data is already in memory.

use crate::{BoxFuture, Metadata, Read, Region, Sample, Samples, Source, SourceError, with_samples};

/// An array in RAM, with one buffer for each level.
pub struct MemorySource {
    metadata: Metadata,
    levels: Vec<Samples>,
}

impl MemorySource {
    /// Each level's buffer is in time, channel, z, y, x order.
    ///
    /// # Errors
    /// If the metadata is invalid, or the buffers do not have its type and sizes.
    pub fn new(metadata: Metadata, levels: Vec<Samples>) -> Result<Self, SourceError> {
        let refuse = |cause: String| SourceError::new("array", cause);
        metadata.validate().map_err(refuse)?;
        let volumes = u64::from(metadata.times) * metadata.channels.len() as u64;
        let expected = metadata.levels.iter().map(|level| Region::whole(level.extent).count().saturating_mul(volumes));
        let given = levels.iter().map(|samples| (samples.sample_type(), samples.len() as u64));
        if !given.eq(expected.map(|len| (metadata.sample_type, len))) {
            return Err(refuse("its values do not have the stated type and shape".into()));
        }
        Ok(Self { metadata, levels })
    }

    fn crop<T: Sample>(&self, values: &[T], read: &Read) -> Samples {
        let whole = Region::whole(self.metadata.levels[read.level].extent);
        let first = read.time as usize * self.metadata.channels.len() + read.channels.start as usize;
        let len = read.region.count() as usize;
        let mut cropped = vec![T::zeroed(); len * read.channels.len()];
        for (from, to) in values.chunks(whole.count() as usize).skip(first).zip(cropped.chunks_mut(len)) {
            Region::copy_overlap(whole, from, read.region, to);
        }
        cropped.into()
    }
}

impl Source for MemorySource {
    fn metadata(&self) -> &Metadata {
        &self.metadata
    }

    fn read(&self, read: Read) -> BoxFuture<'_, Result<Samples, SourceError>> {
        Box::pin(async move { Ok(with_samples!(self.levels[read.level], values => self.crop(values, &read))) })
    }
}
