//! Volumes that are computed on demand, at any size, with detail down to their last voxel.

mod gyroid;
mod shapes;

use std::sync::Arc;

use brickyard_pyramid::{
    BoxFuture, ChannelInfo, Metadata, Read, SampleType, Samples, Source, SourceError, StoredLevel, ValueRange,
};
use glam::{DVec3, UVec3};

use self::{
    gyroid::{Lattice, Octave},
    shapes::{SHAPES, Shape},
};

pub(crate) const PREFIX: &str = "demo:";
const DEFAULT_SIDE: u32 = 1024;
const SIDES: std::ops::RangeInclusive<u32> = 16..=1 << 20;

/// Opens `NAME` or `NAME:SIDE`.
pub(crate) fn open(spec: &str) -> Result<Arc<dyn Source>, SourceError> {
    let refuse = |cause: String| SourceError::new(format!("{PREFIX}{spec}"), cause);
    let (name, side) =
        spec.split_once(':').map_or((spec, Some(DEFAULT_SIDE)), |(name, side)| (name, side.parse().ok()));
    let shape = SHAPES.iter().find(|shape| shape.name == name);
    let names = || SHAPES.each_ref().map(|shape| format!("{PREFIX}{}", shape.name)).join(", ");
    let shape = shape.ok_or_else(|| refuse(format!("there is no such demo; there are {}", names())))?;
    let side = side.filter(|side| SIDES.contains(side));
    let side = side
        .ok_or_else(|| refuse(format!("its size must be a whole number from {} to {}", SIDES.start(), SIDES.end())))?;

    let level = |halvings: u32| StoredLevel {
        scale: DVec3::splat(f64::from(1 << halvings)),
        ..StoredLevel::full(UVec3::splat(side.div_ceil(1 << halvings)), None)
    };
    let levels = (0..=side.next_power_of_two().ilog2().saturating_sub(5)).map(level).collect();
    let channel = |&(name, color): &(&str, [f32; 3])| ChannelInfo {
        name: Some(name.into()),
        color: Some(color),
        window: Some([0.0, 255.0]),
        ..Default::default()
    };
    let metadata =
        Metadata { channels: shape.channels.iter().map(channel).collect(), ..Metadata::new(SampleType::U8, levels) };
    Ok(Arc::new(Demo { metadata, shape, octaves: shape.octaves() }))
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
