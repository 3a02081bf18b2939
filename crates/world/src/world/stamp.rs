//! Voxels that cover the world for a while.

use glam::IVec3;
use rustc_hash::FxHashMap;

use super::World;
use crate::{
    BRICK, Brick, SparseVoxels, VoxelBox,
    error::Result,
    voxels::{Bits, brick},
};

pub(super) struct Cover {
    pub(super) beneath: Brick,
    pub(super) stamp: Brick,
}

/// A cover, what an edit beneath it leaves there, and its rows in lists.
pub(super) const COVER_BYTES: u64 = (size_of::<Cover>() + size_of::<Brick>() + 256) as u64;

/// By the low corners of their bricks.
pub(super) type Covers = FxHashMap<IVec3, Box<Cover>>;

impl World {
    /// Lifts the last stamp, and covers the world with the solid voxels of this one. Put all that moves into one.
    ///
    /// Rays and queries see stamps. Edits go beneath them, and saves, exports and undo leave them out.
    ///
    /// # Errors
    /// If the RAM budget cannot hold it beside the last, and as for [`Self::edit`].
    pub fn stamp(&mut self, voxels: &SparseVoxels) -> Result<()> {
        self.count_beside(COVER_BYTES * voxels.bricks().len() as u64)?;
        let old = self.stamps.keys().map(|&corner| VoxelBox::cube(corner, BRICK));
        let (boxes, stamps, mut covers): (Vec<_>, _, _) =
            (old.chain(voxels.boxes()).collect(), &self.stamps, Vec::new());
        let restamp = |corner: IVec3, shown: &mut Brick, _: &Bits| {
            stamps.get(&corner).inspect(|cover| *shown = cover.beneath);
            let cover = voxels.brick(corner).map(|&stamp| Box::new(Cover { beneath: *shown, stamp }));
            cover.iter().for_each(|cover| brick::overlay(shown, &cover.stamp));
            Some((corner, cover))
        };
        let outcome = self.store.rewrite(&boxes, false, restamp, |batch| covers.extend(batch));
        for (corner, cover) in covers {
            match cover {
                Some(cover) => self.stamps.insert(corner, cover),
                None => self.stamps.remove(&corner),
            };
        }
        self.stamps.shrink_to(2 * self.stamps.len());
        outcome
    }

    /// Lifts the stamp while something is done. That must work even when edits fill the RAM, as a save is the way out.
    pub(crate) fn without_stamps<T>(&mut self, act: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.stamps.is_empty() {
            return act(self);
        }
        let mut lifted = SparseVoxels::default();
        self.stamps.iter().for_each(|(&corner, cover)| *lifted.brick_mut(corner) = cover.stamp);
        let outcome = self.stamp_at_any_cost(&SparseVoxels::default()).and_then(|()| act(self));
        self.stamp_at_any_cost(&lifted).and(outcome)
    }

    fn stamp_at_any_cost(&mut self, voxels: &SparseVoxels) -> Result<()> {
        self.stamp(voxels).or_else(|_| {
            self.store.budget.is_waived = true;
            let outcome = self.stamp(voxels);
            self.store.budget.is_waived = false;
            outcome
        })
    }
}
