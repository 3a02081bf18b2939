//! Voxels that are ready to be instanced.

use std::sync::Arc;

use super::{Block, BlockKey, Grid, SparseVoxels, VoxelBox};
use crate::error::{Result, require};

/// Voxels, encoded as the GPU holds them. It can be made on any thread, and clones are cheap.
#[derive(Clone)]
pub struct Model {
    pub(crate) bounds: VoxelBox,
    pub(crate) grid: Grid,
    pub(crate) blocks: Arc<[(BlockKey, Block)]>,
}

impl Model {
    /// Encodes voxels. They keep their coordinates, so zero is the point that instances turn about.
    ///
    /// # Errors
    /// If none is solid, or they span more than [`MAX_SIDE`](crate::MAX_SIDE).
    pub fn new(voxels: &SparseVoxels) -> Result<Self> {
        let bounds = voxels.bounds();
        require(!bounds.is_empty(), "a model needs at least one solid voxel")?;
        let grid = Grid::new(bounds, 1)?;
        let inside = voxels.bricks().iter().filter(|(corner, _)| grid.bounds.contains(*corner));
        let mut bricks: Vec<_> =
            inside.map(|(corner, brick)| (grid.key_at(*corner), Block::brick_index(*corner), brick)).collect();
        bricks.sort_unstable_by_key(|&(key, index, _)| (key, index));
        let blocks = (bricks.chunk_by(|a, b| a.0 == b.0))
            .map(|run| (run[0].0, Block::from_bricks(run.iter().map(|&(_, index, brick)| (index, brick)))));
        Ok(Self { bounds, blocks: blocks.collect(), grid })
    }

    /// The least box round its solid voxels.
    pub fn bounds(&self) -> VoxelBox {
        self.bounds
    }

    pub(crate) fn held_bytes(&self) -> u64 {
        self.blocks.iter().map(|(_, block)| block.held_bytes() + size_of::<BlockKey>() as u64).sum()
    }

    /// About what it takes on the GPU, for [`WorldRenderer::reserve`](crate::WorldRenderer::reserve).
    pub fn gpu_bytes(&self) -> u64 {
        4 * (16 + self.grid.len() + self.blocks.iter().map(|(_, block)| block.words().len()).sum::<usize>()) as u64
    }
}
