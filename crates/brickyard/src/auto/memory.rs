//! Keeps what was measured for one view, so that the next need not read the data again.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use brickyard_streaming::Reader;

use super::{Histogram, Look, contrast::Contrast, overview::Overview};
use crate::{Error, MAX_CHANNELS, source::Region};

/// A dataset, a time point and a channel.
type Key = (usize, u32, u32);
type Entries = Vec<(Key, Arc<Measured>)>;

pub(crate) struct Measured {
    pub(crate) histogram: Histogram,
    pub(super) contrast: Contrast,
    /// As in an [`Overview`].
    pub(super) blocks: Option<Vec<(Region, f64)>>,
}

/// The latest thorough measurements of some datasets. Clones share them.
#[derive(Clone, Default)]
pub(crate) struct Memory(Arc<Mutex<Entries>>);

impl Memory {
    pub(crate) async fn measure(&self, reader: &Reader, key: Key, look: Look) -> Result<Arc<Measured>, Error> {
        let (_, time, channel) = key;
        let new = |Overview { mut values, blocks }| {
            values.sort_unstable_by(f64::total_cmp);
            Arc::new(Measured { histogram: Histogram::new(&values), contrast: Contrast::new(&values), blocks })
        };
        if look == Look::Glance {
            return Ok(new(Overview::glance(reader, time, channel).await?));
        }
        if let Some((_, known)) = self.entries().iter().find(|entry| entry.0 == key) {
            return Ok(known.clone());
        }
        let measured = new(Overview::read(reader, time, channel).await?);
        let mut entries = self.entries();
        // Blocks take up to 4 MiB a channel, so those of other time points do not pile up.
        entries.retain(|&((volume, _, index), _)| (volume, index) != (key.0, channel));
        entries.truncate(MAX_CHANNELS);
        entries.insert(0, (key, measured.clone()));
        Ok(measured)
    }

    fn entries(&self) -> MutexGuard<'_, Entries> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
