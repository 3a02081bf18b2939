//! The engine's frames, and the textures that they go through.

use std::{sync::Arc, time::Duration};

use brickyard::{
    AnyView, DEPTH_FORMAT, Error, Picture, Playback, Refiner, Scene, Stage, Target, glam::UVec2, view::Mode, wgpu,
};
use futures::{TryFutureExt, channel::oneshot};
use web_time::Instant;

use super::{Outlet, Shown, Wish, polling};

/// Listing the pages takes longer than a frame can spare each time.
const CENSUS_INTERVAL: Duration = Duration::from_millis(100);
/// While loading is paused, so many frames without an arrival mean that none is on its way.
const PATIENCE: u32 = 60;

/// The interface paints only `shown`, so it never sees a frame that has nothing to draw with yet.
pub struct Surface {
    pub view: Arc<AnyView>,
    drawn: wgpu::TextureView,
    shown: wgpu::TextureView,
    /// Where rays are not known to end on a plane.
    pub depths: Option<wgpu::TextureView>,
}

impl Surface {
    async fn fit(
        old: Option<Self>,
        stage: &mut Stage,
        (scene, size): &(Scene, [u32; 2]),
        plays: bool,
    ) -> Result<Self, Error> {
        let mut view = stage.view(scene, *size).await?;
        if let AnyView::Volume(view) = &mut view {
            view.prefetch = if plays { Playback::PREFETCH } else { 0 };
        }
        let (size, has_depths) =
            (UVec2::from(*size), matches!(&view, AnyView::Volume(view) if view.mode != Mode::Slice));
        if let Some(old) = old.filter(|old| old.view.size() == size && old.depths.is_some() == has_depths) {
            return Ok(Self { view: view.into(), ..old });
        }
        let gpu = stage.gpu();
        let [drawn, shown] = [(); 2].map(|()| Picture::target(gpu, size).create_view(&Default::default()));
        let depths = has_depths.then(|| gpu.texture("depths", size, DEPTH_FORMAT).create_view(&Default::default()));
        Ok(Self { view: view.into(), drawn, shown, depths })
    }

    fn present(&self, encoder: &mut wgpu::CommandEncoder) -> Shown {
        let [drawn, shown] = [&self.drawn, &self.shown].map(wgpu::TextureView::texture);
        encoder.copy_texture_to_texture(drawn.as_image_copy(), shown.as_image_copy(), drawn.size());
        Shown { texture: self.shown.clone(), view: self.view.clone() }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Due {
    /// The wish has to be turned into views.
    Views,
    Panes,
    Overview,
    Nothing,
}

pub struct Frames {
    outlet: Outlet,
    pub wish: Wish,
    wishes: u64,
    due: Due,
    pub panes: Vec<Surface>,
    overview: Option<Surface>,
    /// What that shows, finished.
    overviewed: Option<(Scene, [u32; 2])>,
    refiner: Refiner,
    last_frame: Duration,
    last_census: Instant,
    /// The loads that have been allowed while paused, and that the stage has not been told of.
    steps: Option<u32>,
    /// The pages loaded so far, and the frames since the last of them.
    arrivals: (u64, u32),
}

fn refiner() -> Refiner {
    let mut refiner = Refiner::default();
    // The scene alone decides, so that the picture is the one that `render` gives.
    refiner.samples = 1;
    refiner
}

impl Frames {
    pub fn new(outlet: Outlet) -> Self {
        Self {
            outlet,
            wish: Wish::default(),
            wishes: 0,
            due: Due::Nothing,
            panes: Vec::new(),
            overview: None,
            overviewed: None,
            refiner: refiner(),
            last_frame: Duration::ZERO,
            last_census: Instant::now(),
            steps: None,
            arrivals: (0, 0),
        }
    }

    pub fn has_work(&self) -> bool {
        self.due != Due::Nothing
    }

    pub fn show(&mut self, wish: Wish) {
        (self.wish, self.wishes) = (wish, self.wishes + 1);
        self.wake();
    }

    pub fn step(&mut self, loads: u32) {
        self.steps = Some(self.steps.unwrap_or(0) + loads);
        self.wake();
    }

    /// Something other than the wish has changed the picture, or the stage's cache.
    pub fn restart(&mut self) {
        self.refiner.reset();
        self.wake();
    }

    /// Lets go of its textures, of which any may be one that the device had no memory for.
    pub fn release(&mut self) {
        (self.panes, self.overview, self.overviewed, self.refiner) = (Vec::new(), None, None, refiner());
    }

    fn wake(&mut self) {
        (self.due, self.arrivals.1) = (if self.wish.panes.is_empty() { Due::Nothing } else { Due::Views }, 0);
    }

    pub fn halt(&mut self, error: &Error) {
        self.refiner.reset();
        self.due = Due::Nothing;
        self.outlet.publish(|report| (report.error, report.wishes) = (Some(error.to_string()), self.wishes));
    }

    /// Draws one frame, and says whether it was the last.
    pub async fn draw(&mut self, stage: &mut Stage) -> Result<bool, Error> {
        if self.due == Due::Views {
            let mut old = std::mem::take(&mut self.panes).into_iter();
            for pane in &self.wish.panes {
                self.panes.push(Surface::fit(old.next(), stage, pane, self.wish.plays).await?);
            }
            stage.ration(self.wish.is_paused.then_some(self.steps.take().unwrap_or(0)));
            self.due = Due::Panes;
        }
        let gpu = stage.gpu().clone();
        let (started, mut encoder) = (Instant::now(), gpu.device.create_command_encoder(&Default::default()));
        let is_overview = self.due == Due::Overview;
        let surfaces = if is_overview { self.overview.as_slice() } else { &self.panes };
        let targets =
            surfaces.iter().map(|own| (&*own.view, Target { depth: own.depths.as_ref(), ..(&own.drawn).into() }));
        let (status, is_finished) =
            stage.refine(&mut self.refiner, &mut encoder, &targets.collect::<Vec<_>>(), self.last_frame)?;
        let shown: Option<Vec<_>> =
            status.has_floor.then(|| surfaces.iter().map(|own| own.present(&mut encoder)).collect());
        let (sender, done) = oneshot::channel();
        encoder.on_submitted_work_done(move || sender.send(()).unwrap_or(()));
        gpu.guard(|| Ok::<_, Error>(gpu.queue.submit([encoder.finish()])))?;
        polling(&gpu, done.map_err(|_| Error::DeviceLost)).await?;
        self.last_frame = started.elapsed();

        self.arrivals =
            (status.loaded_pages, if status.loaded_pages == self.arrivals.0 { self.arrivals.1 + 1 } else { 0 });
        let is_stalled = self.wish.is_paused && self.arrivals.1 > PATIENCE;
        let is_last = (is_finished || is_stalled) && !self.wish.animates;
        if is_last && is_overview {
            self.overviewed.clone_from(&self.wish.overview);
        }
        if is_last {
            self.due = Due::Nothing;
        }
        if let Some(wanted) =
            self.wish.overview.as_ref().filter(|_| is_last && is_finished && self.wish.overview != self.overviewed)
        {
            self.overview = Some(Surface::fit(self.overview.take(), stage, wanted, false).await?);
            self.due = Due::Overview;
        }
        let counts = self.wish.inspects && !is_overview && (is_last || self.last_census.elapsed() > CENSUS_INTERVAL);
        let census = counts.then(|| stage.census().map(Arc::new));
        self.last_census = if counts { Instant::now() } else { self.last_census };
        let (readiness, ram_bytes) = (stage.readiness(), stage.ram_bytes());
        self.outlet.publish(|report| {
            report.lowered_budget = (stage.recoveries() > 0).then(|| stage.gpu_memory());
            (report.wishes, report.ram_bytes, report.error) = (self.wishes, ram_bytes, None);
            if is_overview {
                report.overview = shown.and_then(|mut shown| shown.pop()).or(report.overview.take());
                return;
            }
            shown.into_iter().for_each(|shown| report.panes = shown);
            census.into_iter().for_each(|census| report.census = census);
            (report.status, report.is_finished, report.readiness) = (status, is_finished, readiness);
        });
        Ok(is_last)
    }
}
