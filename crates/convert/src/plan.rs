//! The levels, chunks and shards of the output. They follow from the source's metadata alone.

use std::{
    hash::{DefaultHasher, Hash, Hasher},
    path::{Path, PathBuf},
};

use brickyard_formats::zarr_extension::RangeLayout;
use brickyard_pyramid::{Metadata, PageShape, Pyramid, Reduction, Region, SampleType, StoredLevel};
use glam::{UVec3, uvec3};

use crate::ConvertOptions;

/// The sides of a chunk and of a shard.
const VOLUME: [UVec3; 2] = [UVec3::splat(64), UVec3::splat(256)];
const IMAGE: [UVec3; 2] = [uvec3(512, 512, 1), uvec3(4096, 4096, 1)];
/// A job owns whole shards of every level that it writes. Beyond this many halvings, those would be too small.
const HALVINGS_PER_STAGE: u32 = 2;
/// Max levels begin at this many halvings, where they are under 2% of a volume of cubic voxels.
const FIRST_MAX_HALVINGS: u32 = 2;

pub struct Plan {
    pub metadata: Metadata,
    /// The listed levels, then the max levels.
    pub levels: Vec<Level>,
    /// How many levels `multiscales` lists.
    pub listed: usize,
    /// The levels that are written together. The first stage reads the source, and each other an earlier level.
    pub stages: Vec<Vec<usize>>,
    /// The sides of a chunk, on a level that is large enough.
    pub chunk: UVec3,
    /// The smallest box of a stage's input that holds whole shards of all its levels.
    pub job: UVec3,
    /// The channels that are halved together: all of a picture with alpha, and otherwise one.
    pub planes: u32,
}

#[derive(Clone)]
pub struct Level {
    /// Its folder in the store.
    pub name: String,
    /// The level that it is made from.
    pub finer: Option<usize>,
    pub reduction: Reduction,
    /// Its max level, if it is a listed level that has one.
    pub twin: Option<usize>,
    pub extent: UVec3,
    /// Since full resolution.
    pub halvings: UVec3,
    pub chunk: UVec3,
    pub shard: UVec3,
    pub ranges: RangeLayout,
}

/// Names a chunk or a shard.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Key {
    pub level: usize,
    pub time: u32,
    pub channel: u32,
    pub index: UVec3,
}

impl Plan {
    pub fn new(metadata: &Metadata, options: &ConvertOptions) -> Self {
        let is_volume = metadata.extent().z > 1;
        let [chunk, shard] = if is_volume { VOLUME } else { IMAGE };
        let job = 2 * shard;
        // The mean of two indices is some other colour, unless the palette is a ramp.
        let jumps = |pair: &[[u8; 3]]| (0..3).any(|part| pair[0][part].abs_diff(pair[1][part]) > 16);
        let has_indices = metadata.colors.palette.as_ref().is_some_and(|palette| palette.windows(2).any(jumps));
        let holds_labels = has_indices || matches!(metadata.sample_type, SampleType::U64 | SampleType::I64);
        let reduction = options.reduction.unwrap_or(if holds_labels { Reduction::Mode } else { Reduction::Mean });
        let bare = Metadata { levels: vec![StoredLevel::full(metadata.extent(), None)], ..metadata.clone() };
        // These are the levels that the renderer would derive, so it adopts them as they are.
        let ladder = Pyramid::new(&bare, PageShape::cube(32), 0).map_or(Vec::new(), |pyramid| pyramid.levels);

        let (mut levels, mut stages, mut stage_input) = (Vec::<Level>::new(), vec![Vec::new()], UVec3::ZERO);
        for (index, rung) in ladder.into_iter().enumerate() {
            let (extent, halvings) = (rung.extent, rung.grid.halvings);
            if let Some(finer) = levels.last().filter(|_| (halvings - stage_input).max_element() > HALVINGS_PER_STAGE) {
                stage_input = finer.halvings;
                stages.push(Vec::new());
            }
            let stage = stages.len() - 1;
            stages[stage].push(index);
            let cut = chunk.min(extent);
            let slots = Region::whole(shard.min(job >> (halvings - stage_input)).min(extent)).tiles(cut);
            levels.push(Level {
                name: index.to_string(),
                finer: index.checked_sub(1),
                reduction,
                twin: None,
                extent,
                halvings,
                chunk: cut,
                shard: slots.size() * cut,
                ranges: RangeLayout::new(metadata.sample_type, cut, slots.count() as usize),
            });
            if extent == cut {
                break;
            }
        }
        let is_weighted =
            reduction == Reduction::Mean && !is_volume && is_encoded_light(metadata) && metadata.has_alpha();
        let planes = if is_weighted { metadata.channels.len() as u32 } else { 1 };
        let mut plan = Self { metadata: metadata.clone(), listed: levels.len(), levels, stages, chunk, job, planes };
        if options.max_levels && is_volume && matches!(reduction, Reduction::Mean | Reduction::SrgbMean) {
            plan.add_max_levels();
        }
        plan
    }

    fn add_max_levels(&mut self) {
        let first = self.levels.iter().position(|level| level.halvings.max_element() >= FIRST_MAX_HALVINGS);
        // The first of them is made from full resolution, which only the first stage sees.
        let Some(first) = first.map(|first| first.min(self.stages[0].len() - 1)) else { return };
        let mut finer = 0;
        for index in first..self.listed {
            let (level, twin) = (self.levels[index].clone(), self.levels.len());
            self.levels.push(Level {
                name: format!("max{index}"),
                finer: Some(finer),
                reduction: Reduction::Max,
                ..level
            });
            (self.levels[index].twin, finer) = (Some(twin), twin);
        }
        let twins = |stage: &Vec<usize>| stage.iter().filter_map(|&index| self.levels[index].twin).collect();
        let mut twins: Vec<Vec<usize>> = self.stages.iter().map(twins).collect();
        self.stages[0].extend(twins.remove(0));
        self.stages.extend(twins);
    }

    /// The level that a stage reads. For the first, that is the source.
    pub fn input_of(&self, stage: usize) -> usize {
        self.levels[self.stages[stage][0]].finer.unwrap_or(0)
    }

    /// Equal for runs that write the same shards from the same values.
    pub fn fingerprint(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        (env!("CARGO_PKG_VERSION"), format!("{:?}", self.metadata), self.planes).hash(&mut hasher);
        self.levels.iter().for_each(|level| (level.reduction, level.chunk, level.shard).hash(&mut hasher));
        hasher.finish()
    }

    pub fn reduction_of(&self, level: usize, channel: u32) -> Reduction {
        let is_colour = is_encoded_light(&self.metadata) && (channel as usize) < self.metadata.color_channels();
        match self.levels[level].reduction {
            Reduction::Mean if is_colour => Reduction::SrgbMean,
            reduction => reduction,
        }
    }

    /// The number of values that the stages after the first read.
    pub fn later_values(&self) -> f64 {
        let inputs = (1..self.stages.len()).map(|stage| Region::whole(self.levels[self.input_of(stage)].extent));
        let volumes = f64::from(self.metadata.times) * self.metadata.channels.len() as f64;
        inputs.map(|input| input.count() as f64 * volumes).sum()
    }

    /// Of entries for time, channel and space, those for the axes that the output has, slowest first.
    pub fn along_axes<T>(&self, time: T, channel: T, [x, y, z]: [T; 3]) -> Vec<T> {
        let metadata = &self.metadata;
        let has_z = metadata.extent().z > 1 || metadata.world_from_voxel.translation.z != 0.0;
        let present = [metadata.times > 1, metadata.channels.len() > 1, has_z, true, true];
        [time, channel, z, y, x].into_iter().zip(present).filter_map(|(entry, is)| is.then_some(entry)).collect()
    }

    pub fn shard_path(&self, store: &Path, shard: Key) -> PathBuf {
        let mut path = store.join(&self.levels[shard.level].name).join("c");
        path.extend(self.along_axes(shard.time, shard.channel, shard.index.into()).iter().map(u32::to_string));
        path
    }

    /// A region with its [planes](Self::planes) along z, which a picture does not otherwise use.
    pub fn with_planes(&self, region: Region) -> Region {
        Region { end: region.end + UVec3::Z * (self.planes - 1), ..region }
    }

    /// The size of the largest chunk.
    pub fn chunk_values(&self) -> usize {
        Region::whole(self.levels[0].chunk).count() as usize
    }
}

impl Level {
    pub fn chunks_per_shard(&self) -> UVec3 {
        self.shard / self.chunk
    }
}

/// Whether it is a picture in sRGB bytes. Deeper colours count light already, and a stack of greys is a measurement.
fn is_encoded_light(metadata: &Metadata) -> bool {
    let is_bytes = metadata.sample_type == SampleType::U8 && metadata.colors.palette.is_none();
    metadata.is_picture() && is_bytes && (metadata.extent().z == 1 || metadata.color_channels() == 3)
}

/// The voxels that a region becomes after some halvings.
pub fn halved(region: Region, halvings: UVec3) -> Region {
    Region { start: region.start >> halvings, end: ((region.end - 1) >> halvings) + 1 }
}
