//! A bounded look at one channel, from which contrast and framing are chosen.

use brickyard_pyramid::{
    Grid, Metadata, PageShape, Read, Reduction, Region, Rescale, Sample, StoredLevel, with_samples,
};
use brickyard_streaming::{Reader, Series};
use futures::TryStreamExt;
use glam::UVec3;

use super::Look;
use crate::{Dataset, Error};

/// A volume with no coarser level is read whole up to this many voxels, and sampled to that many beyond.
const MOST_READ: u64 = 1 << 26;
/// Where a coarser level shows what is worth reading, this many are enough.
const GUIDED_READ: u64 = 1 << 22;
/// The finest level with no more voxels than this is the guide.
const GUIDE: u64 = 1 << 18;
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
        Region::whole(metadata.extent()).count() <= most_read(metadata)
    }

    /// The coarsest level alone, which the first frame needs anyway.
    pub(super) async fn glance(reader: &Reader, time: u32, channel: u32) -> Result<Self, Error> {
        let (_, mut values) = coarsest(reader, time, channel, true).await?;
        values.retain(|value| value.is_finite());
        Ok(Self { values, blocks: None })
    }

    /// A window for a mean projection, from those of the coarsest level along its three axes.
    pub(super) async fn mean_window(
        reader: &Reader,
        time: u32,
        channel: u32,
        look: Look,
    ) -> Result<Option<[f64; 2]>, Error> {
        let (whole, values) = coarsest(reader, time, channel, look == Look::Glance).await?;
        let lines = UVec3::AXES.into_iter().filter(|axis| whole.end.dot(*axis) > 1).flat_map(|axis| {
            let starts = Region::whole(whole.end * (1 - axis) + axis).positions();
            starts.map(move |start| (0..whole.end.dot(axis)).map(move |along| whole.index_of(start + along * axis)))
        });
        let means = lines.map(|line| {
            let finite = line.map(|at| values[at]).filter(|value| value.is_finite());
            finite.clone().sum::<f64>() / finite.count() as f64
        });
        let (low, high) = means.fold((f64::MAX, f64::MIN), |(low, high), mean| (low.min(mean), high.max(mean)));
        // Finer levels peak higher.
        Ok((low < high).then_some([low, high + 0.2 * (high - low)]))
    }

    /// Values come from full resolution, since averaging hides the noise and dims what is thin.
    pub(super) async fn read(reader: &Reader, time: u32, channel: u32) -> Result<Self, Error> {
        let metadata = reader.dataset().metadata();
        let (rescale, complete) = (metadata.rescale, Self::is_complete(metadata));
        let (extent, piece) = (metadata.extent(), reader.piece(0));
        let (piece_voxels, grid) = (Region::whole(piece.min(extent)).count(), Region::whole(extent).tiles(piece));
        let indices: Vec<_> = if complete {
            grid.positions().collect()
        } else {
            let count = (most_read(metadata) / piece_voxels).max(4).min(grid.count());
            let bright = bright_places(reader, time, channel, count / 2).await?;
            let rest = count - bright.len() as u64;
            bright.into_iter().map(|voxel| voxel / piece).chain((0..rest).map(|n| spread(n, rest, grid.end))).collect()
        };
        let one_in = (indices.len() as u64 * piece_voxels).div_ceil(KEPT) as usize;

        let series = Series { time, channel, reduction: Reduction::Mean };
        let reads = indices.into_iter().map(|index| (series, Region::tile(index, piece, extent)));
        let mut pieces = reader.scan(Grid::stored(0), reads, move |region, samples| {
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

/// The real values of the coarsest level, or of its preview.
async fn coarsest(reader: &Reader, time: u32, channel: u32, preview: bool) -> Result<(Region, Vec<f64>), Error> {
    let (dataset, reduction) = (reader.dataset(), Reduction::Mean);
    let levels = dataset.pyramid(PageShape::cube(32), 0, reduction).map(|pyramid| pyramid.levels).unwrap_or_default();
    let grid = levels.iter().map(|level| level.grid).rfind(|grid| preview || !grid.preview).unwrap_or(Grid::stored(0));
    let (whole, rescale) = (Region::whole(grid.extent(dataset.metadata())), dataset.metadata().rescale);
    let real = move |_, samples: &_| with_samples!(samples, values => values.iter().map(|value| rescale.apply(value.to_f64())).collect::<Vec<_>>());
    let read = (Series { time, channel, reduction }, whole);
    Ok((whole, reader.scan(grid, std::iter::once(read), real).try_concat().await?))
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

fn guide(metadata: &Metadata) -> Option<usize> {
    let voxels = |level: usize| Region::whole(metadata.levels[level].extent).count();
    let coarser = 1..metadata.levels.len();
    coarser
        .clone()
        .find(|&level| voxels(level) <= GUIDE)
        .or(coarser.last().filter(|&level| voxels(level) <= GUIDED_READ))
}

fn most_read(metadata: &Metadata) -> u64 {
    if guide(metadata).is_some() { GUIDED_READ } else { MOST_READ }
}

/// Up to `count` full-resolution voxels from among the brightest parts, since an even spread can miss a small subject.
async fn bright_places(reader: &Reader, time: u32, channel: u32, count: u64) -> Result<Vec<UVec3>, Error> {
    let metadata = reader.dataset().metadata();
    let Some(level) = guide(metadata) else { return Ok(Vec::new()) };
    let (StoredLevel { extent, scale, offset, .. }, piece, rescale) =
        (metadata.levels[level], reader.piece(level), metadata.rescale);
    let series = Series { time, channel, reduction: Reduction::Mean };
    let reads =
        Region::whole(extent).tiles(piece).positions().map(|index| (series, Region::tile(index, piece, extent)));
    let voxels = reader.scan(Grid::stored(level), reads, move |region, samples| {
        let real = |index| samples.get(index).map(|stored| rescale.apply(stored)).filter(|real| real.is_finite());
        region.positions().enumerate().filter_map(|(index, at)| Some((at, real(index)?))).collect::<Vec<_>>()
    });
    let mut voxels = voxels.try_concat().await?;
    voxels.sort_by(|(_, a), (_, b)| b.total_cmp(a));
    // The ranks 0, 3, 15 and so on: the very brightest may be dust.
    let ranks = (0..count.min(16)).map(|n| (1 << (2 * n)) - 1);
    let place =
        |&(at, _): &(UVec3, f64)| ((at.as_dvec3() + 0.5) * scale + offset).as_uvec3().min(metadata.extent() - 1);
    Ok(ranks.filter_map(|rank: usize| voxels.get(rank).map(place)).collect())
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
