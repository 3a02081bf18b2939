//! Questions about voxels. Every answer is from full resolution.

use glam::{DVec3, IVec3};

use super::World;
use crate::{
    BLOCK, BRICK, Brick, NotLoaded, VoxelBox,
    error::{Result, WorldError},
    voxels::Block,
};

/// A dense copy of more is surely a mistake.
const MOST_READ: u64 = 1 << 31;

/// Where a ray met a solid voxel.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RayHit {
    /// Which one.
    pub voxel: IVec3,
    /// Its value.
    pub value: u8,
    /// Out of the face that was met, or zero if the ray started inside it.
    pub normal: IVec3,
    /// From the ray's origin.
    pub distance: f64,
}

impl World {
    /// The value of a voxel. Outside the bounds there is air.
    ///
    /// # Errors
    /// If it is not in RAM.
    pub fn voxel(&self, voxel: IVec3) -> Result<u8, NotLoaded> {
        Ok(self.block_at(voxel)?.map_or(0, |block| block.get(voxel)))
    }

    /// Whether anything in a box is solid. Empty blocks and bricks cost next to nothing.
    ///
    /// # Errors
    /// If nothing that is in RAM is solid, and some of the box is not there.
    pub fn is_occupied(&self, region: VoxelBox) -> Result<bool, NotLoaded> {
        let (region, mut answer) = (region.intersection(self.occupied()), Ok(false));
        for part in region.corners(BLOCK).map(|corner| VoxelBox::cube(corner, BLOCK).intersection(region)) {
            match self.block_at(part.min) {
                Ok(Some(block))
                    if solid_bricks(block, part).any(|(_, part)| part.voxels().any(|at| block.get(at) != 0)) =>
                {
                    return Ok(true);
                }
                Ok(_) => {}
                Err(missing) => answer = Err(missing),
            }
        }
        answer
    }

    /// The first solid voxel within `reach` along a ray. Instances and the clip box play no part.
    ///
    /// # Errors
    /// If the ray first comes to a place that is not in RAM.
    pub fn raycast(&self, origin: DVec3, direction: DVec3, reach: f64) -> Result<Option<RayHit>, NotLoaded> {
        let bounds = self.occupied();
        let Some(direction) = direction.try_normalize().filter(|_| origin.is_finite() && !bounds.is_empty()) else {
            return Ok(None);
        };
        let is_rising = direction.cmpge(DVec3::ZERO);
        let sign = IVec3::select(is_rising, IVec3::ONE, IVec3::NEG_ONE);
        let per_voxel = sign.as_dvec3() / direction.abs().max(DVec3::splat(1e-200));
        let times =
            |rising: IVec3, falling: IVec3| (IVec3::select(is_rising, rising, falling).as_dvec3() - origin) * per_voxel;
        let nearest_in = |cell: VoxelBox, distance: f64| {
            (origin + direction * distance).floor().as_ivec3().clamp(cell.min, cell.max - 1)
        };

        let entries = times(bounds.min, bounds.max);
        let mut distance = entries.max_element().max(0.0);
        if distance > 0.0 && distance >= times(bounds.max, bounds.min).min_element() {
            return Ok(None);
        }
        let mut axis = (distance > 0.0).then(|| entries.max_position());
        let mut voxel = if distance > 0.0 { nearest_in(bounds, distance) } else { origin.floor().as_ivec3() };
        while distance <= reach && bounds.contains(voxel) {
            let side = match self.block_at(voxel)? {
                None => BLOCK,
                Some(block) if !block.occupied().get(Block::brick_index(voxel)) => BRICK,
                Some(block) if block.get(voxel) == 0 => 1,
                Some(block) => {
                    let normal = axis.map_or(IVec3::ZERO, |axis| -sign * IVec3::AXES[axis]);
                    return Ok(Some(RayHit { voxel, value: block.get(voxel), normal, distance }));
                }
            };
            let cell = VoxelBox::cube(voxel & -side, side).intersection(bounds);
            let exits = times(cell.max, cell.min);
            let (leaves_by, inside) = (exits.min_position(), nearest_in(cell, exits.min_element()));
            // Rounding must not take it backward.
            voxel = IVec3::select(is_rising, inside.max(voxel), inside.min(voxel));
            voxel[leaves_by] = IVec3::select(is_rising, cell.max, cell.min - 1)[leaves_by];
            (distance, axis) = (exits.min_element(), Some(leaves_by));
        }
        Ok(None)
    }

    /// Brings a box into RAM, as far as the budget allows.
    ///
    /// # Errors
    /// If part of it does not load.
    pub fn load(&mut self, region: VoxelBox) -> Result<()> {
        self.count_beside(0)?;
        self.store.visit(region, |_, _| {})
    }

    /// A box as a dense array, x fastest. It is loaded as needed.
    ///
    /// # Errors
    /// If it has more than 2³¹ voxels, or part of it does not load.
    pub fn read(&mut self, region: VoxelBox) -> Result<Vec<u8>> {
        if region.count() > MOST_READ {
            return Err(WorldError::Limit("at most 2³¹ voxels can be read at once".into()));
        }
        let mut dense = vec![0; region.count() as usize];
        self.visit_bricks(region, |brick, part, voxels| VoxelBox::copy(part, (brick, voxels), (region, &mut dense)))?;
        Ok(dense)
    }

    /// The number of solid voxels. If there is a generator, this generates the whole world.
    ///
    /// # Errors
    /// If part of it does not load.
    pub fn count_solid(&mut self) -> Result<u64> {
        let mut count = 0;
        match self.statistics().solid_voxels {
            Some(known) => count = known,
            None => self.store.visit(self.occupied(), |_, block| count += u64::from(block.solid_voxels()))?,
        }
        Ok(count)
    }

    /// Shows `visit` each brick in a box that is not empty: where it is, its part in the box, and its voxels.
    pub(super) fn visit_bricks(
        &mut self,
        region: VoxelBox,
        mut visit: impl FnMut(VoxelBox, VoxelBox, &Brick),
    ) -> Result<()> {
        self.store.visit(region, |corner, block| {
            for (brick, part) in solid_bricks(block, VoxelBox::cube(corner, BLOCK).intersection(region)) {
                visit(brick, part, &block.brick(Block::brick_index(brick.min)));
            }
        })
    }

    /// `None` if it is empty.
    fn block_at(&self, voxel: IVec3) -> Result<Option<&Block>, NotLoaded> {
        let key = self.bounds().contains(voxel).then(|| self.store.grid.key_at(voxel));
        key.filter(|&key| self.store.is_filled(key)).map(|key| self.store.get(key).ok_or(NotLoaded(voxel))).transpose()
    }
}

/// The bricks in a part of a block that are not empty, each with its share of that part.
fn solid_bricks(block: &Block, part: VoxelBox) -> impl Iterator<Item = (VoxelBox, VoxelBox)> {
    let corners = part.corners(BRICK).filter(|&corner| block.occupied().get(Block::brick_index(corner)));
    corners.map(|corner| VoxelBox::cube(corner, BRICK)).map(move |brick| (brick, brick.intersection(part)))
}
