//! Volumes that are carved or grown, with detail down to their last voxel.

use std::sync::Arc;

use brickyard_pyramid::{
    BoxFuture, ChannelInfo, Metadata, Read, SampleType, Samples, Source, SourceError, StoredLevel, ValueRange,
};
use glam::UVec3;

use super::{
    gyroid::{Lattice, Octave},
    shapes::Shape,
};

pub(super) fn open(shape: &'static Shape, side: u32) -> Arc<dyn Source> {
    let levels = StoredLevel::halvings(UVec3::splat(side), 32);
    let channel = |&(name, color): &(&str, [f32; 3])| ChannelInfo {
        name: Some(name.into()),
        color: Some(color),
        window: Some([0.0, 255.0]),
        ..Default::default()
    };
    let metadata =
        Metadata { channels: shape.channels.iter().map(channel).collect(), ..Metadata::new(SampleType::U8, levels) };
    Arc::new(Demo { metadata, shape, octaves: shape.octaves() })
}

struct Demo {
    metadata: Metadata,
    shape: &'static Shape,
    octaves: Vec<Octave>,
}

impl Demo {
    /// The centres of a read's voxels, where the volume spans −1 to 1, and the octaves that they can resolve.
    fn lattice(&self, read: &Read) -> (Lattice, &[Octave]) {
        let spacing = 2.0 * self.metadata.levels[read.level].scale.x / f64::from(self.metadata.extent().x);
        let first = (read.region.start.as_dvec3() + 0.5) * spacing - 1.0;
        let resolved = self.octaves.partition_point(|octave| octave.wavelength() >= self.shape.shortest_wave * spacing);
        (Lattice { first, spacing, size: read.region.size() }, &self.octaves[..resolved.max(1)])
    }
}

impl Source for Demo {
    fn metadata(&self) -> &Metadata {
        &self.metadata
    }

    fn read(&self, read: Read) -> BoxFuture<'_, Result<Samples, SourceError>> {
        Box::pin(async move {
            let (lattice, octaves) = self.lattice(&read);
            Ok(read
                .channels
                .map(|channel| self.shape.voxels(&lattice, octaves, channel))
                .collect::<Vec<_>>()
                .concat()
                .into())
        })
    }

    fn bounds(&self, read: &Read) -> Option<ValueRange> {
        let (lattice, octaves) = self.lattice(read);
        self.shape.is_empty(&lattice, octaves).then_some(ValueRange { min: 0.0, max: 0.0 })
    }
}
