//! What is found out about datasets without drawing them.

use brickyard_pyramid::{Grid, Region, Samples};
use brickyard_streaming::{Reader, Series};
use futures::TryStreamExt;
use serde::{Deserialize, Serialize};

use crate::{
    Dataset, Error, Options, Scene, View,
    auto::{self, Look},
    source::Metadata,
};

const BINS: usize = 256;
/// A few hot pixels must not squeeze all other values into one bin.
const BINNED: f64 = 0.9999;

/// Reads some datasets within one RAM budget. Clones share it, and their cache.
#[derive(Clone)]
pub struct Survey {
    pub(crate) readers: Vec<Reader>,
    pub(crate) memory: auto::Memory,
}

/// How often values occur, in a sample of one channel at full resolution.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Histogram {
    /// The least and the greatest finite real value in the sample.
    pub extremes: [f64; 2],
    /// What the bins span.
    pub range: [f64; 2],
    /// Of equal bins. There are none if no value is finite.
    pub counts: Vec<u32>,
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
        let mut values = auto::sample(reader, time, channel).await?;
        values.sort_unstable_by(f64::total_cmp);
        let (Some(&low), Some(&highest)) = (values.first(), values.last()) else { return Ok(Histogram::default()) };
        let high = Some(values[(values.len() as f64 * BINNED) as usize]).filter(|&high| high > low).unwrap_or(highest);
        // Whole numbers are shared out evenly only among bins of a whole width.
        let is_whole = values.iter().all(|value| value.fract() == 0.0);
        let width = if is_whole || low == high {
            ((high - low + 1.0) / BINS as f64).ceil()
        } else {
            (high - low) / BINS as f64
        };
        let mut counts = vec![0; (((high - low) / width) as usize + 1).min(BINS)];
        let last = counts.len() - 1;
        for value in values.iter().take_while(|&&value| value <= high) {
            counts[(((value - low) / width) as usize).min(last)] += 1;
        }
        Ok(Histogram { extremes: [low, highest], range: [low, low + width * counts.len() as f64], counts })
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
    pub fn unmeasured_view(&self, datasets: &[&Metadata], size: [u32; 2]) -> Result<View, Error> {
        Ok(auto::unmeasured(datasets, self, size.into())?.0)
    }
}
