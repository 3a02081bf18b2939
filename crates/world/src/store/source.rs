//! Where a block that is not in RAM comes from.

use std::sync::Arc;

use glam::IVec3;

use super::{Record, Storage};
use crate::{
    BLOCK, VoxelBox,
    error::Result,
    voxels::{Block, BlockKey},
};

/// Computes a world a block at a time, on any thread. The same question must always get the same answer.
pub trait Generator: Send + Sync {
    /// Tells it from every generator that gives other voxels. A save holds only the edits, and this name.
    fn name(&self) -> String;

    /// Whether anything in a box may be solid. Saying no where possible saves generating air.
    fn may_hold(&self, _region: VoxelBox) -> bool {
        true
    }

    /// Fills in 64³ voxels, x fastest, which start as air. Voxel `v` of them stands for the cube of `step` voxels a
    /// side from `corner + step * v`. Steps above 1 are for the distance, and may be approximate.
    fn generate(&self, corner: IVec3, step: i32, voxels: &mut [u8]);
}

/// The place of a block on disk.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Stored {
    pub(crate) record: Record,
    pub(crate) is_spilled: bool,
}

/// All that it takes to load a block, away from its world.
pub(crate) enum Fetch {
    Read(Arc<dyn Storage>, Stored),
    Generate { generator: Arc<dyn Generator>, corner: IVec3, step: i32, bounds: VoxelBox },
}

pub(crate) struct Fetched {
    pub(crate) key: BlockKey,
    /// If the block has been stored elsewhere since, this is out of date.
    pub(super) from: Option<Stored>,
    pub(super) block: Result<Block>,
}

impl Fetch {
    pub(crate) fn run(self, key: BlockKey) -> Fetched {
        match self {
            Self::Read(storage, stored) => {
                Fetched { key, from: Some(stored), block: stored.record.read_block(&*storage) }
            }
            Self::Generate { generator, corner, step, bounds } => {
                let whole = VoxelBox::cube(IVec3::ZERO, BLOCK);
                let mut voxels = vec![0; whole.count() as usize];
                generator.generate(corner, step, &mut voxels);
                let inside = bounds.moved(-corner).cells(step).intersection(whole);
                if inside != whole {
                    let all = std::mem::replace(&mut voxels, vec![0; whole.count() as usize]);
                    VoxelBox::copy(inside, (whole, &all), (whole, &mut voxels));
                }
                Fetched { key, from: None, block: Ok(Block::from_dense(&voxels)) }
            }
        }
    }
}
