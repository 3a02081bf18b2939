//! The policy for an exact picture: paused rays are served in the order in which they meet their pages.

use std::collections::VecDeque;

use brickyard_pyramid::{LayerId, PageKey, Region};
use rustc_hash::FxHashSet;

use crate::{Block, Content, Feedback, Residency, loads::morton};

/// A paused ray asks for up to this many further pages, which saves rounds but may fetch what ends up hidden.
const MOST_LOOKAHEAD: u32 = 8;

/// As many of the pages that paused rays need as the cache can hold at once.
///
/// The first is what some ray is stopped at, so every batch lets a ray advance, however small the cache.
pub struct Batch {
    /// A block for each layer at each place that rays asked for, since a sample needs all its channels together.
    blocks: VecDeque<Block>,
    /// Whether some requests were not even heard.
    truncated: bool,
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
        content: &impl Content,
    ) -> Self {
        residency.loads.cancel(|_| true);
        residency.view_changed();
        residency.table.slots.observe(feedback.frame, &feedback.slots);
        residency.table.nodes.observe(feedback.frame, &feedback.nodes);
        residency.release_all();

        // Short of nodes, two rays could keep evicting each other's way down. So until a page is loaded,
        // the one that is furthest down goes first.
        let deepest_first = residency.starved;
        let table = &residency.table;
        let mut places = FxHashSet::default();
        let mut blocks: Vec<_> = (feedback.requests.iter())
            .filter_map(|request| table.block(request.entry, feedback.frame))
            .filter(|block| places.insert((block.first.level, block.first.position, block.height)))
            .collect();
        blocks.sort_by_cached_key(|&block| {
            let PageKey { layer, level, .. } = block.first;
            (
                deepest_first.then_some(block.height),
                order(level, table.pages_of(block, table.roots(layer)[usize::from(level)].pages)),
            )
        });
        if !deepest_first {
            // Those that are sure of a slot can go in any order, so they go in the one that decodes least.
            let sure = blocks.len().min(table.slots.capacity() as usize / layers.len().max(1) / 2);
            blocks[..sure].sort_by_cached_key(|block| (block.first.level, morton(content.sweep(block.first))));
        }
        let in_layer = |block: Block, layer| Block { first: PageKey { layer, ..block.first }, ..block };
        Self {
            truncated: feedback.dropped > 0,
            blocks: blocks
                .into_iter()
                .flat_map(|block| layers.iter().map(move |&layer| in_layer(block, layer)))
                .collect(),
        }
    }

    /// Once the batch is spent: how many pages beyond the one that stops it a ray should ask for in the next round,
    /// given how many it did in this one.
    pub fn next_lookahead(&self, residency: &Residency, lookahead: u32) -> u32 {
        if self.truncated || residency.starved {
            // Then whatever is served is what some ray is stopped at.
            0
        } else if self.blocks.is_empty() {
            (2 * lookahead).clamp(1, MOST_LOOKAHEAD)
        } else {
            lookahead
        }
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
                residency.table.split(entry, content).inspect_err(|_| residency.starved = true).ok()?;
                if height > block.height {
                    continue;
                }
            }
            self.blocks.pop_front();
            if missing && height == 0 && block.height == 0 {
                residency.starved = false;
                return Some(block.first);
            }
        }
        None
    }
}
