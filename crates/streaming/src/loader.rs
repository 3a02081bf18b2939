//! Loads many pages at once, away from the render thread.

use std::sync::Arc;

use brickyard_pyramid::{PageKey, SourceError};
use futures::{
    FutureExt, StreamExt,
    channel::mpsc::{UnboundedReceiver, UnboundedSender, unbounded},
    future::RemoteHandle,
};
use glam::Vec4;
use rustc_hash::FxHashMap;

use crate::{Layer, Page};

/// Enough to keep many cores busy from one frame to the next.
const MOST_PAGES: u64 = 2048;

/// A load is told apart from an earlier, cancelled one of the same page by its serial number.
type Finished = (PageKey, u64, Result<Page, SourceError>);

/// The pages on their way from their readers.
pub struct Loader {
    capacity: usize,
    running: FxHashMap<PageKey, (u64, RemoteHandle<()>)>,
    started: u64,
    sender: UnboundedSender<Finished>,
    receiver: UnboundedReceiver<Finished>,
}

impl Loader {
    /// For pages of `page_bytes` each, within the readers' [`budget`](crate::Reader::page_budget).
    pub fn new(budget: u64, page_bytes: u64) -> Self {
        let capacity = (budget / page_bytes).clamp(1, MOST_PAGES) as usize;
        let (sender, receiver) = unbounded();
        Self { capacity, running: FxHashMap::default(), started: 0, sender, receiver }
    }

    /// The number of pages started and not yet taken.
    pub fn running(&self) -> usize {
        self.running.len()
    }

    /// The most pages that may be [running](Self::running) within the RAM budget.
    pub fn capacity(&self) -> usize {
        self.capacity
    }

    /// Starts on a page. If none of its texels is above `threshold`, only its bounds come back.
    pub fn start(&mut self, key: PageKey, layer: &Arc<Layer>, threshold: Vec4) {
        self.started += 1;
        let (reader, layer, sender, serial) = (&layer.reader, layer.clone(), self.sender.clone(), self.started);
        let task = reader.spawn(async move {
            let _permit = layer.reader.permit().await;
            let page = layer.load(key.level, key.position, threshold).await;
            // The loader may be gone, and then nobody wants the page.
            sender.unbounded_send((key, serial, page)).ok();
        });
        self.running.insert(key, (serial, task));
    }

    /// Abandons a page, along with any read that no other page waits for.
    pub fn cancel(&mut self, key: PageKey) {
        self.running.remove(&key);
    }

    /// A finished page, if there is one.
    pub fn try_next(&mut self) -> Option<Result<(PageKey, Page), SourceError>> {
        self.next().now_or_never().flatten()
    }

    /// The next page to finish, or `None` if none is running.
    pub async fn next(&mut self) -> Option<Result<(PageKey, Page), SourceError>> {
        while !self.running.is_empty() {
            let (key, serial, page) = self.receiver.next().await?;
            if self.running.get(&key).is_some_and(|(running, _)| *running == serial) {
                self.running.remove(&key);
                return Some(page.map(|page| (key, page)));
            }
        }
        None
    }
}
