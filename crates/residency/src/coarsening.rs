//! How much detail the interactive view gives up to fit its budget.

/// Steps are small, so that a moving view can sharpen without a burst of loads.
pub(crate) const STEPS_PER_LEVEL: u32 = 24;
/// These roughly halve the voxels of a volume in view.
const STEPS_TO_HALVE: u32 = STEPS_PER_LEVEL / 3;
/// Enough to push every level's range past the nearest sample.
const MOST_STEPS: u32 = 32 * STEPS_PER_LEVEL;

/// The share of the cache that a view should fill, and the share below which it sharpens.
const AIM: f32 = 0.8;
const ROOMY: f32 = 0.7;

#[derive(Default)]
pub(crate) struct Coarsening {
    pub(crate) steps: u32,
    /// The finest step that has not overflowed for a view like this one.
    finest: u32,
    /// How full the cache was when the view fitted at `finest`.
    load_at_finest: Option<f32>,
}

impl Coarsening {
    /// The view does not fit: it asks for about `demand` times the capacity.
    pub(crate) fn overflowed(&mut self, demand: f32) {
        let jump = (STEPS_TO_HALVE as f32 * (demand / AIM).log2()).ceil().max(1.0) as u32;
        self.finest = (self.steps + jump.min(STEPS_TO_HALVE)).min(MOST_STEPS);
        self.load_at_finest = None;
        self.steps = self.steps.saturating_add(jump).min(MOST_STEPS);
    }

    /// The view fits, in this share of the capacity. One that is still loading sharpens by a single step.
    pub(crate) fn fitted(&mut self, load: f32, is_complete: bool) {
        if self.steps == self.finest {
            // The emptier the cache was, the larger the leap to the step that overflowed, and the more must change.
            let before = *self.load_at_finest.get_or_insert(load);
            if load >= before * before.sqrt().max(0.7) {
                return;
            }
            self.forget();
        }
        if load < ROOMY {
            let most = if is_complete { STEPS_TO_HALVE } else { 1 };
            let jump = ((STEPS_TO_HALVE as f32 * (AIM / load).log2()) as u32).clamp(1, most);
            self.steps = self.steps.saturating_sub(jump).max(self.finest);
        }
    }

    /// What overflowed before says nothing about the view any more.
    pub(crate) fn forget(&mut self) {
        self.finest = 0;
        self.load_at_finest = None;
    }
}
