//! The pages that are wanted, and those on their way.

use std::cmp::Reverse;

use brickyard_pyramid::PageKey;
use glam::UVec3;
use rustc_hash::FxHashMap;

use crate::Content;

/// A load survives this many frames unasked for, so that a page at the edge of the view is not restarted.
const PATIENCE: u64 = 4;

#[derive(Default)]
pub(crate) struct Loads {
    /// Most urgent last.
    queue: Vec<PageKey>,
    /// With the last frame that asked for each.
    running: FxHashMap<PageKey, u64>,
    cancelled: Vec<PageKey>,
}

impl Loads {
    pub(crate) fn pending(&self) -> usize {
        self.queue.len() + self.running.len()
    }

    pub(crate) fn keys(&self) -> impl Iterator<Item = PageKey> {
        self.queue.iter().chain(self.running.keys()).copied()
    }

    pub(crate) fn peek(&self) -> Option<PageKey> {
        self.queue.last().copied()
    }

    /// Replaces the queue with the pages that `frame` asked for, each with a measure of its area on screen.
    pub(crate) fn want(&mut self, frame: u64, pages: Vec<(PageKey, u32)>, content: &impl Content) {
        self.queue.clear();
        self.want_first(frame, pages, content);
    }

    /// Puts these pages before all that are queued.
    pub(crate) fn want_first(&mut self, frame: u64, mut pages: Vec<(PageKey, u32)>, content: &impl Content) {
        pages.retain(|(key, _)| self.running.get_mut(key).map(|asked| *asked = frame).is_none());
        // Pages of about the same area go in Morton order, so that neighbours find their chunks still cached.
        let size_class = |area: u32| area.checked_ilog(16);
        pages.sort_by_cached_key(|(key, area)| {
            (key.level, Reverse(morton(content.sweep(*key))), size_class(*area), Reverse(morton(key.position)))
        });
        self.queue.extend(pages.into_iter().map(|(key, _)| key));
    }

    /// Starts the most urgent page that is still `needed`.
    pub(crate) fn start(&mut self, frame: u64, needed: impl Fn(PageKey) -> bool) -> Option<PageKey> {
        let key =
            std::iter::from_fn(|| self.queue.pop()).find(|&key| needed(key) && !self.running.contains_key(&key))?;
        self.running.insert(key, frame);
        Some(key)
    }

    pub(crate) fn finish(&mut self, key: PageKey) {
        self.running.remove(&key);
    }

    /// Cancels what has not been asked for lately, as of `frame`.
    pub(crate) fn cancel_stale(&mut self, frame: u64) {
        let stale = self.running.extract_if(|_, asked| *asked + PATIENCE < frame);
        self.cancelled.extend(stale.map(|(key, _)| key));
    }

    pub(crate) fn cancel(&mut self, unwanted: impl Fn(PageKey) -> bool) {
        self.queue.retain(|&key| !unwanted(key));
        self.cancelled.extend(self.running.extract_if(|&key, _| unwanted(key)).map(|(key, _)| key));
    }

    /// Only if it is running.
    pub(crate) fn cancel_one(&mut self, key: PageKey) {
        self.cancelled.extend(self.running.remove(&key).map(|_| key));
    }

    pub(crate) fn take_cancelled(&mut self) -> Vec<PageKey> {
        std::mem::take(&mut self.cancelled)
    }
}

pub(crate) fn morton(position: UVec3) -> u32 {
    let spread = |value: u32| (0..10).fold(0, |bits, bit| bits | (value >> bit & 1) << (3 * bit));
    spread(position.x) | spread(position.y) << 1 | spread(position.z) << 2
}
