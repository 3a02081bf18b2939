//! Tells a file that was never written from one whose folder has gone, or has been swapped for another.

use std::sync::atomic::{AtomicU64, Ordering::SeqCst};

use async_lock::Mutex;

use super::{Location, Prefetch};
use crate::Result;

/// A small file that was read when its folder was opened. While it stays the same, the folder is that one.
pub(super) struct Witness {
    file: Location,
    /// How often a server has been asked for it.
    asked: AtomicU64,
    /// The number of the last request that found it unchanged.
    confirmed: Mutex<u64>,
}

impl Witness {
    pub(super) fn new(file: Location) -> Self {
        Self { file, asked: AtomicU64::new(0), confirmed: Mutex::new(0) }
    }

    /// Call it after another file of the folder was found or missed.
    pub(super) async fn confirm(&self, was_found: bool) -> Result<()> {
        if !self.file.is_remote() {
            return self.file.open_unchanged(Prefetch::HEADER).await.map(drop);
        }
        if was_found {
            return Ok(());
        }
        // One request serves all the files that were missed before it began.
        let before = self.asked.load(SeqCst);
        let mut confirmed = self.confirmed.lock().await;
        if *confirmed <= before {
            let number = self.asked.fetch_add(1, SeqCst) + 1;
            self.file.open_unchanged(Prefetch::Whole).await?;
            *confirmed = number;
        }
        Ok(())
    }
}
