//! Reads any box of any level, stored or derived, through the chunk cache.

use std::{ops::Range, sync::Arc};

use async_lock::{Semaphore, SemaphoreGuardArc};
use brickyard_pyramid::{
    BoxFuture, Grid, Read, Reduction, Region, Sample, Samples, Shareable, SourceError, downsample, with_sample_type,
    with_samples,
};
use futures::{FutureExt, StreamExt, future::RemoteHandle, stream};
use glam::UVec3;

use crate::{
    Dataset, Executor, StreamError,
    budget::{DERIVED_CHUNK, Shares},
    cache::{Chunk, ChunkCache, ChunkKey},
};

/// One channel of one time point.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Series {
    /// The time point.
    pub time: u32,
    /// The channel.
    pub channel: u32,
    /// How its derived levels are made.
    pub reduction: Reduction,
}

/// Reads one dataset within a RAM budget. Clones share the cache and the budget.
#[derive(Clone)]
pub struct Reader(Arc<Shared>);

struct Shared {
    dataset: Dataset,
    executor: Arc<dyn Executor>,
    cache: ChunkCache,
    shares: Shares,
    /// A task holds one while it reads.
    permits: Arc<Semaphore>,
}

impl Reader {
    /// # Errors
    /// If `ram` bytes are too few to read this data at all.
    pub fn new(dataset: &Dataset, executor: Arc<dyn Executor>, ram: u64) -> Result<Self, StreamError> {
        let too_small = |needed| StreamError::Budget { name: dataset.name().into(), given: ram, needed };
        let shares = Shares::new(ram, dataset.metadata()).map_err(too_small)?;
        let (cache, permits) = (ChunkCache::new(shares.cache_bytes), Arc::new(Semaphore::new(shares.tasks)));
        Ok(Self(Arc::new(Shared { dataset: dataset.clone(), executor, cache, shares, permits })))
    }

    /// What it reads.
    pub fn dataset(&self) -> &Dataset {
        &self.0.dataset
    }

    pub(crate) fn shares(&self) -> Shares {
        self.0.shares
    }

    /// Reads [pieces](Self::piece) of a stored level in parallel, and gives what `digest` makes of each, in order.
    pub fn scan<R: Shareable + 'static>(
        &self,
        level: usize,
        pieces: impl Iterator<Item = (Series, Region)>,
        digest: impl Fn(Region, &Samples) -> R + Shareable + 'static,
    ) -> impl stream::Stream<Item = Result<R, SourceError>> {
        let (reader, digest) = (self.clone(), Arc::new(digest));
        let start = move |(series, region)| {
            let (task, digest) = (reader.clone(), digest.clone());
            reader.spawn(async move {
                let _permit = task.permit().await;
                Ok(digest(region, &task.read(Grid::stored(level), series, region).await?))
            })
        };
        stream::iter(pieces).map(start).buffered(2 * self.0.shares.tasks)
    }

    /// The size of the pieces in which a stored level is best scanned.
    pub fn piece(&self, level: usize) -> UVec3 {
        self.dataset().metadata().levels[level].chunk.unwrap_or(DERIVED_CHUNK)
    }

    /// Runs a task on the executor until it ends or the handle is dropped.
    pub(crate) fn spawn<R: Shareable + 'static>(&self, task: impl Future<Output = R> + Task) -> RemoteHandle<R> {
        let (remote, handle) = task.remote_handle();
        self.0.executor.spawn(Box::pin(remote));
        handle
    }

    pub(crate) async fn permit(&self) -> SemaphoreGuardArc {
        self.0.permits.acquire_arc().await
    }

    /// The values of a region. The caller holds a [permit](Self::permit).
    pub(crate) async fn read(&self, grid: Grid, series: Series, region: Region) -> Result<Samples, SourceError> {
        let metadata = self.dataset().metadata();
        let derived = grid.finer().is_some();
        let Some(size) = (if derived { Some(DERIVED_CHUNK) } else { metadata.levels[grid.stored].chunk }) else {
            let channels = series.channel..series.channel + 1;
            return self.dataset().read(Read { level: grid.stored, time: series.time, channels, region }).await;
        };

        let mut samples = Samples::zeroed(metadata.sample_type, region.count() as usize);
        let plane = (series.channel - self.channels(grid, series).start) as usize;
        let mut paste = |(from, chunk): (Region, Chunk)| {
            with_sample_type!(metadata.sample_type, T => {
                let values = chunk.get().and_then(T::slice).unwrap_or_default();
                let target = bytemuck::cast_slice_mut(samples.as_bytes_mut());
                Region::copy_overlap(from, &values[plane * from.count() as usize..], region, target);
            });
        };
        let indices = region.tiles(size).positions();
        if derived {
            // One coarse chunk can stand on all of the data, so idle workers are asked to help.
            let mut helpers = Vec::new();
            for index in indices {
                let chunk = self.clone().chunk(grid, series, index, size);
                match self.0.permits.try_acquire_arc() {
                    Some(permit) => helpers.push(self.spawn(chunk.inspect(|_| drop(permit)))),
                    None => paste(chunk.await?),
                }
            }
            for helper in helpers {
                paste(helper.await?);
            }
        } else {
            let reader = self.clone();
            let chunks = stream::iter(indices).map(move |index| reader.clone().chunk(grid, series, index, size));
            let mut chunks = chunks.buffer_unordered(self.0.shares.chunks_per_task);
            while let Some(chunk) = chunks.next().await {
                paste(chunk?);
            }
        }
        Ok(samples)
    }

    fn channels(&self, grid: Grid, series: Series) -> Range<u32> {
        match grid.finer() {
            Some(_) => series.channel..series.channel + 1,
            None => self.dataset().metadata().channel_group(series.channel),
        }
    }

    fn chunk(
        self,
        grid: Grid,
        series: Series,
        index: UVec3,
        size: UVec3,
    ) -> BoxFuture<'static, Result<(Region, Chunk), SourceError>> {
        Box::pin(async move {
            let (dataset, channels) = (self.dataset(), self.channels(grid, series));
            let region = Region::tile(index, size, grid.extent(dataset.metadata()));
            let key = ChunkKey {
                grid,
                reduction: grid.finer().map(|_| series.reduction),
                time: series.time,
                first_channel: channels.start,
                index,
            };
            let bytes = region.count() * (channels.len() * dataset.metadata().sample_type.bytes()) as u64;
            let chunk = self.0.cache.entry(key, bytes);
            let fill = async || match grid.finer() {
                None => dataset.read(Read { level: grid.stored, time: series.time, channels, region }).await,
                Some((finer, axes)) => {
                    let factor = UVec3::from(axes) + 1;
                    let end = (region.end * factor).min(finer.extent(dataset.metadata()));
                    let under = Region { start: region.start * factor, end };
                    let samples = self.read(finer, series, under).await?;
                    Ok(
                        with_samples!(samples, values => downsample(values, under.size(), axes, series.reduction).into()),
                    )
                }
            };
            chunk.get_or_try_init(fill).await?;
            Ok((region, chunk))
        })
    }
}

/// A future that the executor can take.
#[cfg(not(target_family = "wasm"))]
pub(crate) trait Task: Send + 'static {}
#[cfg(not(target_family = "wasm"))]
impl<T: Send + 'static> Task for T {}
#[cfg(target_family = "wasm")]
pub(crate) trait Task: 'static {}
#[cfg(target_family = "wasm")]
impl<T: 'static> Task for T {}
