//! Reads any box of any level, stored or derived, through the chunk cache.

mod derived;

use std::{ops::Range, sync::Arc};

use async_lock::{Semaphore, SemaphoreGuardArc};
use brickyard_pyramid::{
    BoxFuture, Grid, Metadata, Read, Reduction, Region, Samples, Shareable, SourceError, with_samples,
};
use futures::{FutureExt, StreamExt, future::RemoteHandle, stream};
use glam::UVec3;

use crate::{
    Dataset, Executor, LevelCache, Shortfall, StreamError,
    budget::Shares,
    cache::{Chunk, ChunkCache, ChunkKey, Need},
};

/// For scanning a level that has no chunks.
const PIECE: UVec3 = UVec3::splat(64);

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

impl Series {
    /// What to ask the source for, to get the stored level under a grid.
    pub(crate) fn stored_level(self, metadata: &Metadata, grid: Grid) -> usize {
        metadata.max_level(grid.stored).filter(|_| self.reduction == Reduction::Max).unwrap_or(grid.stored)
    }
}

/// Reads one dataset within a RAM budget. Clones share the cache and the budget.
#[derive(Clone)]
pub struct Reader(Arc<Shared>);

impl PartialEq for Reader {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl std::fmt::Debug for Reader {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.dataset().fmt(formatter)
    }
}

struct Shared {
    dataset: Dataset,
    executor: Arc<dyn Executor>,
    /// Among those that share the cache and the permits.
    place: usize,
    cache: Arc<ChunkCache>,
    kept: Option<Arc<dyn LevelCache>>,
    shares: Shares,
    /// A task holds one while it reads.
    permits: Arc<Semaphore>,
}

impl Reader {
    /// # Errors
    /// If `ram` bytes are too few to read this data at all.
    pub fn new(
        dataset: &Dataset,
        executor: Arc<dyn Executor>,
        ram: u64,
        kept: Option<Arc<dyn LevelCache>>,
    ) -> Result<Self, StreamError> {
        Self::sharing(dataset, executor, ram, 1, kept)
    }

    /// One of `readers` that have equal parts of `ram`.
    ///
    /// # Errors
    /// As for [`Self::new`], with what all of them would need together.
    pub fn sharing(
        dataset: &Dataset,
        executor: Arc<dyn Executor>,
        ram: u64,
        readers: u64,
        kept: Option<Arc<dyn LevelCache>>,
    ) -> Result<Self, StreamError> {
        Ok(Self::pooled(std::slice::from_ref(dataset), executor, (ram, readers), kept)?.remove(0))
    }

    /// A reader for each dataset. They have one cache and one set of tasks, so many need no more RAM than the hungriest.
    ///
    /// # Errors
    /// As for [`Self::new`].
    pub fn together(
        datasets: &[Dataset],
        executor: Arc<dyn Executor>,
        ram: u64,
        kept: Option<Arc<dyn LevelCache>>,
    ) -> Result<Vec<Self>, StreamError> {
        Self::pooled(datasets, executor, (ram, 1), kept)
    }

    /// Within one of so many equal `parts` of `ram`.
    fn pooled(
        datasets: &[Dataset],
        executor: Arc<dyn Executor>,
        (ram, parts): (u64, u64),
        kept: Option<Arc<dyn LevelCache>>,
    ) -> Result<Vec<Self>, StreamError> {
        let Some(first) = datasets.first() else { return Ok(Vec::new()) };
        let too_small = |needed: u64| StreamError::Budget {
            name: first.name().into(),
            shortfall: Shortfall { given: ram, needed: needed.saturating_mul(parts) },
        };
        let shares = Shares::new(ram / parts, datasets).map_err(too_small)?;
        let is_remote = datasets.iter().any(|dataset| dataset.source().is_remote());
        let (cache, permits) =
            (Arc::new(ChunkCache::new(shares.cache_bytes, is_remote)), Arc::new(Semaphore::new(shares.tasks)));
        let reader = |(place, dataset): (usize, &Dataset)| {
            let (executor, cache, kept, permits) = (executor.clone(), cache.clone(), kept.clone(), permits.clone());
            Self(Arc::new(Shared { dataset: dataset.clone(), place, executor, cache, kept, shares, permits }))
        };
        Ok(datasets.iter().enumerate().map(reader).collect())
    }

    /// What it reads.
    pub fn dataset(&self) -> &Dataset {
        &self.0.dataset
    }

    /// What its cache of chunks holds, divided among the readers that have it [together](Self::together).
    pub fn cached_bytes(&self) -> u64 {
        self.0.cache.bytes() / Arc::strong_count(&self.0.cache) as u64
    }

    /// The part of its budget that is for finished pages.
    pub fn page_budget(&self) -> u64 {
        self.0.shares.page_bytes
    }

    /// Reads regions of a grid in parallel, best as [pieces](Self::piece), and gives what `digest` makes of each, in order.
    pub fn scan<R: Shareable + 'static>(
        &self,
        grid: Grid,
        pieces: impl Iterator<Item = (Series, Region)>,
        digest: impl Fn(Region, &Samples) -> R + Shareable + 'static,
    ) -> impl stream::Stream<Item = Result<R, SourceError>> {
        let (reader, digest) = (self.clone(), Arc::new(digest));
        let start = move |(series, region)| {
            let (task, digest) = (reader.clone(), digest.clone());
            reader.spawn(async move {
                let _permit = task.permit().await;
                Ok(digest(region, &task.read(grid, series, region).await?))
            })
        };
        stream::iter(pieces).map(start).buffered(2 * self.0.shares.tasks)
    }

    /// The size of the pieces in which a stored level is best scanned.
    pub fn piece(&self, level: usize) -> UVec3 {
        self.dataset().metadata().levels[level].chunk.unwrap_or(PIECE)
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
        self.read_for(Need::Lasting, grid, series, region).await
    }

    async fn read_for(&self, need: Need, grid: Grid, series: Series, region: Region) -> Result<Samples, SourceError> {
        let metadata = self.dataset().metadata();
        let Some(size) = grid.chunk(metadata) else { return self.read_uncached(grid, series, region).await };
        let mut samples = Samples::zeroed(metadata.sample_type, region.count() as usize);
        let plane = (series.channel - self.channels(grid, series).start) as usize;
        let mut gather = |(from, chunk): (Region, Chunk)| {
            chunk.get().inspect(|chunk| paste(from, chunk, plane, region, &mut samples));
        };
        if need == Need::Passing {
            let voxel = self.channels(grid, series).len() * metadata.sample_type.bytes();
            self.0.cache.expect_passing(region.tiles(size).count() * Region::whole(size).count() * voxel as u64);
        }
        let reader = self.clone();
        let chunks =
            region.tiles(size).positions().map(move |index| reader.clone().chunk(need, grid, series, index, size));
        if grid.is_derived() {
            self.share_out(chunks, gather).await?;
        } else {
            let mut chunks = stream::iter(chunks).buffer_unordered(self.0.shares.chunks_per_task);
            while let Some(chunk) = chunks.next().await {
                gather(chunk?);
            }
        }
        Ok(samples)
    }

    async fn read_uncached(&self, grid: Grid, series: Series, region: Region) -> Result<Samples, SourceError> {
        let (level, channels) =
            (series.stored_level(self.dataset().metadata(), grid), series.channel..series.channel + 1);
        self.dataset().read(Read { level, time: series.time, channels, region }).await
    }

    fn channels(&self, grid: Grid, series: Series) -> Range<u32> {
        if grid.is_derived() {
            series.channel..series.channel + 1
        } else {
            self.dataset().metadata().channel_group(series.channel)
        }
    }

    fn chunk(
        self,
        need: Need,
        grid: Grid,
        series: Series,
        index: UVec3,
        size: UVec3,
    ) -> BoxFuture<'static, Result<(Region, Chunk), SourceError>> {
        Box::pin(async move {
            let (dataset, channels) = (self.dataset(), self.channels(grid, series));
            let region = Region::tile(index, size, grid.extent(dataset.metadata()));
            let level = series.stored_level(dataset.metadata(), grid);
            let key = ChunkKey {
                dataset: self.0.place,
                grid,
                reduction: (grid.is_derived() || level != grid.stored).then_some(series.reduction),
                time: series.time,
                first_channel: channels.start,
                index,
            };
            let bytes = region.count() * (channels.len() * dataset.metadata().sample_type.bytes()) as u64;
            let chunk = self.0.cache.entry(key, bytes, need);
            let fill = async || match grid.is_derived() {
                false => dataset.read(Read { level, time: series.time, channels, region }).await,
                true => self.recall(grid, series, region).await,
            };
            chunk.get_or_try_init(fill).await?;
            Ok((region, chunk))
        })
    }
}

/// Copies what two regions share from one channel of `source`.
pub(crate) fn paste(from: Region, source: &Samples, plane: usize, to: Region, target: &mut Samples) {
    with_samples!(source, values => {
        let target = bytemuck::cast_slice_mut(target.as_bytes_mut());
        Region::copy_overlap(from, &values[plane * from.count() as usize..], to, target);
    });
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
