//! How much detail the interactive view gives up to fit its budget.

/// Three steps make one level, so each step roughly halves the voxels of a volume in view.
pub(crate) const STEPS_PER_LEVEL: u32 = 3;

/// A step that overflowed is tried again only once the view has become this much cheaper.
const RETRY_BELOW: f32 = 0.7;

#[derive(Default)]
pub(crate) struct Coarsening {
    pub(crate) steps: u32,
    /// The finest step that has not overflowed for a view like this one.
    finest: u32,
    /// How full the cache was when the view settled at `finest`.
    load_at_finest: Option<f32>,
}

impl Coarsening {
    /// The view does not fit: it asks for about `demand` times the capacity.
    pub(crate) fn overflowed(&mut self, demand: f32, most: u32) {
        self.finest = (self.steps + 1).min(most);
        self.load_at_finest = None;
        self.steps = (self.steps + (demand.log2().ceil() as u32).max(1)).min(most);
    }

    /// The view has all its pages, in this fraction of the capacity.
    pub(crate) fn settled(&mut self, load: f32) {
        if self.steps == self.finest {
            if load >= RETRY_BELOW * *self.load_at_finest.get_or_insert(load) {
                return;
            }
            self.forget();
        }
        if load < RETRY_BELOW {
            self.steps = self.steps.saturating_sub(1);
        }
    }

    /// What overflowed before says nothing about the view any more.
    pub(crate) fn forget(&mut self) {
        self.finest = 0;
        self.load_at_finest = None;
    }
}
