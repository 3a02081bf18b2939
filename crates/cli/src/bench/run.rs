//! Draws frames as a window would, and times them.

use std::time::Instant;

use anyhow::{Result, ensure};
use brickyard::{AnyView, CacheStatus, Error, Gpu, Picture, Stage, View, texture::ImageView, wgpu};
use futures::{FutureExt, future::LocalBoxFuture};

use super::{milliseconds, timer::GpuTimer};
use crate::drawing::Drawing;

pub struct Run<'a> {
    gpu: &'a Gpu,
    drawing: &'a Drawing,
    timer: GpuTimer,
    pub stage: Stage,
    pub view: AnyView,
    /// The final view, until it is known.
    measuring: Option<LocalBoxFuture<'static, Result<AnyView, Error>>>,
    pub status: CacheStatus,
    target: wgpu::Texture,
    opened: Instant,
    pub first_image_ms: Option<f64>,
}

/// The milliseconds of one frame.
pub struct FrameTime {
    /// On the CPU, before it is submitted.
    pub encode: f64,
    pub gpu: f64,
    /// From submitting it until it is done.
    pub wall: f64,
}

impl<'a> Run<'a> {
    /// Its clock starts before the input is opened.
    pub async fn open(gpu: &'a Gpu, drawing: &'a Drawing) -> Result<Self> {
        let (timer, opened, mut scene) = (GpuTimer::new(gpu)?, Instant::now(), drawing.scene()?);
        let (mut stage, size) = (drawing.stage(&mut scene, Some(gpu)).await?, drawing.size(&scene));
        let most = gpu.device.limits().max_texture_dimension_2d;
        ensure!(size[0].max(size[1]) <= most, "a frame on this GPU has at most {most} pixels a side");
        let measuring = stage.view(&scene, size);
        let (view, measuring) = match stage.first_view(&scene, size).await.map_err(|error| drawing.explain(error))? {
            Some(rough) => (rough, Some(measuring)),
            None => (measuring.await.map_err(|error| drawing.explain(error))?, None),
        };
        let (target, status) = (Picture::target(gpu, view.size()), CacheStatus::default());
        Ok(Self { gpu, drawing, timer, stage, view, measuring, status, target, opened, first_image_ms: None })
    }

    fn draw(&mut self, encoder: &mut wgpu::CommandEncoder) -> Result<CacheStatus> {
        let explain = |error| self.drawing.explain(error);
        if let Some(view) = self.measuring.as_mut().and_then(FutureExt::now_or_never) {
            (self.view, self.measuring) = (view.map_err(explain)?, None);
        }
        // Every pixel is traced afresh.
        if let AnyView::World(view) = &mut self.view {
            view.samples = 1;
        }
        self.status =
            self.stage.draw(encoder, &self.view, &self.target.create_view(&Default::default())).map_err(explain)?;
        self.status.settled &= self.measuring.is_none();
        Ok(self.status)
    }

    /// By this fraction of their widths.
    pub fn shift_windows(&mut self, fraction: f64) {
        let (AnyView::Volume(View { channels, .. }) | AnyView::Image(ImageView { channels, .. })) = &mut self.view
        else {
            return;
        };
        for channel in channels {
            channel.window = channel.window.map(|edge| edge + fraction * (channel.window[1] - channel.window[0]));
        }
    }

    /// Draws as a window would, one frame ahead of the GPU, until no page is missing. Returns when that was.
    pub async fn settle(&mut self) -> Result<f64> {
        let mut previous = None;
        loop {
            let mut encoder = self.gpu.device.create_command_encoder(&Default::default());
            let status = self.draw(&mut encoder)?;
            let now = milliseconds(self.opened);
            let submission = self.gpu.queue.submit([encoder.finish()]);
            if status.settled {
                self.gpu.wait()?;
                return Ok(now);
            }
            if self.first_image_ms.is_none() && status.has_floor {
                self.gpu.wait()?;
                let shown_ms = milliseconds(self.opened);
                self.first_image_ms = self.has_content().await?.then_some(shown_ms);
            }
            if let submission_index @ Some(_) = previous.replace(submission) {
                self.gpu.device.poll(wgpu::PollType::Wait { submission_index, timeout: None })?;
            }
        }
    }

    pub async fn time_frame(&mut self) -> Result<FrameTime> {
        let mut encoder = self.gpu.device.create_command_encoder(&Default::default());
        self.timer.start(&mut encoder);
        let started = Instant::now();
        self.draw(&mut encoder)?;
        let encode = milliseconds(started);
        let gpu = self.timer.stop(&mut encoder);
        let submitted = Instant::now();
        self.gpu.queue.submit([encoder.finish()]);
        self.gpu.wait()?;
        let wall = milliseconds(submitted);
        Ok(FrameTime { encode, gpu: gpu.await?, wall })
    }

    pub async fn picture(&self) -> Result<Picture> {
        Ok(Picture::read(self.gpu, &self.target, self.view.size()).await?)
    }

    /// The coarsest level of sparse data may be all transparent, and a blank frame is no first picture.
    async fn has_content(&self) -> Result<bool> {
        let [rgb @ .., alpha] = self.view.background();
        let background = rgb.map(|part| (part * alpha * 255.0).round() as u8);
        let differs = |pixel: &[u8; 4]| pixel.iter().zip(background).any(|(part, empty)| part.abs_diff(empty) > 1);
        Ok(self.picture().await?.rgba.as_chunks().0.iter().any(differs))
    }
}
