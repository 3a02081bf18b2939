//! A small cache for what many reads share: open files and their indexes.

use std::{hash::Hash, num::NonZeroUsize, sync::Arc};

use async_lock::OnceCell;
use lru::LruCache;
use parking_lot::Mutex;

use crate::Result;

/// Entries hold open files, and macOS allows a process 256 of those by default.
const MAX_ENTRIES: u64 = 128;
const MAX_BYTES: u64 = 16 << 20;

pub struct Cache<K, V> {
    entries: Mutex<LruCache<K, Arc<OnceCell<V>>>>,
}

impl<K: Hash + Eq, V: Clone> Cache<K, V> {
    pub fn new(bytes_per_entry: u64) -> Self {
        let entries = (MAX_BYTES / bytes_per_entry.max(1)).min(MAX_ENTRIES) as usize;
        Self { entries: Mutex::new(LruCache::new(NonZeroUsize::new(entries).unwrap_or(NonZeroUsize::MIN))) }
    }

    /// Readers of one key wait for one `load`; other keys go ahead. A failure is not remembered.
    pub async fn get(&self, key: K, load: impl Future<Output = Result<V>>) -> Result<V> {
        let cell = self.entries.lock().get_or_insert(key, Arc::default).clone();
        cell.get_or_try_init(|| load).await.cloned()
    }
}
