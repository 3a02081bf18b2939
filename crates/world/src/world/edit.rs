//! Lasting changes to voxels.

use glam::IVec3;

use super::{World, history::Step};
use crate::{
    BRICK, Brick, SparseVoxels, VoxelBox,
    error::{Result, require},
    voxels::{Bits, brick},
};

impl World {
    /// Changes the voxels in some boxes, a brick at a time and on every core.
    ///
    /// `paint` is given the low corner and the voxels of each brick that a box touches, once. What it does outside
    /// the boxes or the world's bounds is ignored. It sees beneath stamps. Places that are not in RAM are loaded.
    ///
    /// # Errors
    /// If a place does not load, or earlier edits fill the RAM budget and cannot be spilled. Nothing is lost, but an
    /// edit of more blocks than fit in RAM at once may be done in part. [`Self::undo`] takes that back too.
    pub fn edit(&mut self, boxes: &[VoxelBox], paint: impl Fn(IVec3, &mut Brick) + Sync) -> Result<()> {
        self.edit_recorded(boxes, false, paint)
    }

    /// Changes one voxel.
    ///
    /// # Errors
    /// If it is out of bounds, and as for [`Self::edit`].
    pub fn set(&mut self, voxel: IVec3, value: u8) -> Result<()> {
        require(self.bounds().contains(voxel), "the voxel is outside the world's bounds")?;
        self.fill(VoxelBox::cube(voxel, 1), value)
    }

    /// Gives every voxel in a box one value.
    ///
    /// # Errors
    /// As for [`Self::edit`].
    pub fn fill(&mut self, region: VoxelBox, value: u8) -> Result<()> {
        self.edit_recorded(&[region], value == 0, |_, voxels| voxels.fill(value))
    }

    /// Turns a box to air, and frees what it held.
    ///
    /// # Errors
    /// As for [`Self::edit`].
    pub fn clear(&mut self, region: VoxelBox) -> Result<()> {
        self.fill(region, 0)
    }

    /// Copies the `dirty` part of a dense array into the world. The array covers `region`, x fastest.
    ///
    /// # Errors
    /// If the array has another length, and as for [`Self::edit`].
    pub fn write(&mut self, region: VoxelBox, voxels: &[u8], dirty: VoxelBox) -> Result<()> {
        require(voxels.len() as u64 == region.count(), "a dense array must have one value for each voxel of its box")?;
        self.edit(&[dirty.intersection(region)], |corner, target| {
            let brick = VoxelBox::cube(corner, BRICK);
            VoxelBox::copy(brick.intersection(region), (region, voxels), (brick, target));
        })
    }

    /// Puts solid voxels into the world for good.
    ///
    /// # Errors
    /// As for [`Self::edit`].
    pub fn paste(&mut self, voxels: &SparseVoxels) -> Result<()> {
        self.edit(&voxels.boxes().collect::<Vec<_>>(), |corner, target| {
            voxels.brick(corner).into_iter().for_each(|top| brick::overlay(target, top));
        })
    }

    fn edit_recorded(
        &mut self,
        boxes: &[VoxelBox],
        only_solid: bool,
        paint: impl Fn(IVec3, &mut Brick) + Sync,
    ) -> Result<()> {
        self.count_beside(0)?;
        let (stamps, history, mut covered) = (&self.stamps, &mut self.history, Vec::new());
        let remembered = history.is_recording();
        let rewrite = |corner: IVec3, shown: &mut Brick, inside: &Bits| {
            let cover = stamps.get(&corner);
            cover.inspect(|cover| *shown = cover.beneath);
            let before = *shown;
            paint(corner, shown);
            if *inside != Bits::ALL {
                brick::restore_outside(shown, &before, inside);
            }
            let change = ((remembered || cover.is_some()) && *shown != before)
                .then(|| (corner, remembered.then(|| Step::pack(&before)), cover.map(|_| Box::new(*shown))));
            cover.inspect(|cover| brick::overlay(shown, &cover.stamp));
            change
        };
        let outcome = self.store.rewrite(boxes, only_solid, rewrite, |changes| {
            history.record(changes.into_iter().filter_map(|(corner, before, beneath)| {
                covered.extend(beneath.map(|beneath| (corner, beneath)));
                Some((corner, before?))
            }));
        });
        for (corner, beneath) in covered {
            self.stamps.entry(corner).and_modify(|cover| cover.beneath = *beneath);
        }
        outcome
    }
}
