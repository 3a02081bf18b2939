//! A picture of one colour.

use brickyard_pyramid::{
    BoxFuture, ChannelInfo, Metadata, Read, SampleType, Samples, Source, SourceError, StoredLevel, ValueRange,
};
use glam::UVec2;

pub(crate) struct Blank {
    metadata: Metadata,
    rgba: [u8; 4],
}

impl Blank {
    pub(crate) fn new(size: UVec2, rgba: [u8; 4]) -> Self {
        let channel = |name: &str| ChannelInfo { name: Some(name.into()), ..Default::default() };
        let channels = ["red", "green", "blue", "alpha"].map(channel).into();
        Self {
            metadata: Metadata { channels, ..Metadata::new(SampleType::U8, StoredLevel::halvings(size.extend(1), 1)) },
            rgba,
        }
    }
}

impl Source for Blank {
    fn metadata(&self) -> &Metadata {
        &self.metadata
    }

    fn read(&self, read: Read) -> BoxFuture<'_, Result<Samples, SourceError>> {
        let planes: Vec<_> =
            read.channels.map(|channel| vec![self.rgba[channel as usize]; read.region.count() as usize]).collect();
        Box::pin(async move { Ok(planes.concat().into()) })
    }

    fn bounds(&self, read: &Read) -> Option<ValueRange> {
        let value = self.rgba[read.channels.start as usize].into();
        Some(ValueRange { min: value, max: value })
    }
}
