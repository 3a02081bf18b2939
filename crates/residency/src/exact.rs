//! The policy for an exact picture: paused rays are served in the order in which they meet their pages.

use std::collections::VecDeque;

use brickyard_pyramid::{LayerId, PageKey, Region};
use rustc_hash::FxHashSet;

use crate::{Block, Content, Feedback, Residency};

/// As many of the pages that paused rays need as the cache can hold at once.
///
/// The first is what some ray is stopped at, so every batch lets a ray advance, however small the cache.
pub struct Batch {
    /// A block for each layer at each place that rays asked for, since a sample needs all its channels together.
    blocks: VecDeque<Block>,
}

impl Batch {
    /// Sorts a frame's requests. `order` must never decrease along a ray, and for a box of a level's pages it must
    /// give the least value of any page in it.
    ///
    /// Everything else in the cache becomes evictable, and interactive loads are cancelled.
    pub fn new<K: Ord>(
        residency: &mut Residency,
        feedback: &Feedback,
        layers: &[LayerId],
        order: impl Fn(u8, Region) -> K,
    ) -> Self {
        residency.loads.cancel(|_| true);
        residency.view_changed();
        residency.table.slots.observe(feedback.frame, &feedback.slots);
        residency.table.nodes.observe(feedback.frame, &feedback.nodes);
        residency.release_all();

        let table = &residency.table;
        let mut places = FxHashSet::default();
        let mut blocks: Vec<_> = (feedback.requests.iter())
            .filter_map(|request| table.block(request.entry, feedback.frame))
            .filter(|block| places.insert((block.first.level, block.first.position, block.height)))
            .collect();
        blocks.sort_by_cached_key(|&block| {
            let PageKey { layer, level, .. } = block.first;
            order(level, table.pages_of(block, table.roots(layer)[usize::from(level)].pages))
        });
        let in_layer = |block: Block, layer| Block { first: PageKey { layer, ..block.first }, ..block };
        Self {
            blocks: blocks
                .into_iter()
                .flat_map(|block| layers.iter().map(move |&layer| in_layer(block, layer)))
                .collect(),
        }
    }

    /// Whether every request has been dealt with.
    pub fn is_done(&self) -> bool {
        self.blocks.is_empty()
    }

    /// The next page to load and [admit](Residency::admit), if it is sure of a slot while `loading` others are on
    /// their way. A page that turns out to need no slot makes room for another.
    pub fn next_load(&mut self, residency: &mut Residency, loading: usize, content: &impl Content) -> Option<PageKey> {
        while let Some(&block) = self.blocks.front() {
            let slots = &residency.table.slots;
            if slots.busy() as usize + loading >= slots.capacity() as usize {
                return None;
            }
            let (entry, height) = residency.table.find(block.first)?;
            residency.table.hold(entry, false);
            let missing = residency.is_missing(block.first.layer, entry, content);
            if missing && height >= block.height.max(1) {
                residency.table.split(entry, content).ok()?;
                if height > block.height {
                    continue;
                }
            }
            self.blocks.pop_front();
            if missing && height == 0 && block.height == 0 {
                return Some(block.first);
            }
        }
        None
    }
}
