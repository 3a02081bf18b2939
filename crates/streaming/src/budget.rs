//! How a RAM budget is shared out.
//!
//! The number of running tasks is limited by what the hungriest could hold, so none ever waits for memory while
//! holding some, and the budget cannot deadlock.

use brickyard_pyramid::{Metadata, PageShape, Pyramid, Region};
use glam::UVec3;

use crate::Dataset;

/// More would only queue up behind the cores, or behind a server.
const MOST_TASKS: u64 = 64;
/// Room for a page while it is gathered, encoded and summarised.
const PAGE_WORK: u64 = 1 << 20;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Shares {
    /// For the chunk cache.
    pub(crate) cache_bytes: u64,
    /// For finished pages that wait to be uploaded.
    pub(crate) page_bytes: u64,
    /// How many tasks may read at once.
    pub(crate) tasks: usize,
    /// How many stored chunks one task may read at once.
    pub(crate) chunks_per_task: usize,
}

impl Shares {
    /// For tasks that may read any of these datasets, or else the least budget that would do.
    pub(crate) fn new(ram: u64, datasets: &[Dataset]) -> Result<Self, u64> {
        let all = || datasets.iter().map(Dataset::metadata);
        let chunks = all().flat_map(|metadata| (0..metadata.levels.len()).map(|level| metadata.chunk_bytes(level)));
        let largest = chunks.fold(1, u64::max);
        // A chunk exists both encoded and decoded for a moment.
        let per_chunk = largest.saturating_mul(2);
        let own = all().map(deriving_bytes).fold(0, u64::max) + PAGE_WORK;
        let for_tasks = ram / 4;
        let least = per_chunk.saturating_add(own);
        let page_bytes = ram / 8;
        if least > ram - page_bytes {
            return Err(least.saturating_add(least / 7 + 8));
        }
        let chunks_per_task = (for_tasks / MOST_TASKS / per_chunk).clamp(1, 8);
        let per_task = chunks_per_task * per_chunk + own;
        let tasks = (for_tasks / per_task).clamp(1, MOST_TASKS);
        Ok(Self {
            cache_bytes: ram - page_bytes - tasks * per_task,
            page_bytes,
            tasks: tasks as usize,
            chunks_per_task: chunks_per_task as usize,
        })
    }
}

/// What one task holds while it derives the costliest chunk: a finer box for each halving on the way.
fn deriving_bytes(metadata: &Metadata) -> u64 {
    let pyramids =
        [Pyramid::new, Pyramid::of_maxima].into_iter().filter_map(|new| new(metadata, PageShape::cube(32), 0));
    let held = |grid| {
        let steps = std::iter::successors(Some((grid, UVec3::ONE)), |(grid, _): &(brickyard_pyramid::Grid, _)| {
            let (finer, axes) = grid.finer(metadata)?;
            Some((finer, (grid.chunk(metadata)? << UVec3::from(axes)).min(finer.extent(metadata))))
        });
        steps.map(|(_, finer_box)| Region::whole(finer_box).count()).sum::<u64>()
    };
    let voxels = pyramids
        .flat_map(|pyramid| pyramid.with_previews(metadata).levels)
        .map(|level| held(level.grid))
        .fold(0, u64::max);
    // The result, and its packed copy for the disk, are a quarter more.
    voxels * metadata.sample_type.bytes() as u64 * 5 / 4
}
