//! Frames for a window: quick while the view moves, then better and better, and then none.

use std::time::Duration;

use brickyard_paging::CacheStatus;
use glam::UVec2;

use crate::{Target, View, VolumeError, VolumeRenderer, canvas::Canvas, frame::Blend};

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
    canvas: Option<Canvas>,
    /// The view of the last frame, and whether that was a new one.
    last: Option<(View, bool)>,
    scale: f32,
    /// In the mean so far. They count only once the view has had all its pages.
    taken: u32,
}

/// How far a [`Refiner`] has got.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Refinement {
    /// That of the pages.
    pub cache: CacheStatus,
    /// The resolution of this frame, as a fraction of the view's.
    pub scale: f32,
    /// The samples averaged so far.
    pub samples: u32,
    /// Whether the picture is finished. Until the view changes, nothing more is encoded, and the target is left alone.
    pub idle: bool,
}

impl Default for Refiner {
    fn default() -> Self {
        Self { samples: 16, frame_time: Duration::from_micros(16_667), canvas: None, last: None, scale: 1.0, taken: 0 }
    }
}

impl Refiner {
    /// Starts afresh at the next frame. Call it when something outside the view changes, such as the host's depth.
    pub fn reset(&mut self) {
        self.last = None;
    }

    /// Encodes the next frame, as [`VolumeRenderer::draw`] does. `last_frame` is how long the one before took.
    ///
    /// # Errors
    /// As for [`VolumeRenderer::draw`].
    pub fn draw(
        &mut self,
        renderer: &mut VolumeRenderer,
        encoder: &mut wgpu::CommandEncoder,
        (view, target): (&View, Target<'_>),
        last_frame: Duration,
    ) -> Result<Refinement, VolumeError> {
        let (moves, moved) = self.last.as_ref().map_or((true, false), |(last, moved)| (last != view, *moved));
        let wanted = self.samples.max(view.samples).max(1);
        if !moves && self.taken >= wanted {
            return Ok(Refinement { cache: renderer.status(), scale: 1.0, samples: self.taken, idle: true });
        }
        if moved && !last_frame.is_zero() {
            // The time follows the square of the scale. Going half the way keeps one odd frame from showing.
            let change = self.frame_time.div_duration_f32(last_frame).powf(0.25);
            self.scale = (self.scale * change.clamp(0.5, 1.2)).clamp(LEAST_SCALE, 1.0);
        }
        if moves {
            self.taken = 0;
        }
        // Later samples may each want a stray page, and must not start the mean over for it.
        let counts = !moves && (self.taken > 0 || renderer.status().settled);
        let scale = if moves { self.scale } else { 1.0 };
        let caught_up = (self.taken + 1) as f32 / CATCH_UP.min(wanted) as f32;
        let blend = Blend {
            rays: (view.size.as_vec2() * scale).ceil().as_uvec2().clamp(UVec2::ONE, view.size.max(UVec2::ONE)),
            sample: self.taken,
            weight: 1.0 / (self.taken + 1) as f32,
            follow: if moves {
                1.0
            } else if counts {
                caught_up.clamp(FADE, 1.0)
            } else {
                FADE
            },
            // A single sample of shadow is only noise.
            shadows: counts,
        };
        let cache = renderer.draw_on(encoder, view, target, (&mut self.canvas, Some(blend)))?;
        self.taken += u32::from(counts);
        self.last = Some((view.clone(), moves));
        Ok(Refinement { cache, scale, samples: self.taken, idle: self.taken >= wanted })
    }
}
