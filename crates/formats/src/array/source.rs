//! An [`Image`] as a [`Source`]: the one place where a file's axis order becomes channel, z, y, x.

use std::ops::Range;

use brickyard_pyramid::{BoxFuture, Metadata, Read, Samples, Source, StoredLevel, ValueRange};
use glam::{DVec3, UVec3};
use itertools::Itertools;

use super::{
    ArrayLevel, Axis, Block, Image,
    copy::{Walk, copy_box},
    count, flat, lengths, strides,
};
use crate::{
    Result, limits,
    store::{Digest, Location},
};

pub struct ArraySource {
    image: Image,
    metadata: Metadata,
    /// The stored axes, in the order in which they are delivered.
    order: Vec<usize>,
    input: Location,
    /// What every stamp begins with. Without it, there are none.
    basis: Option<Digest>,
}

impl ArraySource {
    pub fn new(image: Image, input: Location) -> Result<Self> {
        let metadata = describe(&image).map_err(|cause| input.error(cause))?;
        let order = (0..image.axes.len()).sorted_by_key(|&position| image.axes[position]).collect();
        Ok(Self { image, metadata, order, input, basis: None })
    }

    /// Lets it give stamps. They cover `choices`, and everything that was opened to make the image.
    pub fn with_stamps(self, choices: Digest) -> Result<Self> {
        let axes: String = self.image.axes.iter().map(|axis| axis.letter()).collect();
        let add = |opened: Digest| opened.number(choices.0).bytes(axes).bytes(self.image.sample_type.name());
        Ok(Self { basis: self.input.digest_of_opened()?.map(add), ..self })
    }

    /// Has a level read in any region, and so keeps it out of the chunk cache.
    pub fn leave_unchunked(&mut self, level: usize) {
        self.metadata.levels[level].chunk = None;
    }

    /// The box of the stored array that a read asks for.
    fn bounds(&self, read: &Read) -> Vec<Range<u64>> {
        let samples = self.image.length(Axis::Sample);
        let (first, last) = (u64::from(read.channels.start), u64::from(read.channels.end) - 1);
        let (start, end) = (read.region.start.as_u64vec3(), read.region.end.as_u64vec3());
        let range = |axis: &Axis| match axis {
            Axis::Time => u64::from(read.time)..u64::from(read.time) + 1,
            Axis::Channel => first / samples..last / samples + 1,
            Axis::Sample if first / samples < last / samples => 0..samples,
            Axis::Sample => first % samples..last % samples + 1,
            Axis::Z => start.z..end.z,
            Axis::Y => start.y..end.y,
            Axis::X => start.x..end.x,
        };
        self.image.axes.iter().map(range).collect()
    }

    async fn gather(&self, read: Read) -> Result<Samples> {
        let wanted = self.bounds(&read);
        let shape = lengths(&wanted);
        let in_order = self.order.iter().filter(|&&position| shape[position] > 1).is_sorted();
        let mut gathered = None;
        for piece in pieces(self.image.level(read.level), &wanted) {
            let block = self.image.reader.read(read.level, &piece).await?;
            if in_order && piece == wanted && block.shape == shape {
                return Ok(block.samples);
            }
            let target =
                gathered.get_or_insert_with(|| Samples::zeroed(self.image.sample_type, count(&shape) as usize));
            self.copy_overlap(&block, &piece, target, &wanted);
        }
        gathered.ok_or_else(|| self.input.error("an empty region was asked for"))
    }

    fn copy_overlap(&self, block: &Block, piece: &[Range<u64>], target: &mut Samples, wanted: &[Range<u64>]) {
        let from_strides = strides(&block.shape);
        let shape = lengths(wanted);
        let to_strides = strides(&self.order.iter().map(|&position| shape[position]).collect_vec());
        let (mut from, mut to, mut walks) = (0, 0, Vec::new());
        for (&position, to_stride) in self.order.iter().zip(to_strides) {
            let (piece, wanted, from_stride) = (&piece[position], &wanted[position], from_strides[position]);
            let start = piece.start.max(wanted.start);
            from += (start - piece.start) * from_stride;
            to += (start - wanted.start) * to_stride;
            let length = (piece.end.min(wanted.end) - start) as usize;
            walks.push(Walk { length, from_stride: from_stride as usize, to_stride: to_stride as usize });
        }
        copy_box(&walks, &block.samples, from as usize, target, to as usize);
    }
}

/// The boxes to read for `wanted`: the chunks that it touches, or itself.
fn pieces(level: &ArrayLevel, wanted: &[Range<u64>]) -> Vec<Vec<Range<u64>>> {
    let Some(chunk) = &level.chunk else { return vec![wanted.to_vec()] };
    let along = |(axis, range): (usize, &Range<u64>)| {
        let (side, length) = (chunk[axis], level.shape[axis]);
        (range.start / side..range.end.div_ceil(side)).map(move |at| at * side..((at + 1) * side).min(length))
    };
    wanted.iter().enumerate().map(along).multi_cartesian_product().collect()
}

impl Source for ArraySource {
    fn metadata(&self) -> &Metadata {
        &self.metadata
    }

    fn read(&self, read: Read) -> BoxFuture<'_, Result<Samples>> {
        Box::pin(self.input.contain(self.gather(read)))
    }

    fn fetch_bounds(&self, read: Read) -> BoxFuture<'_, Result<Option<ValueRange>>> {
        Box::pin(
            self.input.contain(async move { self.image.reader.value_range(read.level, &self.bounds(&read)).await }),
        )
    }

    fn grain(&self, level: usize) -> Option<UVec3> {
        let rows = self.image.levels[level].chunk.is_none() && !self.is_remote();
        let chunk = self.metadata.levels[level].chunk?;
        let fastest = self.image.axes.iter().rev().find_map(|axis| axis.spatial_index());
        Some(if rows {
            UVec3::from([0, 1, 2].map(|axis| if Some(axis) == fastest { chunk[axis] } else { 1 }))
        } else {
            chunk
        })
    }

    fn is_remote(&self) -> bool {
        self.input.is_remote()
    }

    fn bytes_read(&self) -> u64 {
        self.input.bytes_read()
    }

    fn stamp(&self, read: Read) -> BoxFuture<'_, Result<Option<u128>>> {
        Box::pin(async move {
            let (Some(basis), bounds) = (self.basis, self.bounds(&read)) else { return Ok(None) };
            let digest = basis
                .number(read.level as u64)
                .numbers(self.image.level(read.level).shape.iter().copied())
                .numbers(bounds.iter().flat_map(|range| [range.start, range.end]));
            self.input.stamp(digest, self.image.reader.files(read.level, &bounds)).await
        })
    }
}

fn describe(image: &Image) -> Result<Metadata, String> {
    if let Some(axis) = image.axes.iter().map(|axis| axis.letter()).duplicates().next() {
        return Err(format!("it has two axes that both stand for {axis}"));
    }
    let channel_count = image.length(Axis::Channel).saturating_mul(image.length(Axis::Sample));
    limits::CHANNELS.check(channel_count)?;
    limits::TIMES.check(image.length(Axis::Time))?;
    let chunks = image.levels.iter().map(|level| chunk_shape(image, level)).collect_vec();
    let levels = chunks.iter().enumerate().map(|(index, chunk)| stored_level(image, index, chunk)).try_collect()?;

    let mut metadata = Metadata::new(image.sample_type, levels);
    metadata.max_levels = image.max_levels.clone();
    metadata.times = image.length(Axis::Time) as u32;
    let stored = image.levels.iter().filter_map(|level| level.chunk.as_deref());
    metadata.decoded_bytes = stored.map(|chunk| count(chunk) * image.sample_type.bytes() as u64).fold(0, u64::max);
    metadata.channels = image.channels.clone();
    metadata.channels.resize(channel_count as usize, Default::default());
    for channel in &mut metadata.channels {
        channel.window.take_if(|[low, high]| !(*high - *low).is_normal());
    }
    let together = |axis| image.position(axis).map_or(1, |position| chunks[0][position].min(image.length(axis)));
    let whole_pixels = together(Axis::Sample) == image.length(Axis::Sample);
    metadata.channels_per_chunk =
        if whole_pixels { together(Axis::Channel) * together(Axis::Sample) } else { 1 } as u32;
    metadata.rescale = image.rescale;
    metadata.world_from_voxel = image.world_from_voxel;
    metadata.unit = image.unit.clone();
    metadata.space = image.space;
    metadata.colors = image.colors.clone();

    metadata.validate()?;
    Ok(metadata)
}

fn chunk_shape(image: &Image, level: &ArrayLevel) -> Vec<u64> {
    level.chunk.clone().unwrap_or_else(|| flat::chunk_shape(&image.axes, &level.shape, image.sample_type))
}

fn stored_level(image: &Image, index: usize, chunk: &[u64]) -> Result<StoredLevel, String> {
    let level = &image.levels[index];
    for axis in [Axis::Time, Axis::Channel, Axis::Sample] {
        if image.position(axis).is_some_and(|position| level.shape[position] != image.length(axis)) {
            return Err(format!("level {index} differs from level 0 in the length of axis {}", axis.letter()));
        }
    }
    limits::CHUNK_BYTES.check(count(chunk).saturating_mul(image.sample_type.bytes() as u64))?;
    let positions = Axis::SPACE.map(|axis| image.position(axis));
    let sides =
        |all: &[u64]| UVec3::from(positions.map(|at| at.map_or(1, |at| all[at].try_into().unwrap_or(u32::MAX))));
    let reals = |all: &[f64], absent| DVec3::from(positions.map(|at| at.map_or(absent, |at| all[at])));
    Ok(StoredLevel {
        extent: sides(&level.shape),
        chunk: Some(sides(chunk)),
        scale: reals(&level.scale, 1.0),
        offset: reals(&level.offset, 0.0),
    })
}
