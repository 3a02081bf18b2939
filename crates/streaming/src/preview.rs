//! Which few pieces of a level a preview is guessed from.

use brickyard_pyramid::{Grid, Region, Sample};
use glam::UVec3;

use crate::Dataset;

const MOST_PIECES: u64 = 4096;
const MOST_REMOTE_PIECES: u64 = 32;

/// An even lattice of pieces. Each voxel of the preview is the nearest one that is in a piece.
#[derive(Clone)]
pub(crate) struct Lattice {
    grain: UVec3,
    stored_extent: UVec3,
    /// Along each axis, the stored voxel that each of the preview's is taken from. They never fall.
    sources: [Vec<u32>; 3],
}

impl Lattice {
    pub(crate) fn new(dataset: &Dataset, grid: Grid) -> Self {
        let metadata = dataset.metadata();
        let (extent, stored_extent) = (grid.extent(metadata), metadata.levels[grid.stored].extent);
        let grain = dataset.source().grain(grid.stored).unwrap_or(stored_extent.with_y(1).with_z(1)).min(stored_extent);
        let voxel_bytes = (metadata.channel_group(0).len() * metadata.sample_type.bytes()) as u64;
        let most = if dataset.source().is_remote() { MOST_REMOTE_PIECES } else { MOST_PIECES };
        let most = (dataset.quick_bytes() / voxel_bytes / Region::whole(grain).count()).clamp(1, most);
        let tiles = Region::whole(stored_extent).tiles(grain).end;
        let mut pieces = tiles.min(extent);
        while Region::whole(pieces).count() > most {
            let most_pieces = pieces.max_position();
            pieces[most_pieces] -= 1;
        }
        let sources = [0, 1, 2].map(|axis| {
            let [side, length, tiles, pieces] = [grain, stored_extent, tiles, pieces].map(|all| u64::from(all[axis]));
            let source = |voxel: u32| {
                let centre = (((2 * u64::from(voxel) + 1) << grid.halvings[axis]) / 2).min(length - 1);
                let tile = (2 * (centre / side * pieces / tiles) + 1) * tiles / (2 * pieces);
                centre.clamp(tile * side, tile * side + side - 1).min(length - 1) as u32
            };
            (0..extent[axis]).map(source).collect()
        });
        Self { grain, stored_extent, sources }
    }

    /// The stored regions to read.
    pub(crate) fn pieces(&self) -> Vec<Region> {
        let [xs, ys, zs] = [0, 1, 2].map(|axis| {
            let mut tiles: Vec<_> = self.sources[axis].iter().map(|voxel| voxel / self.grain[axis]).collect();
            tiles.dedup();
            tiles
        });
        let counts = UVec3::new(xs.len() as u32, ys.len() as u32, zs.len() as u32);
        let tile = |at: UVec3| UVec3::new(xs[at.x as usize], ys[at.y as usize], zs[at.z as usize]);
        Region::whole(counts).positions().map(|at| Region::tile(tile(at), self.grain, self.stored_extent)).collect()
    }

    /// The part of the preview that a piece fills, and its values.
    pub(crate) fn pick<T: Sample>(&self, piece: Region, values: &[T]) -> (Region, Vec<T>) {
        let before =
            |at: UVec3| [0, 1, 2].map(|axis| self.sources[axis].partition_point(|&voxel| voxel < at[axis]) as u32);
        let part = Region { start: before(piece.start).into(), end: before(piece.end).into() };
        let source = |at: UVec3| UVec3::from([0, 1, 2].map(|axis| self.sources[axis][at[axis] as usize]));
        (part, part.positions().map(|at| values[piece.index_of(source(at))]).collect())
    }
}
