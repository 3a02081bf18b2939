//! Makes the chunks of levels that are not stored.

use std::sync::Arc;

use brickyard_pyramid::{BoxFuture, Grid, Read, Region, Samples, Shareable, SourceError, downsample, with_samples};
use futures::{FutureExt, StreamExt, stream::FuturesUnordered};
use glam::UVec3;

use super::{Reader, Series, paste};
use crate::{cache::Need, kept, preview::Lattice};

impl Reader {
    /// A derived chunk, from the host's cache if it is there.
    pub(super) async fn recall(&self, grid: Grid, series: Series, region: Region) -> Result<Samples, SourceError> {
        let Some(cache) = &self.0.kept else { return self.derive(grid, series, region).await };
        let Some(key) = kept::key(self.dataset(), &**cache, (grid, series, region)).await? else {
            return self.derive(grid, series, region).await;
        };
        let mut samples = Samples::zeroed(self.dataset().metadata().sample_type, region.count() as usize);
        if !cache.load(key, samples.as_bytes_mut()).await {
            samples = self.derive(grid, series, region).await?;
            cache.store(key, samples.as_bytes()).await;
        }
        Ok(samples)
    }

    async fn derive(&self, grid: Grid, series: Series, region: Region) -> Result<Samples, SourceError> {
        let metadata = self.dataset().metadata();
        let read = Read { level: grid.stored, time: series.time, channels: series.channel..series.channel + 1, region };
        if let Some(elsewhere) = self.dataset().source().derive(grid, series.reduction, read) {
            return elsewhere.await;
        }
        let Some((finer, axes)) = grid.finer(metadata) else { return self.guess(grid, series, region).await };
        let factor = UVec3::from(axes) + 1;
        let under = Region { start: region.start * factor, end: (region.end * factor).min(finer.extent(metadata)) };
        let samples = self.read_for(Need::Passing, finer, series, under).await?;
        Ok(with_samples!(samples, values => downsample(values, under.size(), axes, series.reduction).into()))
    }

    /// All of the finest preview.
    async fn guess(&self, grid: Grid, series: Series, whole: Region) -> Result<Samples, SourceError> {
        let (lattice, dataset) = (Arc::new(Lattice::new(self.dataset(), grid)), self.dataset());
        let in_chunks = dataset.source().grain(grid.stored) == dataset.metadata().levels[grid.stored].chunk;
        let pieces = lattice.pieces().into_iter().map(|piece| -> BoxFuture<'static, _> {
            let (reader, lattice) = (self.clone(), lattice.clone());
            Box::pin(async move {
                let samples = match in_chunks {
                    true => reader.read(Grid::stored(grid.stored), series, piece).await?,
                    false => reader.read_uncached(grid, series, piece).await?,
                };
                Ok(with_samples!(samples, values => {
                    let (part, picked) = lattice.pick(piece, values);
                    (part, Samples::from(picked))
                }))
            })
        });
        let mut preview = Samples::zeroed(dataset.metadata().sample_type, whole.count() as usize);
        let pieces: Vec<_> = pieces.collect();
        self.share_out(pieces.into_iter(), |(part, samples)| paste(part, &samples, 0, whole, &mut preview)).await?;
        Ok(preview)
    }

    /// One coarse chunk can stand on all of the data, so idle workers are asked to help with its parts.
    pub(super) async fn share_out<T: Shareable + 'static>(
        &self,
        parts: impl Iterator<Item = BoxFuture<'static, Result<T, SourceError>>>,
        mut gather: impl FnMut(T),
    ) -> Result<(), SourceError> {
        let mut helpers = FuturesUnordered::new();
        for part in parts {
            match self.0.permits.try_acquire_arc() {
                Some(permit) => helpers.push(self.spawn(part.inspect(|_| drop(permit)))),
                None => gather(part.await?),
            }
            // What is finished holds memory that no permit covers.
            while let Some(Some(done)) = helpers.next().now_or_never() {
                gather(done?);
            }
        }
        while let Some(done) = helpers.next().await {
            gather(done?);
        }
        Ok(())
    }
}
