//! How a RAM budget is shared out.
//!
//! The number of running tasks is limited by what the hungriest could hold, so none ever waits for memory while
//! holding some, and the budget cannot deadlock.

use brickyard_pyramid::{Metadata, Region};
use glam::UVec3;

/// The unit in which derived levels are computed and cached.
pub(crate) const DERIVED_CHUNK: UVec3 = UVec3::splat(64);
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
    /// Or the least budget that would do.
    pub(crate) fn new(ram: u64, metadata: &Metadata) -> Result<Self, u64> {
        let largest = (0..metadata.levels.len()).map(|level| metadata.chunk_bytes(level)).fold(1, u64::max);
        // A chunk exists both encoded and decoded for a moment.
        let per_chunk = largest.saturating_mul(2);
        let own = deriving_bytes(metadata) + PAGE_WORK;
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

/// What one task holds while it derives a chunk of the coarsest level: a finer box for each halving on the way.
fn deriving_bytes(metadata: &Metadata) -> u64 {
    let voxel = metadata.sample_type.bytes() as u64;
    let finer_box = |halvings: u32| {
        let extent = ((metadata.extent() - 1) >> halvings) + 1;
        Region::whole(extent.min(2 * DERIVED_CHUNK)).count() * voxel * 9 / 8
    };
    // The longest run of halvings is the widest gap between stored levels, or that from the last to one page.
    let sides = metadata.levels.iter().map(|level| level.extent).chain([UVec3::splat(32)]).collect::<Vec<_>>();
    let gap = |pair: &[UVec3]| (pair[0] / pair[1]).max_element().next_power_of_two().ilog2();
    let halvings = sides.windows(2).map(gap).fold(0, u32::max) + 1;
    (0..halvings).map(finer_box).sum()
}
