//! Cuts the making of a few levels into jobs, and a job into reads.

use std::cmp::Ordering;

use brickyard_pyramid::{Read, Region};
use glam::UVec3;
use itertools::{Itertools, iproduct};

use crate::{
    input::Input,
    plan::{Key, Plan, halved},
};

/// A chunk of the input that straddles two jobs is read by both. Jobs span this many such chunks, to make that rare.
const UNALIGNED_SPAN: u64 = 8;

pub struct Stage<'a> {
    pub plan: &'a Plan,
    pub input: &'a Input<'a>,
    /// The level that the input is. It is written too only if it is the source.
    pub input_level: usize,
    pub levels: &'a [usize],
    /// The sides of one read.
    pub piece: UVec3,
    /// The sides of one job.
    pub job: UVec3,
    /// The most channels of one job.
    pub channels: u32,
}

/// A box of a stage's input, whose shards no other job writes to.
pub struct Job(pub Read);

impl Job {
    pub fn values(&self) -> u64 {
        self.0.region.count().saturating_mul(self.0.channels.len() as u64)
    }
}

impl<'a> Stage<'a> {
    pub fn new(plan: &'a Plan, index: usize, input: &'a Input<'a>) -> Self {
        let (levels, stored) = (&plan.stages[index], &input.metadata().levels[0]);
        let piece = stored.chunk.unwrap_or(plan.chunk).min(stored.extent);
        let job = UVec3::from([0, 1, 2].map(|axis| {
            let [piece, least, extent] = [piece, plan.job, stored.extent].map(|sides| u64::from(sides[axis]));
            let is_aligned = least.is_multiple_of(piece) || piece.is_multiple_of(least);
            (if is_aligned { piece } else { piece * UNALIGNED_SPAN }).min(extent).next_multiple_of(least) as u32
        }));
        let channels = (input.metadata().channel_group(0).len() as u32).max(plan.planes);
        Self { plan, input, input_level: plan.input_of(index), levels, piece, job, channels }
    }

    /// The same for every run, whatever its budget.
    pub fn jobs(&self) -> impl Iterator<Item = Job> + Send {
        let metadata = self.input.metadata();
        let count = metadata.channels.len() as u32;
        let groups = (0..count).step_by(self.channels as usize);
        let tiles = Region::whole(metadata.extent()).tiles(self.job).positions();
        iproduct!(0..metadata.times, groups, tiles).map(move |(time, channel, tile)| {
            let region = Region::tile(tile, self.job, metadata.extent());
            Job(Read { level: 0, time, channels: channel..count.min(channel + self.channels), region })
        })
    }

    pub fn shards(&self, Job(job): &Job) -> impl Iterator<Item = Key> {
        iproduct!(self.levels.iter().copied(), job.channels.clone()).flat_map(|(level, channel)| {
            let (written, time) = (&self.plan.levels[level], job.time);
            let region = halved(job.region, written.halvings - self.plan.levels[self.input_level].halvings);
            region.tiles(written.shard).positions().map(move |index| Key { level, time, channel, index })
        })
    }

    /// The pieces that a job reads, in Z-order of the chunks that they start in, which leaves few chunks half full.
    pub fn pieces(&self, Job(job): &Job) -> impl Iterator<Item = Region> + Send + use<> {
        let (piece, extent, tiles) = (self.piece, self.input.metadata().extent(), job.region.tiles(self.piece));
        let [xs, ys, zs] = [0, 1, 2].map(|axis| {
            let chunk_of =
                |tile: &u32| (tile * piece[axis]).saturating_sub(job.region.start[axis]) / self.plan.chunk[axis];
            let runs = (tiles.start[axis]..tiles.end[axis]).chunk_by(chunk_of);
            runs.into_iter().filter_map(|(chunk, run)| Some((chunk, run.minmax().into_option()?))).collect_vec()
        });
        let groups = iproduct!(zs, ys, xs).map(|((k, z), (j, y), (i, x))| {
            (UVec3::new(i, j, k), Region { start: UVec3::new(x.0, y.0, z.0), end: UVec3::new(x.1, y.1, z.1) + 1 })
        });
        let groups = groups.sorted_by(|a, b| z_order(a.0, b.0));
        groups.flat_map(|(_, tiles)| tiles.positions()).map(move |tile| Region::tile(tile, piece, extent))
    }
}

/// The axis with the highest differing bit decides, and z before y before x.
fn z_order(a: UVec3, b: UVec3) -> Ordering {
    let axis = (0..3).max_by_key(|&axis| (a[axis] ^ b[axis]).checked_ilog2()).unwrap_or(0);
    a[axis].cmp(&b[axis])
}
