//! Sources that stand between a dataset and a texture's pages.

mod blank;
mod pixels;
mod profile;

use brickyard_pyramid::{
    BoxFuture, Metadata, Read, Region, Rescale, SampleType, Samples, Source, SourceError, ValueRange,
};
use brickyard_streaming::Dataset;
use glam::{DAffine3, UVec3};
use twox_hash::XxHash3_128;

use self::pixels::Packer;
pub(crate) use self::{
    blank::Blank,
    pixels::{premultiply, unpremultiply},
};
use crate::{Content, TextureError};

/// A dataset with square pixels and, for colour and data, with its channels packed into one `u32`.
pub(crate) struct Flat {
    inner: Dataset,
    metadata: Metadata,
    packer: Option<Packer>,
}

impl Flat {
    pub(crate) fn new(inner: &Dataset, content: &Content) -> Result<Self, TextureError> {
        let mut metadata =
            Metadata { world_from_voxel: DAffine3::IDENTITY, max_levels: Vec::new(), ..inner.metadata().clone() };
        if metadata.extent().z > 1 {
            return Err(SourceError::new(inner.name(), "a texture must be flat, and this is a stack").into());
        }
        let packer = match content {
            Content::Channels(_) => None,
            packed => Some(
                Packer::new(&metadata, *packed == Content::Color)
                    .map_err(|cause| SourceError::new(inner.name(), cause))?,
            ),
        };
        if packer.is_some() {
            (metadata.sample_type, metadata.rescale) = (SampleType::U32, Rescale::IDENTITY);
            (metadata.channels, metadata.channels_per_chunk) = (vec![Default::default()], 1);
        }
        Ok(Self { inner: inner.clone(), metadata, packer })
    }

    fn of_all_channels(&self, read: Read) -> Read {
        Read { channels: self.packer.as_ref().map_or(read.channels, |packer| 0..packer.channels), ..read }
    }
}

impl Source for Flat {
    fn metadata(&self) -> &Metadata {
        &self.metadata
    }

    fn read(&self, read: Read) -> BoxFuture<'_, Result<Samples, SourceError>> {
        let Some(packer) = &self.packer else { return self.inner.source().read(read) };
        let metadata = self.inner.metadata();
        let together =
            if metadata.levels[read.level].chunk.is_some() { metadata.channels_per_chunk } else { packer.channels };
        let group = move |first: u32| first..(first + together).min(metadata.channels.len() as u32);
        let reads = (0..packer.channels)
            .step_by(together as usize)
            .map(|first| self.inner.read(Read { channels: group(first), ..read.clone() }));
        let reads = futures::future::try_join_all(reads.collect::<Vec<_>>());
        Box::pin(async move {
            let packed = packer.pack(&reads.await?, read.region.count() as usize);
            packed.map(Samples::from).map_err(|cause| SourceError::new(self.inner.name(), cause))
        })
    }

    fn bounds(&self, read: &Read) -> Option<ValueRange> {
        let Some(packer) = &self.packer else { return self.inner.source().bounds(read) };
        let constant = |channel| {
            let range = self.inner.source().bounds(&Read { channels: channel..channel + 1, ..read.clone() })?;
            let is_byte = range.min == range.max && self.inner.metadata().sample_type == SampleType::U8;
            is_byte.then(|| Samples::from(vec![range.min as u8]))
        };
        let texel = packer.pack(&(0..packer.channels).map(constant).collect::<Option<Vec<_>>>()?, 1).ok()?[0].into();
        Some(ValueRange { min: texel, max: texel })
    }

    fn stamp(&self, read: Read) -> BoxFuture<'_, Result<Option<u128>, SourceError>> {
        let kind = self.packer.as_ref().map_or(0, |packer| 1 + u128::from(packer.is_color));
        Box::pin(async move {
            let stamp = self.inner.source().stamp(self.of_all_channels(read)).await?;
            Ok(stamp.map(|stamp| XxHash3_128::oneshot(bytemuck::cast_slice(&[stamp, kind]))))
        })
    }

    fn grain(&self, level: usize) -> Option<UVec3> {
        self.inner.source().grain(level)
    }

    fn is_remote(&self) -> bool {
        self.inner.source().is_remote()
    }
}

/// The texels from `start` up to `end`.
pub(crate) fn rectangle(start: glam::UVec2, end: glam::UVec2) -> Region {
    Region { start: start.extend(0), end: end.extend(1) }
}
