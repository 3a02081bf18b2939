//! Undo and redo.

use std::collections::VecDeque;

use glam::IVec3;
use rustc_hash::FxHashMap;

use super::World;
use crate::{BRICK, Brick, VoxelBox, error::Result};

/// What some bricks held, by their low corners.
#[derive(Default)]
pub(super) struct Step {
    bricks: FxHashMap<IVec3, Box<[u8]>>,
    bytes: u64,
}

impl Step {
    pub(super) fn pack(voxels: &Brick) -> Box<[u8]> {
        lz4_flex::compress(voxels).into()
    }

    /// The first state of a brick is the one to go back to.
    pub(super) fn remember(&mut self, corner: IVec3, packed: Box<[u8]>) {
        self.bricks.entry(corner).or_insert_with(|| {
            self.bytes += (packed.len() + size_of::<(IVec3, Box<[u8]>)>()) as u64;
            packed
        });
    }
}

pub(super) struct History {
    undo: VecDeque<Step>,
    redo: Vec<Step>,
    /// Whether the next edit starts a step. `None` until the first checkpoint.
    starts_step: Option<bool>,
    most_bytes: u64,
}

impl History {
    pub(super) fn new(most_bytes: u64) -> Self {
        Self { undo: VecDeque::new(), redo: Vec::new(), starts_step: None, most_bytes }
    }

    pub(super) fn is_recording(&self) -> bool {
        self.starts_step.is_some()
    }

    pub(super) fn record(&mut self, before: Step) {
        if before.bricks.is_empty() {
            return;
        }
        self.redo.clear();
        match self.undo.back_mut().filter(|_| self.starts_step == Some(false)) {
            Some(step) => before.bricks.into_iter().for_each(|(corner, packed)| step.remember(corner, packed)),
            None => self.undo.push_back(before),
        }
        self.starts_step = Some(false);
        let mut bytes: u64 = self.undo.iter().map(|step| step.bytes).sum();
        while bytes > self.most_bytes && self.undo.len() > 1 {
            bytes -= self.undo.pop_front().map_or(0, |step| step.bytes);
        }
    }
}

impl World {
    /// Makes the edits from here to the next checkpoint one step of undo. Nothing is remembered before the first.
    pub fn checkpoint(&mut self) {
        self.history.starts_step = Some(true);
    }

    /// Takes back the last step, and says whether there was one.
    ///
    /// # Errors
    /// As for [`Self::edit`]. The step is kept.
    pub fn undo(&mut self) -> Result<bool> {
        let Some(step) = self.history.undo.pop_back() else { return Ok(false) };
        let (inverse, outcome) = self.restore(&step);
        if outcome.is_ok() {
            self.history.redo.push(inverse);
        } else {
            self.history.undo.extend([step, inverse].into_iter().filter(|step| !step.bricks.is_empty()));
        }
        outcome.map(|()| true)
    }

    /// Does again what was last undone, and says whether there was any such thing since the last edit.
    ///
    /// # Errors
    /// As for [`Self::edit`]. The step is kept.
    pub fn redo(&mut self) -> Result<bool> {
        let Some(step) = self.history.redo.pop() else { return Ok(false) };
        let (inverse, outcome) = self.restore(&step);
        self.history.undo.extend((outcome.is_ok() || !inverse.bricks.is_empty()).then_some(inverse));
        self.history.redo.extend(outcome.is_err().then_some(step));
        outcome.map(|()| true)
    }

    fn restore(&mut self, step: &Step) -> (Step, Result<()>) {
        self.checkpoint();
        let boxes: Vec<_> = step.bricks.keys().map(|&corner| VoxelBox::cube(corner, BRICK)).collect();
        self.edit_beneath_stamps(&boxes, false, true, |corner, voxels| {
            let unpacked = lz4_flex::decompress_into(&step.bricks[&corner], voxels);
            debug_assert_eq!(unpacked.ok(), Some(voxels.len()));
        })
    }
}
