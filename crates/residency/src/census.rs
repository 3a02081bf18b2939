//! What is held and what is wanted, for people to look at.

use brickyard_pyramid::PageKey;

use crate::{Residency, Slot};

/// Where a page stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PageState {
    /// Rays sample it, or it is pinned.
    Used(Slot),
    /// It is resident, and may be evicted.
    Idle(Slot),
    /// It is queued or loading.
    Wanted,
}

impl Residency {
    /// Every page that is resident or wanted.
    pub fn pages(&self) -> impl Iterator<Item = (PageKey, PageState)> {
        let resident = self.table.slots.iter().filter_map(|(slot, &entry, is_busy)| {
            let state = if is_busy { PageState::Used } else { PageState::Idle };
            Some((self.table.block(entry, self.table.frame)?.first, state(Slot(slot))))
        });
        resident.chain(self.loads.keys().map(|key| (key, PageState::Wanted)))
    }
}
