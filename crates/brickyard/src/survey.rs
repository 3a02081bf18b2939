//! What is found out about datasets without drawing them.

use brickyard_pyramid::{Grid, Region, Samples};
use brickyard_streaming::{Reader, Series};
use futures::TryStreamExt;

use crate::{
    Dataset, Error, Histogram, Options, Scene, View,
    auto::{self, Look},
    source::Metadata,
};

/// Reads some datasets within one RAM budget. Clones share it, and their cache.
#[derive(Clone)]
pub struct Survey {
    pub(crate) readers: Vec<Reader>,
    pub(crate) memory: auto::Memory,
}

impl Survey {
    /// # Errors
    /// If the RAM budget is too small for this data's chunks.
    pub fn new(datasets: &[Dataset], options: &Options) -> Result<Self, Error> {
        let count = datasets.len() as u64;
        let reader = |dataset| {
            Reader::sharing(dataset, options.executor.clone(), options.ram, count, options.level_cache.clone())
        };
        Ok(Self { readers: datasets.iter().map(reader).collect::<Result<_, _>>()?, memory: Default::default() })
    }

    /// That of each of its datasets.
    pub fn metadata(&self) -> Vec<&Metadata> {
        self.readers.iter().map(|reader| reader.dataset().metadata()).collect()
    }

    /// The scene with every choice made, for a picture of `[width, height]`, flat or not. A `rough` one needs only the
    /// coarsest page.
    ///
    /// # Errors
    /// If the scene does not fit the data, or the data cannot be read.
    pub async fn complete(&self, scene: &Scene, size: [u32; 2], rough: bool) -> Result<Scene, Error> {
        let (input, look) = (&self.readers[0], if rough { Look::Glance } else { Look::Thorough });
        let metadata = input.dataset().metadata();
        Ok(match scene.is_flat(metadata) {
            true => scene.describe_image(
                &scene.measured_image_view(metadata, || Ok(input.clone()), &self.memory, size.into(), look).await?,
            ),
            false => {
                scene.describe(&auto::resolve(&self.readers, &self.memory, scene, size.into(), look).await?, metadata)
            }
        })
    }

    /// Of the values from which a channel's contrast is chosen.
    ///
    /// # Errors
    /// If there is no such channel, or it cannot be read.
    pub async fn histogram(&self, volume: usize, time: u32, channel: u32) -> Result<Histogram, Error> {
        let reader = self.reader(volume, time, channel)?;
        Ok(self.memory.measure(reader, (volume, time, channel), Look::Thorough).await?.histogram.clone())
    }

    /// The stored values in a box of any level, stored or derived.
    ///
    /// # Errors
    /// If there is no such box, or it cannot be read.
    pub async fn read(&self, volume: usize, series: Series, grid: Grid, region: Region) -> Result<Samples, Error> {
        let reader = self.reader(volume, series.time, series.channel)?;
        if !grid.holds(region, reader.dataset().metadata()) {
            return Err(Error::Scene("the data has no such region".into()));
        }
        let read =
            reader.scan(grid, std::iter::once((series, region)), |_, samples| samples.clone()).try_next().await?;
        read.ok_or_else(|| Error::Machine("a read was dropped".into()))
    }

    fn reader(&self, volume: usize, time: u32, channel: u32) -> Result<&Reader, Error> {
        let has = |metadata: &Metadata| time < metadata.times && (channel as usize) < metadata.channels.len();
        let reader = self.readers.get(volume).filter(|reader| has(reader.dataset().metadata()));
        reader.ok_or_else(|| Error::Scene("the data has no such time point or channel".into()))
    }
}

impl Scene {
    /// Its view of these datasets without reading them. What it leaves open about contrast gets placeholders.
    ///
    /// # Errors
    /// If it does not fit the data.
    #[doc(hidden)]
    pub fn unmeasured_view(&self, datasets: &[&Metadata], size: [u32; 2]) -> Result<View, Error> {
        Ok(auto::unmeasured(datasets, self, size.into())?.0)
    }
}
