//! A source with painted tiles laid over it, on every level. They stay in RAM, whatever the GPU evicts.

mod file;

use brickyard_pyramid::{
    BoxFuture, Grid, Level, Metadata, PageShape, Pyramid, Read, Region, Samples, Source, SourceError, StoredLevel,
    ValueRange, downsample,
};
use brickyard_streaming::{Reader, Series};
use futures::TryStreamExt;
use glam::{BVec3, UVec3};
use parking_lot::RwLock;
use rustc_hash::FxHashMap;

use crate::TextureError;

const TILE: UVec3 = UVec3::new(64, 64, 1);
const TILE_BYTES: u64 = 4 * 64 * 64;

/// By level and position. Those at an edge are cut off there.
type Tiles = FxHashMap<(usize, UVec3), Vec<u32>>;

pub(crate) struct Edited {
    base: Reader,
    series: Series,
    /// Where each level's unpainted texels come from.
    grids: Vec<Grid>,
    metadata: Metadata,
    tiles: RwLock<Tiles>,
    most_bytes: u64,
}

impl Edited {
    pub(crate) fn new(base: Reader, series: Series, most_bytes: u64) -> Self {
        let own = base.dataset().metadata();
        let levels = StoredLevel::halvings(own.extent(), 1);
        // A parent must be exactly its children halved, so only such stored levels will do.
        let (mut grid, mut grids) = (Grid::stored(0), Vec::new());
        for level in &levels {
            let is_same = |stored: &StoredLevel| StoredLevel { chunk: None, ..*stored } == *level;
            grid = own.levels.iter().position(is_same).map_or(grid, Grid::stored);
            grids.push(grid);
            grid.halvings += UVec3::from(level.extent.cmpgt(UVec3::ONE));
        }
        Self {
            metadata: Metadata::new(own.sample_type, levels),
            base,
            series,
            grids,
            tiles: RwLock::default(),
            most_bytes,
        }
    }

    /// Every level counts as stored, so that nothing derived is cached where a change could not reach it.
    pub(crate) fn pyramid(&self, shape: PageShape) -> Pyramid {
        let level = |index| Level::new(&self.metadata, Grid::stored(index), shape, 0.0);
        Pyramid { shape, levels: (0..self.grids.len()).map(level).collect() }
    }

    pub(crate) fn ram_bytes(&self) -> u64 {
        self.base.cached_bytes() + self.tiles.read().len() as u64 * TILE_BYTES
    }

    fn tile(&self, level: usize, position: UVec3) -> Region {
        Region::tile(position, TILE, self.metadata.levels[level].extent)
    }

    /// The whole tiles that a region touches.
    fn tiles_round(&self, level: usize, region: Region) -> Region {
        let tiles = region.tiles(TILE);
        Region { start: tiles.start * TILE, end: self.tile(level, tiles.end - 1).end }
    }

    async fn texels(&self, level: usize, region: Region) -> Result<Vec<u32>, SourceError> {
        let is_painted = |position| self.tiles.read().contains_key(&(level, position));
        let mut texels = vec![0; region.count() as usize];
        if !region.tiles(TILE).positions().all(is_painted) {
            let words = |_, samples: &Samples| bytemuck::pod_collect_to_vec::<u8, u32>(samples.as_bytes());
            texels =
                self.base.scan(self.grids[level], std::iter::once((self.series, region)), words).try_concat().await?;
        }
        let tiles = self.tiles.read();
        for (position, tile) in region.tiles(TILE).positions().filter_map(|at| Some((at, tiles.get(&(level, at))?))) {
            Region::copy_overlap(self.tile(level, position), tile, region, &mut texels);
        }
        Ok(texels)
    }

    fn check_room(&self, more_tiles: u64) -> Result<(), TextureError> {
        let bytes = (self.tiles.read().len() as u64).saturating_add(more_tiles).saturating_mul(TILE_BYTES);
        let problem = || {
            format!("painted texels would take {bytes} bytes, and their share of the RAM budget is {}", self.most_bytes)
        };
        (bytes <= self.most_bytes).then_some(()).ok_or_else(|| TextureError::Budget(problem()))
    }

    /// Changes a region and all that is above it, or else nothing. Gives what changed on each level.
    pub(crate) async fn paint(
        &self,
        mut region: Region,
        mut change: impl FnMut(UVec3, u32) -> u32,
    ) -> Result<Vec<Region>, TextureError> {
        let mut regions = Vec::new();
        for level in &self.metadata.levels {
            regions.push(region);
            region = region.tiles(UVec3::from(level.extent.cmpgt(UVec3::ONE)) + 1);
        }
        // While it works, it holds the region twice over.
        self.check_room(2 * regions[0].tiles(TILE).count() + regions.len() as u64)?;
        let (mut changed, mut below) = (Tiles::default(), None::<(Region, Vec<u32>)>);
        for (level, region) in regions.iter().enumerate() {
            let (tiles, whole) = (region.tiles(TILE), self.tiles_round(level, *region));
            let mut texels = self.texels(level, whole).await?;
            match below {
                None => region
                    .positions()
                    .for_each(|at| texels[whole.index_of(at)] = change(at, texels[whole.index_of(at)])),
                Some((finer, children)) => {
                    let axes: BVec3 = self.metadata.levels[level - 1].extent.cmpgt(UVec3::ONE);
                    let halved = downsample(&children, finer.size(), axes, self.series.reduction);
                    Region::copy_overlap(finer.tiles(UVec3::from(axes) + 1), &halved, whole, &mut texels);
                }
            }
            for (position, tile) in tiles.positions().map(|position| (position, self.tile(level, position))) {
                Region::copy_overlap(
                    whole,
                    &texels,
                    tile,
                    changed.entry((level, position)).or_insert(vec![0; tile.count() as usize]),
                );
            }
            below = Some((whole, texels));
        }
        self.check_room(changed.len() as u64)?;
        self.tiles.write().extend(changed);
        // A stored level may have been made another way, so whole halved tiles can differ.
        let widened = |(level, region)| if level == 0 { region } else { self.tiles_round(level, region) };
        Ok(regions.into_iter().enumerate().map(widened).collect())
    }
}

impl Source for Edited {
    fn metadata(&self) -> &Metadata {
        &self.metadata
    }

    fn read(&self, read: Read) -> BoxFuture<'_, Result<Samples, SourceError>> {
        Box::pin(async move { self.texels(read.level, read.region).await.map(Samples::from) })
    }

    fn bounds(&self, read: &Read) -> Option<ValueRange> {
        // Whatever is painted has painted ancestors, so a large region can be asked about higher up.
        let (mut level, mut tiles) = (read.level, read.region.tiles(TILE));
        while tiles.count() > 128 {
            (level, tiles) = (level + 1, tiles.tiles(UVec3::new(2, 2, 1)));
        }
        let (painted, grid, base) = (self.tiles.read(), self.grids[read.level], self.base.dataset());
        let region = grid.stored_region(read.region, base.metadata());
        let stored = base.source().bounds(&Read { level: grid.stored, time: self.series.time, channels: 0..1, region });
        stored.filter(|_| !tiles.positions().any(|position| painted.contains_key(&(level, position))))
    }
}
