//! Plays a time series in an interactive view.

use std::time::Duration;

use brickyard_paging::Readiness;

use crate::{Renderer, View};

/// Moves a view's time point on, round and round.
#[derive(Clone, Debug)]
pub struct Playback {
    /// Time points a second.
    pub rate: f64,
    /// Whether each time point is shown with all its pages, however long that takes. Otherwise the rate is held, with
    /// coarser pictures and skipped time points if need be.
    pub every_frame: bool,
    /// The time points that are due.
    owed: f64,
}

impl Playback {
    /// The time points that are worth loading ahead.
    #[doc(hidden)]
    pub const PREFETCH: u32 = 3;

    /// At so many time points a second.
    pub fn new(rate: f64, every_frame: bool) -> Self {
        Self { rate, every_frame, owed: 0.0 }
    }

    /// Call it after each frame of `view`, with the time since the last call. It also has later time points loaded ahead.
    pub fn advance(&mut self, view: &mut View, renderer: &Renderer, elapsed: Duration) {
        view.prefetch = if view.prefetch == 0 { Self::PREFETCH } else { view.prefetch };
        view.time = self.next(view.time, renderer.time_points(view), &renderer.volume.readiness(), elapsed);
    }

    /// The time point to show next, out of `count`, given how much is there of this one and of those loaded ahead.
    #[doc(hidden)]
    pub fn next(&mut self, time: u32, count: u32, readiness: &[Readiness], elapsed: Duration) -> u32 {
        let ahead = readiness.len().saturating_sub(1).max(1) as u32;
        let (most, needed) = if self.every_frame { (1, Readiness::Complete) } else { (ahead, Readiness::Coarse) };
        // What cannot be caught up with is forgiven, so that a stall is not followed by a rush.
        self.owed = (self.owed + elapsed.as_secs_f64() * self.rate).clamp(0.0, f64::from(most) + 0.5);
        let is_ready = |ahead: &u32| readiness.get(*ahead as usize).is_some_and(|&own| own >= needed);
        let steps = (1..=self.owed as u32).rfind(is_ready).filter(|_| is_ready(&0)).unwrap_or(0);
        self.owed -= f64::from(steps);
        ((u64::from(time) + u64::from(steps)) % u64::from(count)) as u32
    }
}
