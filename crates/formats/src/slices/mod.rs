//! A folder of TIFF, PNG or JPEG files that together are one image.

mod names;

use std::{ops::Range, sync::Arc};

use brickyard_pyramid::{BoxFuture, Read, Region, Source};
use glam::U64Vec3;
use itertools::Itertools;

use self::names::{Grid, arrange};
use crate::{
    Result,
    array::{ArrayLevel, ArraySource, Axis, Block, BlockReader, Image, cells, lengths},
    cache::Cache,
    picture,
    store::{Location, Locations},
    tiff::Tiff,
};

/// In order of preference: a JPEG beside TIFFs is a preview.
const KINDS: [&[&str]; 3] = [&["tif", "tiff", "btf"], &["png"], &["jpg", "jpeg"]];
/// The rough size of an open file's directories.
const ENTRY_BYTES: u64 = 64 << 10;

/// Those of `paths` that are of the commonest kind of picture.
pub fn select(paths: &[String]) -> Vec<String> {
    let of_kind = |extensions: &&[&str]| {
        let matches = |path: &&String| {
            path.rsplit_once('.').is_some_and(|(_, extension)| extensions.contains(&extension.to_lowercase().as_str()))
        };
        paths.iter().filter(matches).cloned().collect_vec()
    };
    KINDS.iter().rev().map(of_kind).max_by_key(Vec::len).unwrap_or_default()
}

async fn open_file(location: &Location) -> Result<Image> {
    let file = location.open().await?;
    match picture::format_of(&file.read_up_to(0, 16).await?) {
        Some(format) => picture::open(file, format).await,
        None => Tiff::new(file).await?.open(0).await,
    }
}

async fn open_source(location: Location) -> Result<Arc<ArraySource>> {
    ArraySource::new(open_file(&location).await?, location).map(Arc::new)
}

pub async fn open(folder: Location, paths: &[String]) -> Result<Image> {
    // Which files are strays does not depend on the axis, and the first that is not says what a file holds.
    let provisional =
        arrange(paths, Axis::Z).or_else(|cause| arrange(paths, Axis::Time).map_err(|_| folder.error(cause)))?;
    let first = open_source(folder.join(&provisional.paths[0])?).await?;
    let folder = folder.witnessed_by(folder.join(&provisional.paths[0])?);
    let (metadata, own) = (first.metadata(), shape_of(&first));
    let grid = if own[2] > 1 { arrange(paths, Axis::Time) } else { arrange(paths, Axis::Z) }
        .map_err(|cause| folder.error(cause))?;
    if (0..3).any(|axis| grid.shape[axis] > 1 && own[axis] > 1 && axis != 1) {
        return Err(folder.error("the files' names and their contents both run along z, or both along time"));
    }
    let (files, piece) = (grid.shape, metadata.levels[0].chunk.unwrap_or(metadata.extent()).as_u64vec3());
    let shape = vec![files[0] * own[0], files[1], own[1], files[2] * own[2], own[3], own[4]];
    let together = if u64::from(metadata.channels_per_chunk) == own[1] { own[1] } else { 1 };
    let level = ArrayLevel::full(shape, Some(vec![1, 1, together, piece.z, piece.y, piece.x]));
    let axes = vec![Axis::Time, Axis::Channel, Axis::Sample, Axis::Z, Axis::Y, Axis::X];
    let reader = SliceReader { folder, grid, first: first.clone(), open: Cache::new(ENTRY_BYTES) };
    let mut image = Image::new(axes, vec![level], metadata.sample_type, reader);
    // One grey slice's display range says nothing about the others.
    if own[1] > 1 && files[1] == 1 {
        image.channels = metadata.channels.clone();
    }
    image.rescale = metadata.rescale;
    image.world_from_voxel = metadata.world_from_voxel;
    image.unit = metadata.unit.clone();
    Ok(image)
}

/// Time, channel, z, y and x.
fn shape_of(source: &ArraySource) -> [u64; 5] {
    let (metadata, extent) = (source.metadata(), source.metadata().extent().as_u64vec3());
    [metadata.times.into(), metadata.channels.len() as u64, extent.z, extent.y, extent.x]
}

struct SliceReader {
    folder: Location,
    grid: Grid,
    first: Arc<ArraySource>,
    open: Cache<u64, Arc<ArraySource>>,
}

impl SliceReader {
    /// The file at a position in the grid, and its index there.
    fn file(&self, [time, channel, z]: [u64; 3]) -> Result<(u64, Location)> {
        let index = (time * self.grid.shape[1] + channel) * self.grid.shape[2] + z;
        Ok((index, self.folder.join(&self.grid.paths[index as usize])?))
    }
}

impl BlockReader for SliceReader {
    fn files(&self, _level: usize, bounds: &[Range<u64>]) -> Locations<'_> {
        let [times, _, depth, ..] = shape_of(&self.first);
        let positions = cells(&[0, 1, 3].map(|axis| bounds[axis].clone()), &[times, 1, depth]);
        Box::new(positions.map(|at| Ok(self.file([at[0], at[1], at[2]])?.1)))
    }

    fn read<'a>(&'a self, _level: usize, bounds: &'a [Range<u64>]) -> BoxFuture<'a, Result<Block>> {
        Box::pin(async move {
            let [t, c, samples, z, y, x] = [0, 1, 2, 3, 4, 5].map(|axis| &bounds[axis]);
            let [times, _, depth, ..] = shape_of(&self.first);
            let (index, location) = self.file([t.start / times, c.start, z.start / depth])?;
            let source = self.open.get(index, open_source(location.clone())).await?;
            let traits =
                |source: &ArraySource| (shape_of(source), source.metadata().sample_type, source.metadata().rescale);
            if traits(&source) != traits(&self.first) {
                return Err(
                    location.error(format_args!("it differs from {} in size, type or calibration", self.grid.paths[0]))
                );
            }
            let (start, end) =
                (U64Vec3::new(x.start, y.start, z.start % depth), U64Vec3::new(x.end, y.end, (z.end - 1) % depth + 1));
            let region = Region { start: start.as_uvec3(), end: end.as_uvec3() };
            let read = Read {
                level: 0,
                time: (t.start % times) as u32,
                channels: samples.start as u32..samples.end as u32,
                region,
            };
            Ok(Block { shape: lengths(bounds), samples: source.read(read).await? })
        })
    }
}
