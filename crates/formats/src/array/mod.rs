//! What every reader produces: an array of any rank with named axes, in the file's own order.

mod copy;
mod flat;
mod foreign;
mod source;
mod text;

use std::ops::Range;

use brickyard_pyramid::{BoxFuture, ChannelInfo, Colors, Rescale, SampleType, Samples, Shareable, Space, ValueRange};
use glam::{DAffine3, DVec3};
use itertools::Itertools;

pub use self::{
    copy::{Walk, copy_box},
    flat::{FlatArray, Packing},
    foreign::{ForeignArray, ForeignLevel, ForeignReader, guess_axes},
    source::ArraySource,
};
use crate::{Result, store::Locations};

/// What an axis means. The order is that of a [`brickyard_pyramid::Source`], slowest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Axis {
    Time,
    Channel,
    /// The samples of a pixel, such as red, green and blue. They count as channels.
    Sample,
    Z,
    Y,
    X,
}

impl Axis {
    pub const SPACE: [Self; 3] = [Self::X, Self::Y, Self::Z];

    pub fn from_letter(letter: char) -> Option<Self> {
        let all = [Self::Time, Self::Channel, Self::Sample, Self::Z, Self::Y, Self::X];
        all.into_iter().find(|axis| axis.letter() == letter.to_ascii_lowercase())
    }

    pub fn from_letters(letters: &str) -> Result<Vec<Self>, String> {
        let axes = letters.chars().filter(|letter| !matches!(letter, ',' | ' ')).map(Self::from_letter);
        let axes = axes.collect::<Option<Vec<_>>>().filter(|axes| axes.iter().all_unique());
        axes.ok_or_else(|| format!("the given axes, \"{letters}\", are not distinct letters out of tczyxs"))
    }

    pub fn letter(self) -> char {
        ['t', 'c', 's', 'z', 'y', 'x'][self as usize]
    }

    /// Its index among x, y and z.
    pub fn spatial_index(self) -> Option<usize> {
        Self::SPACE.iter().position(|&axis| axis == self)
    }

    /// The names that unnamed axes get: the last `rank` of t, c, z, y, x.
    pub fn defaults(rank: usize) -> Result<Vec<Self>, String> {
        match rank {
            2..=5 => Ok([Self::Time, Self::Channel, Self::Z, Self::Y, Self::X][5 - rank..].to_vec()),
            _ => Err(format!("it has {rank} axes, and only 2 to 5 are supported")),
        }
    }

    /// The axis that a dimension of this name usually is.
    pub fn named(name: &str) -> Option<Self> {
        match name.to_lowercase().as_str() {
            "t" | "time" => Some(Self::Time),
            "c" | "ch" | "channel" | "channels" | "band" => Some(Self::Channel),
            "s" | "rgb" | "rgba" => Some(Self::Sample),
            "z" => Some(Self::Z),
            "y" | "row" | "lat" | "latitude" => Some(Self::Y),
            "x" | "col" | "lon" | "longitude" => Some(Self::X),
            _ => None,
        }
    }

    /// The axes of a bare array, of which the first few or none may be `known`. The others are the last of t, c, z,
    /// y, x that are left, except that 3 or 4 values at the end of what is clearly a picture are a pixel's.
    pub fn guess(shape: &[u64], known: &[Option<Self>], sample_type: SampleType) -> Result<Vec<Self>, String> {
        Self::defaults(shape.len())?;
        let mut axes: Vec<_> = (0..shape.len()).map(|at| known.get(at).copied().flatten()).collect();
        let least_side = if sample_type.bytes() == 1 { 5 } else { 32 };
        if matches!(shape, &[.., height, width, 3 | 4] if height.min(width) >= least_side) {
            axes[shape.len() - 1].get_or_insert(Self::Sample);
        }
        let mut left = Self::defaults(5)?;
        left.retain(|&axis| !axes.contains(&Some(axis)));
        axes.iter_mut().rev().for_each(|axis| *axis = axis.or_else(|| left.pop()));
        Ok(axes.into_iter().flatten().collect())
    }
}

/// One resolution of an [`Image`]. Each list has an entry for every axis.
#[derive(Clone, Debug)]
pub struct ArrayLevel {
    pub shape: Vec<u64>,
    /// The unit of decoding, or `None` if any box can be read.
    pub chunk: Option<Vec<u64>>,
    /// The size of a voxel, in full-resolution voxels.
    pub scale: Vec<f64>,
    /// The low corner, in full-resolution voxels.
    pub offset: Vec<f64>,
}

impl ArrayLevel {
    pub fn full(shape: Vec<u64>, chunk: Option<Vec<u64>>) -> Self {
        Self { scale: vec![1.0; shape.len()], offset: vec![0.0; shape.len()], shape, chunk }
    }

    /// A level of which only the size is known. It shares its low corner with the `finer` one.
    pub fn after(finer: &Self, shape: Vec<u64>, chunk: Option<Vec<u64>>) -> Self {
        let scale = (0..shape.len()).map(|axis| finer.scale[axis] * step(finer.shape[axis], shape[axis])).collect();
        Self { shape, chunk, scale, offset: finer.offset.clone() }
    }
}

/// Writers bin by a whole factor and round the size either way. Failing that, they stretched the image.
fn step(finer: u64, coarser: u64) -> f64 {
    let ratio = finer as f64 / coarser as f64;
    let explains = |&factor: &u64| factor > 0 && (finer / factor == coarser || finer.div_ceil(factor) == coarser);
    [1, 2, ratio.round() as u64].into_iter().find(explains).map_or(ratio, |factor| factor as f64)
}

/// Values in C order.
pub struct Block {
    pub shape: Vec<u64>,
    pub samples: Samples,
}

pub trait BlockReader: Shareable {
    /// The files that hold the values of any box, or that would if they were there.
    fn files(&self, level: usize, bounds: &[Range<u64>]) -> Locations<'_>;

    /// Reads one chunk, cut off at the level's shape, or any box of a level without chunks.
    /// The block starts where the box does, and may reach further.
    fn read<'a>(&'a self, level: usize, bounds: &'a [Range<u64>]) -> BoxFuture<'a, Result<Block>>;

    /// Bounds on the values of any box, if an index gives them without reading the values.
    fn value_range<'a>(
        &'a self,
        _level: usize,
        _bounds: &'a [Range<u64>],
    ) -> BoxFuture<'a, Result<Option<ValueRange>>> {
        Box::pin(async { Ok(None) })
    }
}

pub struct Image {
    /// Slowest first.
    pub axes: Vec<Axis>,
    pub levels: Vec<ArrayLevel>,
    /// As [`brickyard_pyramid::Metadata::max_levels`]. The reader answers to these numbers too.
    pub max_levels: Vec<Option<usize>>,
    pub sample_type: SampleType,
    pub rescale: Rescale,
    /// May be shorter or longer than the channel axis.
    pub channels: Vec<ChannelInfo>,
    pub world_from_voxel: DAffine3,
    pub unit: Option<String>,
    pub space: Space,
    pub colors: Colors,
    pub reader: Box<dyn BlockReader>,
}

impl Image {
    /// An image of unit voxels, about which nothing more is known.
    pub fn new(
        axes: Vec<Axis>,
        levels: Vec<ArrayLevel>,
        sample_type: SampleType,
        reader: impl BlockReader + 'static,
    ) -> Self {
        Self {
            axes,
            levels,
            max_levels: Vec::new(),
            sample_type,
            rescale: Rescale::IDENTITY,
            channels: Vec::new(),
            world_from_voxel: DAffine3::IDENTITY,
            unit: None,
            space: Space::Image,
            colors: Colors::default(),
            reader: Box::new(reader),
        }
    }

    /// The level with this number, or the one that it is the max level of.
    pub fn level(&self, number: usize) -> &ArrayLevel {
        &self.levels[self.max_levels.iter().position(|&twin| twin == Some(number)).unwrap_or(number)]
    }

    /// Where an axis is among the stored ones.
    pub fn position(&self, axis: Axis) -> Option<usize> {
        self.axes.iter().position(|&stored| stored == axis)
    }

    /// The length of an axis at full resolution; 1 if there is no such axis.
    pub fn length(&self, axis: Axis) -> u64 {
        self.position(axis).map_or(1, |position| self.levels[0].shape[position])
    }

    /// Places voxels along the world's axes. Without a `z` spacing, they are as deep as they are narrow.
    pub fn set_spacing(&mut self, x: f64, y: f64, z: Option<f64>) {
        self.set_transform(DAffine3::from_scale(DVec3::new(x, y, z.unwrap_or(x.abs().min(y.abs())))));
    }

    /// For formats that give a direction for each axis, but may give none across a single slice.
    pub fn set_transform(&mut self, mut world_from_voxel: DAffine3) {
        let axes = &mut world_from_voxel.matrix3;
        if self.length(Axis::Z) == 1 && axes.z_axis == DVec3::ZERO {
            let narrow = axes.x_axis.length().min(axes.y_axis.length());
            axes.z_axis = axes.x_axis.cross(axes.y_axis).normalize_or_zero() * narrow;
        }
        self.world_from_voxel = world_from_voxel;
    }

    /// For a bare array: [shows](Self::set_rgb) it in colour if its only channels are 3 or 4 samples of a pixel.
    pub fn set_rgb_if_pixels(&mut self) {
        if matches!(self.length(Axis::Sample), 3 | 4) && self.length(Axis::Channel) == 1 {
            self.set_rgb();
        }
    }

    /// Shows the channels as red, green, blue and a hidden alpha. 8-bit colours are shown as they are.
    pub fn set_rgb(&mut self) {
        let window = (self.sample_type == SampleType::U8).then_some([0.0, 255.0]);
        let channel = |name: &str, color: Option<[f32; 3]>| ChannelInfo {
            name: Some(name.into()),
            color,
            window,
            hidden: color.is_none(),
        };
        self.channels = vec![
            channel("red", Some([1.0, 0.0, 0.0])),
            channel("green", Some([0.0, 1.0, 0.0])),
            channel("blue", Some([0.0, 0.0, 1.0])),
            channel("alpha", None),
        ];
    }
}

/// The product of some lengths, saturating.
pub fn count(shape: &[u64]) -> u64 {
    shape.iter().fold(1, |count, &length| count.saturating_mul(length))
}

pub fn lengths(bounds: &[Range<u64>]) -> Vec<u64> {
    bounds.iter().map(|range| range.end - range.start).collect()
}

/// The positions of those cells of a grid that a box touches, along as many axes as there are `sides`.
pub fn cells(bounds: &[Range<u64>], sides: &[u64]) -> impl Iterator<Item = Vec<u64>> + use<> {
    let along = bounds.iter().zip(sides).map(|(range, &side)| range.start / side..range.end.div_ceil(side));
    along.multi_cartesian_product()
}

/// The distance between neighbours along each axis of an array in C order.
pub fn strides(shape: &[u64]) -> Vec<u64> {
    (1..=shape.len()).map(|faster| count(&shape[faster..])).collect()
}
