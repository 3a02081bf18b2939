//! A source as a conversion reads it: blocking, checked, and in real values.

use std::{
    path::Path,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
};

use brickyard_formats::OpenOptions;
use brickyard_pyramid::{
    Metadata, Read, Rescale, Sample, SampleType, Samples, Source, SourceError, panics, with_sample_type, with_samples,
};
use pollster::block_on;

use crate::{ConvertError, Result, plan::Level};

pub struct Input<'a> {
    pub source: &'a dyn Source,
    pub name: &'a str,
    stop: &'a AtomicBool,
    /// The source's, with the type of the real values and no rescaling.
    metadata: Metadata,
}

impl<'a> Input<'a> {
    pub fn new(source: &'a dyn Source, name: &'a str, stop: &'a AtomicBool) -> Result<Self> {
        let stored = source.metadata();
        stored.validate().map_err(|cause| SourceError::new(name, cause))?;
        let sample_type = real_type(stored.sample_type, stored.rescale);
        Ok(Self {
            source,
            name,
            stop,
            metadata: Metadata { sample_type, rescale: Rescale::IDENTITY, ..stored.clone() },
        })
    }

    pub fn metadata(&self) -> &Metadata {
        &self.metadata
    }

    /// The memory that reading one value takes: as packed, decoded and reordered, and then as a real value.
    pub fn working_bytes(&self) -> u64 {
        let stored = self.source.metadata().sample_type.bytes();
        (3 * stored).max(stored + self.metadata.sample_type.bytes()) as u64
    }

    /// The channels start a group of the source's, and may go on through several.
    pub fn read(&self, read: &Read) -> Result<Samples> {
        if self.metadata.channel_group(read.channels.start).end >= read.channels.end {
            return self.read_group(read);
        }
        let mut all = Samples::zeroed(self.metadata.sample_type, read.region.count() as usize * read.channels.len());
        let (plane, together) = (all.as_bytes().len() / read.channels.len(), self.metadata.channels_per_chunk as usize);
        for (first, target) in
            read.channels.clone().step_by(together).zip(all.as_bytes_mut().chunks_mut(plane * together))
        {
            target.copy_from_slice(
                self.read_group(&Read { channels: self.metadata.channel_group(first), ..read.clone() })?.as_bytes(),
            );
        }
        Ok(all)
    }

    fn read_group(&self, read: &Read) -> Result<Samples> {
        if self.stop.load(Ordering::Relaxed) {
            return Err(ConvertError::Stopped(self.name.into()));
        }
        let Metadata { sample_type, rescale, .. } = *self.source.metadata();
        let samples = block_on(panics::contain(|| self.name.into(), async { self.source.read(read.clone()).await }))?;
        if (samples.sample_type(), samples.len()) != (sample_type, read.region.count() as usize * read.channels.len()) {
            let cause = format!("its decoder gave the wrong type or number of values at voxel {}", read.region.start);
            return Err(SourceError::new(self.name, cause).into());
        }
        Ok(if rescale == Rescale::IDENTITY { samples } else { to_real(&samples, rescale, self.metadata.sample_type) })
    }

    pub fn stamp(&self, read: &Read) -> Result<Option<u128>> {
        Ok(block_on(self.source.stamp(read.clone()))?)
    }
}

/// Opens a level that has been written, and gives its name.
pub fn open_level(store: &Path, level: &Level) -> Result<(Arc<dyn Source>, String)> {
    let name = store.join(&level.name).to_string_lossy().into_owned();
    Ok((block_on(brickyard_formats::open(&name, &OpenOptions::default()))?, name))
}

/// The narrowest type that holds the real value of every stored one exactly.
fn real_type(stored: SampleType, rescale: Rescale) -> SampleType {
    use SampleType::{F32, F64, I8, I16, I32, U8, U16};
    if rescale == Rescale::IDENTITY {
        return stored;
    }
    if stored.bytes() > 2 {
        return F64;
    }
    let [low, high] = with_sample_type!(stored, T => [f64::MIN, f64::MAX].map(|limit| T::from_f64(limit).to_i32()));
    let holds_all = |&candidate: &SampleType| {
        let mut reals = (low..=high).map(|value| rescale.apply(value.into()));
        with_sample_type!(candidate, T => reals.all(|real| T::from_f64(real).to_f64() == real))
    };
    [U8, I8, U16, I16, I32, F32].into_iter().find(holds_all).unwrap_or(F64)
}

fn to_real(stored: &Samples, rescale: Rescale, real: SampleType) -> Samples {
    // Going through `f64` in batches needs one loop for each type rather than for each pair of types.
    const BATCH: usize = 4096;
    let (mut reals, mut batch) = (Samples::zeroed(real, stored.len()), Vec::with_capacity(BATCH));
    for (index, target) in reals.as_bytes_mut().chunks_mut(BATCH * real.bytes()).enumerate() {
        batch.clear();
        with_samples!(stored, values => {
            batch.extend(values[index * BATCH..].iter().take(BATCH).map(|value| rescale.apply(value.to_f64())));
        });
        with_sample_type!(real, T => {
            let target: &mut [T] = bytemuck::cast_slice_mut(target);
            target.iter_mut().zip(&batch).for_each(|(target, &real)| *target = T::from_f64(real));
        });
    }
    reals
}
