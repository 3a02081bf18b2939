//! A bounded look at one channel, from which contrast and framing are chosen.

use brickyard_pyramid::{Metadata, Read, Reduction, Region, Rescale, Sample, with_samples};
use brickyard_streaming::{Reader, Series};
use futures::TryStreamExt;
use glam::UVec3;

use crate::{Dataset, Error};

/// The finest stored level with no more voxels than this is looked at.
const SMALL_LEVEL: u64 = 1 << 21;
/// Where even the coarsest is larger than this, pieces spread over it stand for it.
const MOST_READ: u64 = 1 << 26;
/// About this many values are kept.
const KEPT: u64 = 1 << 19;
const BLOCK: UVec3 = UVec3::splat(8);
/// Along each axis.
const KNOWN_BLOCKS: u32 = 32;
/// Multiples of it spread evenly, and never fall into step with rows or planes.
const GOLDEN: f64 = 0.618_033_988_749_895;

pub(super) struct Overview {
    /// Finite real values.
    pub(super) values: Vec<f64>,
    /// Small boxes with their highest real values, if the overview [is complete](Self::is_complete).
    pub(super) blocks: Option<Vec<(Region, f64)>>,
}

impl Overview {
    /// Whether it sees every voxel at full resolution. Anything less could miss a thin structure.
    pub(super) fn is_complete(metadata: &Metadata) -> bool {
        level(metadata) == 0 && Region::whole(metadata.extent()).count() <= MOST_READ
    }

    pub(super) async fn read(reader: &Reader, time: u32, channel: u32) -> Result<Self, Error> {
        let metadata = reader.dataset().metadata();
        let (level, rescale, complete) = (level(metadata), metadata.rescale, Self::is_complete(metadata));
        let (extent, piece) = (metadata.levels[level].extent, reader.piece(level));
        let (voxels, grid) = (Region::whole(extent).count(), Region::whole(extent).tiles(piece));
        let indices: Vec<_> = if voxels <= MOST_READ {
            grid.positions().collect()
        } else {
            let count = (MOST_READ / Region::whole(piece.min(extent)).count()).clamp(1, grid.count());
            (0..count).map(|n| spread(n, count, grid.end)).collect()
        };
        let one_in = voxels.min(MOST_READ).div_ceil(KEPT) as usize;

        let series = Series { time, channel, reduction: Reduction::Mean };
        let reads = indices.into_iter().map(|index| (series, Region::tile(index, piece, extent)));
        let mut pieces = reader.scan(level, reads, move |region, samples| {
            with_samples!(samples, values => Self {
                values: some_of(values, one_in, rescale),
                blocks: complete.then(|| block_maxima(values, region, rescale)),
            })
        });
        let (mut values, mut blocks) = (Vec::new(), Vec::new());
        while let Some(piece) = pieces.try_next().await? {
            values.extend(piece.values);
            blocks.extend(piece.blocks.into_iter().flatten());
        }
        Ok(Self { values, blocks: complete.then_some(blocks) })
    }
}

/// Boxes that cover the volume, each with the highest real value that the source cannot rule out without reading.
pub(super) fn known_blocks(dataset: &Dataset, time: u32, channel: u32) -> Vec<(Region, f64)> {
    let (extent, rescale) = (dataset.metadata().extent(), dataset.metadata().rescale);
    let highest = |region| {
        let bounds = dataset.source().bounds(&Read { level: 0, time, channels: channel..channel + 1, region })?;
        Some(rescale.apply(bounds.min).max(rescale.apply(bounds.max)))
    };
    let size = (extent - 1) / KNOWN_BLOCKS + 1;
    let blocks = Region::whole(extent).tiles(size).positions().map(|index| Region::tile(index, size, extent));
    blocks.map(|block| (block, highest(block).unwrap_or(f64::MAX))).collect()
}

fn level(metadata: &Metadata) -> usize {
    let small = metadata.levels.iter().position(|level| Region::whole(level.extent).count() <= SMALL_LEVEL);
    small.unwrap_or(metadata.levels.len() - 1)
}

/// Point `n` of `count` that cover a grid evenly.
fn spread(n: u64, count: u64, grid: UVec3) -> UVec3 {
    let n = n as f64 + 0.5;
    (glam::dvec3(n * GOLDEN, n * std::f64::consts::SQRT_2, n / count as f64).fract() * grid.as_dvec3()).as_uvec3()
}

fn some_of<T: Sample>(values: &[T], one_in: usize, rescale: Rescale) -> Vec<f64> {
    let pick = |(n, run): (usize, &[T])| run[((n as f64 * GOLDEN).fract() * run.len() as f64) as usize].to_f64();
    values
        .chunks(one_in)
        .enumerate()
        .map(pick)
        .map(|stored| rescale.apply(stored))
        .filter(|real| real.is_finite())
        .collect()
}

fn block_maxima<T: Sample>(values: &[T], region: Region, rescale: Rescale) -> Vec<(Region, f64)> {
    let block = |index| Region::tile(index, BLOCK, region.end).intersection(region);
    let maximum = |block: Region| {
        let rows = Region { end: block.end.with_x(block.start.x + 1), ..block }.positions();
        let voxels = rows.flat_map(|row| &values[region.index_of(row)..][..block.size().x as usize]);
        voxels
            .map(|stored| rescale.apply(stored.to_f64()))
            .fold(f64::MIN, |max, real| if real > max { real } else { max })
    };
    region.tiles(BLOCK).positions().map(block).map(|block| (block, maximum(block))).collect()
}
