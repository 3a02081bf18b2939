//! Exact statistics of a dataset.

use std::sync::Arc;

use brickyard_pyramid::{Grid, Reduction, Region, Sample, ValueRange, with_samples};
use brickyard_streaming::{Reader, Series};
use futures::TryStreamExt;

use crate::{Dataset, Error, Executor};

/// Of the finite real values of all channels and time points, at full resolution.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Statistics {
    /// The lowest.
    pub min: f64,
    /// The highest.
    pub max: f64,
    /// Their mean.
    pub mean: f64,
}

#[derive(Clone, Copy)]
struct Tally {
    range: ValueRange,
    sum: f64,
    count: u64,
}

impl Tally {
    const NONE: Self = Self { range: ValueRange::EMPTY, sum: 0.0, count: 0 };

    fn of<T: Sample>(values: &[T]) -> Self {
        let finite = values.iter().map(|value| value.to_f64()).filter(|value| value.is_finite());
        finite
            .map(|value| Self { range: ValueRange { min: value, max: value }, sum: value, count: 1 })
            .fold(Self::NONE, Self::add)
    }

    fn add(self, other: Self) -> Self {
        Self { range: self.range.union(other.range), sum: self.sum + other.sum, count: self.count + other.count }
    }
}

impl Statistics {
    /// Reads all the data, within `ram` bytes. Gives `None` if no value is finite. `progress` is told the fraction done.
    ///
    /// # Errors
    /// If the data cannot be read, or the budget is too small for its chunks.
    pub async fn measure(
        dataset: &Dataset,
        executor: Arc<dyn Executor>,
        ram: u64,
        mut progress: impl FnMut(f64),
    ) -> Result<Option<Self>, Error> {
        let (reader, metadata) = (Reader::new(dataset, executor, ram, None)?, dataset.metadata());
        let (piece, extent, channels) = (reader.piece(0), metadata.extent(), metadata.channels.len() as u32);
        let pieces = Region::whole(extent).tiles(piece);
        // Channels go innermost, since they may share a chunk.
        let reads = (0..metadata.times).flat_map(|time| pieces.positions().map(move |index| (time, index))).flat_map(
            |(time, index)| {
                (0..channels).map(move |channel| {
                    (Series { time, channel, reduction: Reduction::Mean }, Region::tile(index, piece, extent))
                })
            },
        );
        let all = pieces.count() as f64 * f64::from(metadata.times) * f64::from(channels);
        let mut tallies =
            reader.scan(Grid::stored(0), reads, |_, samples| with_samples!(samples, values => Tally::of(values)));
        let (mut total, mut done) = (Tally::NONE, 0.0);
        while let Some(tally) = tallies.try_next().await? {
            (total, done) = (total.add(tally), done + 1.0);
            progress(done / all);
        }
        let [a, b, mean] = [total.range.min, total.range.max, total.sum / total.count as f64]
            .map(|stored| metadata.rescale.apply(stored));
        Ok((total.count > 0).then_some(Self { min: a.min(b), max: a.max(b), mean }))
    }
}
