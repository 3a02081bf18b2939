//! Chunks or shards that several threads fill, and the last of them takes away.

use std::{collections::HashMap, sync::Arc};

use parking_lot::Mutex;

use crate::{Result, plan::Key};

/// What is being filled, and how much it lacks.
type Slot<T> = Arc<Mutex<Option<(T, u64)>>>;

pub struct Pending<T>(Mutex<HashMap<Key, Slot<T>>>);

impl<T> Pending<T> {
    pub fn new() -> Self {
        Self(Mutex::default())
    }

    /// Adds `amount` out of `total` with `fill`, and gives the value once nothing is lacking.
    pub fn add(
        &self,
        key: Key,
        [amount, total]: [u64; 2],
        create: impl FnOnce() -> Result<T>,
        fill: impl FnOnce(&mut T) -> Result<()>,
    ) -> Result<Option<T>> {
        let slot = self.0.lock().entry(key).or_default().clone();
        let mut slot = slot.lock();
        let (value, lacking) = match &mut *slot {
            Some(started) => started,
            empty => empty.insert((create()?, total)),
        };
        fill(value)?;
        *lacking -= amount;
        if *lacking > 0 {
            return Ok(None);
        }
        self.0.lock().remove(&key);
        Ok(slot.take().map(|(value, _)| value))
    }
}
