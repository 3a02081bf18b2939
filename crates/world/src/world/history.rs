//! Undo and redo.

use std::collections::VecDeque;

use glam::IVec3;
use rustc_hash::FxHashMap;

use super::World;
use crate::{BRICK, Brick, VoxelBox, error::Result};

/// For each brick of a step: its row in a map that doubles, and its box while the step is restored.
const BOOKKEEPING: usize = 160;

/// What some bricks held, by their low corners.
#[derive(Default)]
pub(super) struct Step {
    bricks: FxHashMap<IVec3, Box<[u8]>>,
    bytes: u64,
    /// Whether it outgrew the history. Part of a step is of no use, so it stays empty.
    is_lost: bool,
}

impl Step {
    pub(super) fn pack(voxels: &Brick) -> Box<[u8]> {
        // A copy, since an allocator need not give back what is cut off.
        lz4_flex::compress(voxels)[..].into()
    }

    fn unless_empty(self) -> Option<Self> {
        (!self.bricks.is_empty()).then_some(self)
    }
}

pub(super) struct History {
    /// In both, the next step to be taken is the last.
    undo: VecDeque<Step>,
    redo: VecDeque<Step>,
    /// The step that edits add to. `None` until the first checkpoint.
    open: Option<Step>,
    /// The bytes of the step that is being undone or redone.
    restoring: Option<u64>,
    most_bytes: u64,
}

impl History {
    pub(super) fn new(most_bytes: u64) -> Self {
        Self { undo: VecDeque::new(), redo: VecDeque::new(), open: None, restoring: None, most_bytes }
    }

    pub(super) fn is_recording(&self) -> bool {
        self.open.is_some()
    }

    pub(super) fn bytes(&self) -> u64 {
        self.undo.iter().chain(&self.redo).chain(&self.open).map(|step| step.bytes).chain(self.restoring).sum()
    }

    /// Takes in what some changed bricks held. The first state of a brick is the one to go back to.
    pub(super) fn record(&mut self, before: impl Iterator<Item = (IVec3, Box<[u8]>)>) {
        for (corner, packed) in before {
            if self.restoring.is_none() {
                self.redo.clear();
            }
            if let Some(Step { bricks, bytes, is_lost: false }) = &mut self.open {
                bricks.entry(corner).or_insert_with(|| {
                    *bytes += (packed.len() + BOOKKEEPING) as u64;
                    packed
                });
            }
        }
        let mut bytes = self.bytes();
        while bytes > self.most_bytes
            && let Some(furthest) = self.undo.pop_front().or_else(|| self.redo.pop_front())
        {
            bytes -= furthest.bytes;
        }
        if bytes > self.most_bytes {
            self.open = Some(Step { is_lost: true, ..Step::default() });
        }
    }

    /// Ends the open step, if there is one, and gives it unless it is empty.
    fn close(&mut self) -> Option<Step> {
        std::mem::take(self.open.as_mut()?).unless_empty()
    }
}

impl World {
    /// Makes the edits from here to the next checkpoint one step of undo. Nothing is remembered before the first.
    ///
    /// A step that alone is larger than the [history](crate::WorldOptions::history) cannot be undone, nor can those
    /// before it.
    pub fn checkpoint(&mut self) {
        let closed = self.history.open.replace(Step::default());
        self.history.undo.extend(closed.and_then(Step::unless_empty));
    }

    /// Takes back the last step, and says whether there was one.
    ///
    /// # Errors
    /// As for [`Self::edit`]. The step is kept.
    pub fn undo(&mut self) -> Result<bool> {
        let Some(step) = self.history.close().or_else(|| self.history.undo.pop_back()) else { return Ok(false) };
        let (inverse, outcome) = self.restore(&step);
        if outcome.is_ok() {
            self.history.redo.extend(inverse);
        } else {
            self.history.undo.extend([step].into_iter().chain(inverse));
        }
        outcome.map(|()| true)
    }

    /// Does again what was last undone, and says whether there was any such thing since the last edit.
    ///
    /// # Errors
    /// As for [`Self::edit`]. The step is kept.
    pub fn redo(&mut self) -> Result<bool> {
        let Some(step) = self.history.redo.pop_back() else { return Ok(false) };
        let (inverse, outcome) = self.restore(&step);
        self.history.undo.extend(inverse);
        self.history.redo.extend(outcome.is_err().then_some(step));
        outcome.map(|()| true)
    }

    /// Also gives the step that takes that back.
    fn restore(&mut self, step: &Step) -> (Option<Step>, Result<()>) {
        let boxes: Vec<_> = step.bricks.keys().map(|&corner| VoxelBox::cube(corner, BRICK)).collect();
        self.history.restoring = Some(step.bytes);
        let outcome = self.edit(&boxes, |corner, voxels| {
            let unpacked = lz4_flex::decompress_into(&step.bricks[&corner], voxels);
            debug_assert_eq!(unpacked.ok(), Some(voxels.len()));
        });
        self.history.restoring = None;
        (self.history.close(), outcome)
    }
}
