//! Frames for a window: quick while the view moves, then better and better, and then none.

use std::time::Duration;

use brickyard_paging::CacheStatus;
use glam::UVec2;

use crate::{
    Mode, Target, View, VolumeError, VolumeRenderer,
    canvas::Canvas,
    frame::{Blend, Pane},
};

const LEAST_SCALE: f32 = 0.25;
/// How much of the way to a better picture each frame goes, so that arriving pages fade in.
const FADE: f32 = 0.25;
/// The frames over which what is shown catches up with the mean.
const CATCH_UP: u32 = 8;

/// Averages jittered frames of a still view, and lowers the resolution of a moving one.
pub struct Refiner {
    /// The least number of samples at which a picture is finished. A view may ask for more.
    pub samples: u32,
    /// What a frame in motion should take.
    pub frame_time: Duration,
    panes: Vec<Progress>,
    scale: f32,
    /// Whether the last frame was drawn at that scale.
    moved: bool,
}

#[derive(Default)]
struct Progress {
    canvas: Option<Canvas>,
    last: Option<View>,
    /// In the mean so far. They count only once the view has had all its pages.
    taken: u32,
}

/// How far a [`Refiner`] has got.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Refinement {
    /// That of the pages.
    pub cache: CacheStatus,
    /// The least resolution in this frame, as a fraction of the view's.
    pub scale: f32,
    /// The samples averaged so far, in the pane that has fewest.
    pub samples: u32,
    /// Whether the picture is finished. Until the view changes, nothing more is encoded, and the target is left alone.
    pub idle: bool,
}

impl Default for Refiner {
    fn default() -> Self {
        Self { samples: 16, frame_time: Duration::from_micros(16_667), panes: Vec::new(), scale: 1.0, moved: false }
    }
}

impl Refiner {
    /// Starts afresh at the next frame. Call it when something outside the view changes, such as the host's depth.
    pub fn reset(&mut self) {
        self.panes.iter_mut().for_each(|pane| pane.last = None);
    }

    /// Encodes the next frame, as [`VolumeRenderer::draw`] does. `last_frame` is how long the one before took.
    ///
    /// Its panes share the cache, and must show the same channels and labels. One that is finished is left alone.
    ///
    /// # Errors
    /// As for [`VolumeRenderer::draw`].
    #[doc(hidden)]
    pub fn draw(
        &mut self,
        renderer: &mut VolumeRenderer,
        encoder: &mut wgpu::CommandEncoder,
        panes: &[(&View, Target<'_>)],
        last_frame: Duration,
    ) -> Result<Refinement, VolumeError> {
        if std::mem::take(&mut self.moved) && !last_frame.is_zero() {
            // The time follows the square of the scale. Going half the way keeps one odd frame from showing.
            let change = self.frame_time.div_duration_f32(last_frame).powf(0.25);
            self.scale = (self.scale * change.clamp(0.5, 1.2)).clamp(LEAST_SCALE, 1.0);
        }
        self.panes.resize_with(panes.len(), Progress::default);
        let is_still = self.panes.iter().zip(panes).all(|(progress, (view, _))| progress.last.as_ref() == Some(view));
        let mut refinement = Refinement { cache: renderer.status(), scale: 1.0, samples: u32::MAX, idle: true };
        let (has_pages, mut drawn) = (is_still && refinement.cache.settled, Vec::new());
        for (index, (progress, &(view, target))) in self.panes.iter_mut().zip(panes).enumerate() {
            let (moves, wanted) = (progress.last.as_ref() != Some(view), self.samples.max(view.samples).max(1));
            if moves {
                (progress.last, progress.taken) = (Some(view.clone()), 0);
            }
            if progress.taken < wanted {
                // A slice is too cheap to be worth blurring.
                let is_scaled = moves && view.mode != Mode::Slice;
                // Later samples may each want a stray page, and must not start the mean over for it.
                let counts = !moves && (progress.taken > 0 || has_pages);
                let (scale, next) = (if is_scaled { self.scale } else { 1.0 }, (progress.taken + 1) as f32);
                let caught_up = if counts { next / CATCH_UP.min(wanted) as f32 } else { 0.0 };
                let blend = Blend {
                    rays: (view.size.as_vec2() * scale).ceil().as_uvec2().clamp(UVec2::ONE, view.size.max(UVec2::ONE)),
                    sample: progress.taken,
                    weight: 1.0 / next,
                    follow: if moves { 1.0 } else { caught_up.clamp(FADE, 1.0) },
                    // A single sample of shadow is only noise.
                    shadows: counts,
                    jitter: wanted > 1,
                };
                progress.taken += u32::from(counts);
                (self.moved, refinement.scale) = (self.moved || is_scaled, refinement.scale.min(scale));
                drawn.push(Pane { index, target, canvas: &mut progress.canvas, blend: Some(blend) });
            }
            refinement.samples = refinement.samples.min(progress.taken);
            refinement.idle &= progress.taken >= wanted;
        }
        if !drawn.is_empty() {
            let views: Vec<_> = panes.iter().map(|&(view, _)| view).collect();
            refinement.cache = renderer.draw_panes(encoder, &views, drawn).inspect_err(|_| self.reset())?;
        }
        Ok(refinement)
    }
}
