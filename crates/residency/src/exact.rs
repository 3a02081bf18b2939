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
    /// How many blocks are not urgent, and the most slots in use that leaves room for one of them.
    ordinary: usize,
    room: usize,
    /// Whether some requests were not even heard.
    truncated: bool,
}

impl Batch {
    /// Sorts a frame's requests. Each of `volumes` is the layers that share a grid. `order` should never decrease along
    /// a ray, and for a box of a level's pages it should give the least value of any page in it; where it cannot, the
    /// feedback must name [urgent](Feedback::urgent) entries.
    ///
    /// Everything else in the cache becomes evictable, and interactive loads are cancelled.
    pub fn new<K: Ord>(
        residency: &mut Residency,
        feedback: &Feedback,
        volumes: &[Vec<LayerId>],
        order: impl Fn(usize, u8, Region) -> K,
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
        let volume_of =
            |block: Block| Some((volumes.iter().position(|layers| layers.contains(&block.first.layer))?, block));
        let mut places = FxHashSet::default();
        let mut blocks: Vec<_> = (feedback.requests.iter())
            .filter_map(|request| volume_of(table.block(request.entry, feedback.frame)?))
            .filter(|(volume, block)| places.insert((*volume, block.first.level, block.first.position, block.height)))
            .collect();
        blocks.sort_by_cached_key(|&(volume, block)| {
            let PageKey { layer, level, .. } = block.first;
            let pages = table.pages_of(block, table.roots(layer)[usize::from(level)].pages);
            (deepest_first.then_some(block.height), order(volume, level, pages))
        });
        // A ray that misses one volume's page may hold another's, which should outlast this batch.
        let (capacity, pinned) = (table.slots.capacity() as usize, table.slots.busy() as usize);
        let room = if volumes.len() > 1 { (capacity + pinned).div_ceil(2) } else { capacity };
        if !deepest_first {
            // Those that are sure of a slot can go in any order, so they go in the one that decodes least.
            let sure = blocks.len().min((room - pinned) / volumes.iter().map(Vec::len).fold(1, usize::max) / 2);
            blocks[..sure]
                .sort_by_cached_key(|(volume, block)| (*volume, block.first.level, morton(content.sweep(block.first))));
        }
        let in_layer = |block: Block, layer| Block { first: PageKey { layer, ..block.first }, ..block };
        let ordinary: Vec<_> = blocks
            .into_iter()
            .flat_map(|(volume, block)| volumes[volume].iter().map(move |&layer| in_layer(block, layer)))
            .collect();
        let urgent =
            feedback.urgent.iter().filter(|_| !deepest_first).filter_map(|&entry| table.block(entry, feedback.frame));
        let urgent: Vec<_> = urgent.collect();
        let ordinary: Vec<_> = ordinary.into_iter().filter(|block| !urgent.contains(block)).collect();
        Self {
            truncated: feedback.dropped > 0,
            ordinary: ordinary.len(),
            room,
            blocks: urgent.into_iter().chain(ordinary).collect(),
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
            let room = if self.blocks.len() > self.ordinary { slots.capacity() as usize } else { self.room };
            if slots.busy() as usize + loading >= room {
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
