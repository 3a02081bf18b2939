//! The pages on their way to their slots, and the choice of how they get there.

use brickyard_residency::Slot;
use brickyard_streaming::PageData;

use crate::{Gpu, PagingError, atlas::Atlas, plan::Plan, scatter::Scatter};

/// Until this many come together, or a full batch of fewer, they are not worth a shader's compilation.
const FEWEST_SCATTERED: usize = 4;

#[derive(Default)]
pub(crate) struct Uploads {
    pages: Vec<(Slot, PageData)>,
    scatter: Option<Scatter>,
}

impl Uploads {
    /// Call [`Self::flush`] before the slot is sampled.
    pub(crate) fn add(
        &mut self,
        (gpu, plan, atlas): (&Gpu, &Plan, &Atlas),
        slot: Slot,
        page: PageData,
    ) -> Result<(), PagingError> {
        self.pages.retain(|(other, _)| *other != slot);
        self.pages.push((slot, page));
        if self.pages.len() < plan.batch_pages { Ok(()) } else { self.flush((gpu, plan, atlas)) }
    }

    pub(crate) fn flush(&mut self, (gpu, plan, atlas): (&Gpu, &Plan, &Atlas)) -> Result<(), PagingError> {
        if self.scatter.is_none() && self.pages.len() >= plan.batch_pages.clamp(2, FEWEST_SCATTERED) {
            self.scatter = Some(Scatter::new(gpu, plan)?);
        }
        let pages = std::mem::take(&mut self.pages);
        let Some(scatter) = &mut self.scatter else {
            pages.into_iter().for_each(|(slot, page)| atlas.write(gpu, plan, slot, &page));
            return Ok(());
        };
        scatter.send(gpu, plan, atlas, pages)
    }

    /// What it holds on the GPU.
    pub(crate) fn bytes(&self) -> u64 {
        self.scatter.as_ref().map_or(0, Scatter::bytes)
    }
}
