//! Where the blocks of each level lie.

use glam::{IVec3, UVec3};

use super::{BLOCK, BRICK, VoxelBox};
use crate::error::{Result, WorldError, require};

/// The most voxels along a side of a world or a model. Up to here, a ray's position is good to 1/256 of a voxel.
pub const MAX_SIDE: u32 = 32768;
/// Down to one block, which may start up to a block before the bounds do.
pub(crate) const MAX_LEVELS: usize = (MAX_SIDE / BLOCK as u32).ilog2() as usize + 2;
const MAX_BLOCKS: u64 = 1 << 24;
/// Keeps sums of coordinates far from overflow.
const MAX_COORDINATE: i32 = 1 << 30;

/// A block's level, and then its position in Morton order, so that siblings sort together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct BlockKey(u64);

impl BlockKey {
    pub(crate) fn new(level: usize, position: IVec3) -> Self {
        let spread = |value: i32| {
            let steps = [(16, 0x0300_00ff), (8, 0x0300_f00f), (4, 0x030c_30c3), (2, 0x0924_9249)];
            steps.into_iter().fold(value as u64 & 0x3ff, |bits, (shift, mask)| (bits | bits << shift) & mask)
        };
        Self((level as u64) << 32 | spread(position.x) | spread(position.y) << 1 | spread(position.z) << 2)
    }

    pub(crate) fn level(self) -> usize {
        (self.0 >> 32) as usize
    }

    pub(crate) fn position(self) -> IVec3 {
        let gather = |bits: u64| {
            let steps = [(2, 0x030c_30c3), (4, 0x0300_f00f), (8, 0x0300_00ff), (16, 0x3ff)];
            steps.into_iter().fold(bits & 0x0924_9249, |bits, (shift, mask)| (bits | bits >> shift) & mask) as i32
        };
        IVec3::new(gather(self.0), gather(self.0 >> 1), gather(self.0 >> 2))
    }

    pub(crate) fn morton(self) -> u32 {
        self.0 as u32
    }

    pub(crate) fn parent(self) -> Self {
        Self((self.level() as u64 + 1) << 32 | u64::from(self.morton() >> 3))
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Level {
    pub(crate) blocks: IVec3,
    /// The index of its first block.
    pub(crate) first: u32,
    /// Its blocks, padded to whole groups of 8³.
    pub(crate) padded: UVec3,
}

/// Numbers the blocks of all levels, finest first and x fastest.
#[derive(Clone)]
pub(crate) struct Grid {
    /// In whole bricks.
    pub(crate) bounds: VoxelBox,
    /// The low corner of every level's first block.
    pub(crate) origin: IVec3,
    pub(crate) levels: Vec<Level>,
}

impl Grid {
    /// With levels down to one block, or at most `most_levels`.
    pub(crate) fn new(bounds: VoxelBox, most_levels: usize) -> Result<Self> {
        require(!bounds.is_empty(), "the bounds hold no voxel")?;
        let is_near = bounds.min.min_element() >= -MAX_COORDINATE && bounds.max.max_element() <= MAX_COORDINATE;
        require(is_near, "the bounds lie beyond 2³⁰ voxels from zero")?;
        let bricks = bounds.cells(BRICK);
        let bounds = VoxelBox::new(bricks.min * BRICK, bricks.max * BRICK);
        let (size, blocks) = (bounds.size(), bounds.cells(BLOCK));
        if size.max_element() > MAX_SIDE || blocks.count() > MAX_BLOCKS {
            return Err(WorldError::Limit(format!(
                "{} x {} x {} voxels are too many: the limits are {MAX_SIDE} a side, and 2⁴² in all",
                size.x, size.y, size.z
            )));
        }
        let halve = |&blocks: &IVec3| (blocks != IVec3::ONE).then(|| (blocks + 1) / 2);
        let mut next = 0;
        let levels = std::iter::successors(Some(blocks.size().as_ivec3()), halve).take(most_levels).map(|blocks| {
            let padded = ((blocks + 7) & !7).as_uvec3();
            next += padded.element_product();
            Level { blocks, padded, first: next - padded.element_product() }
        });
        Ok(Self { bounds, origin: blocks.min * BLOCK, levels: levels.collect() })
    }

    pub(crate) fn len(&self) -> usize {
        self.levels.last().map_or(0, |level| (level.first + level.padded.element_product()) as usize)
    }

    /// The one block of the coarsest level.
    pub(crate) fn root(&self) -> BlockKey {
        BlockKey::new(self.levels.len() - 1, IVec3::ZERO)
    }

    pub(crate) fn index(&self, key: BlockKey) -> usize {
        let (Level { first, padded, .. }, at) = (self.levels[key.level()], key.position().as_uvec3());
        (first + (at.z * padded.y + at.y) * padded.x + at.x) as usize
    }

    /// The block with an index, unless that is padding.
    pub(crate) fn key(&self, index: usize) -> Option<BlockKey> {
        let level =
            self.levels.iter().rposition(|level| level.first as usize <= index).filter(|_| index < self.len())?;
        let Level { first, padded, blocks } = self.levels[level];
        let at = index as u32 - first;
        let position = UVec3::new(at % padded.x, at / padded.x % padded.y, at / padded.x / padded.y).as_ivec3();
        position.cmplt(blocks).all().then(|| BlockKey::new(level, position))
    }

    /// The full-resolution block round a voxel within the bounds.
    pub(crate) fn key_at(&self, voxel: IVec3) -> BlockKey {
        BlockKey::new(0, (voxel - self.origin) >> BLOCK.trailing_zeros())
    }

    /// The full-resolution blocks that a box touches.
    pub(crate) fn keys_in(&self, region: VoxelBox) -> impl Iterator<Item = BlockKey> + use<> {
        let region = Some(region.intersection(self.bounds)).filter(|region| !region.is_empty());
        let blocks = region.map(|region| region.moved(-self.origin).cells(BLOCK)).unwrap_or_default();
        blocks.voxels().map(|position| BlockKey::new(0, position))
    }

    /// The full-resolution voxels that a block covers, within the bounds or not.
    pub(crate) fn region(&self, key: BlockKey) -> VoxelBox {
        let side = BLOCK << key.level();
        VoxelBox::cube(self.origin + key.position() * side, side)
    }
}
