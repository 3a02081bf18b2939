//! `brickyard bench`: the interactive path, from opening the input to a settled view.

use std::{path::PathBuf, time::Instant};

use anyhow::{Result, ensure};
use brickyard::{AnyView, CacheStatus, Error, Gpu, Picture, Stage, View, figure, texture::ImageView, wgpu};
use clap::Args;
use futures::{FutureExt, future::LocalBoxFuture};
use serde_json::json;

use crate::{drawing::Drawing, output, timer::GpuTimer};

#[derive(Args)]
pub struct Bench {
    /// The settled frames to time
    #[arg(long, value_name = "N", default_value_t = 15, value_parser = clap::value_parser!(u32).range(1..))]
    frames: u32,
    /// Where to write the last timed frame
    #[arg(short, long, value_name = "LAST.png")]
    output: Option<PathBuf>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    /// Move each channel's window a little for every timed frame, as a slider does
    #[arg(long)]
    drag_window: bool,
    #[command(flatten)]
    drawing: Drawing,
}

struct Run<'a> {
    gpu: &'a Gpu,
    drawing: &'a Drawing,
    stage: Stage,
    view: AnyView,
    /// The final view, until it is known.
    measuring: Option<LocalBoxFuture<'static, Result<AnyView, Error>>>,
    status: CacheStatus,
    target: wgpu::Texture,
    opened: Instant,
    first_image_ms: Option<f64>,
}

impl Bench {
    pub async fn run(self) -> Result<()> {
        let file = self.output.as_ref().map(|path| self.drawing.output(path, "png")).transpose()?;
        let gpu = self.drawing.gpu().await?;
        let timer = GpuTimer::new(&gpu)?;

        let opened = Instant::now();
        let (drawing, mut scene) = (&self.drawing, self.drawing.scene()?);
        let (mut stage, size) = (drawing.stage(&mut scene, Some(&gpu)).await?, drawing.size(&scene));
        let most = gpu.device.limits().max_texture_dimension_2d;
        ensure!(size[0].max(size[1]) <= most, "a frame on this GPU has at most {most} pixels a side");
        let measuring = stage.view(&scene, size);
        let (view, measuring) = match stage.first_view(&scene, size).await.map_err(|error| drawing.explain(error))? {
            Some(rough) => (rough, Some(measuring)),
            None => (measuring.await.map_err(|error| drawing.explain(error))?, None),
        };
        let (target, status) = (Picture::target(&gpu, view.size()), CacheStatus::default());
        let mut run = Run { gpu: &gpu, drawing, stage, view, measuring, status, target, opened, first_image_ms: None };

        let (mut converged_ms, mut times) = (run.settle().await?, Vec::new());
        while times.len() < self.frames as usize {
            if self.drag_window {
                run.shift_windows(if times.len() % 10 < 5 { 0.004 } else { -0.004 });
            }
            times.push(run.time_frame(&timer).await?);
            // A coarsened view may find room for more detail after all.
            if !run.status.settled && !self.drag_window {
                (converged_ms, times) = (run.settle().await?, Vec::new());
            }
        }
        if let Some(file) = file {
            let picture = run.picture().await?;
            file.write(|file| figure::write_png(file, &picture, None))?;
        }

        let (status, median) = (run.status, |which: usize| median(times.iter().map(|frame| frame[which]).collect()));
        let mut report = json!({
            "adapter": gpu.device.adapter_info().name,
            "gpu_ms": median(0),
            "frame_ms": median(1),
            "encode_ms": median(2),
            "first_image_ms": run.first_image_ms.unwrap_or(converged_ms),
            "converged_ms": converged_ms,
            "gpu_bytes": status.gpu_bytes,
            "page_table_bytes": status.table_bytes,
            "peak_rss_bytes": peak_rss_bytes(),
            "bytes_read": run.stage.input().bytes_read(),
            "resident_pages": status.resident_pages,
            "loaded_pages": status.loaded_pages,
            "coarsened": status.coarsening > 0.0,
            "coarsened_levels": status.coarsening,
        });
        if let (Some(on_gpu), Some(world)) = (run.stage.world_statistics(), run.stage.world()) {
            report["world"] = json!(on_gpu);
            report["world"]["solid_voxels"] = json!(world.statistics().solid_voxels);
        }
        output::print_object(&report, self.json)
    }
}

impl Run<'_> {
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
    fn shift_windows(&mut self, fraction: f64) {
        let (AnyView::Volume(View { channels, .. }) | AnyView::Image(ImageView { channels, .. })) = &mut self.view
        else {
            return;
        };
        for channel in channels {
            channel.window = channel.window.map(|edge| edge + fraction * (channel.window[1] - channel.window[0]));
        }
    }

    /// Draws as a window would, one frame ahead of the GPU, until no page is missing. Returns when that was.
    async fn settle(&mut self) -> Result<f64> {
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

    /// The GPU's time for one frame, the wall time from submitting it, and the time to encode it.
    async fn time_frame(&mut self, timer: &GpuTimer) -> Result<[f64; 3]> {
        let mut encoder = self.gpu.device.create_command_encoder(&Default::default());
        timer.start(&mut encoder);
        let started = Instant::now();
        self.draw(&mut encoder)?;
        let encode_ms = milliseconds(started);
        let gpu_ms = timer.stop(&mut encoder);
        let submitted = Instant::now();
        self.gpu.queue.submit([encoder.finish()]);
        self.gpu.wait()?;
        let frame_ms = milliseconds(submitted);
        Ok([gpu_ms.await?, frame_ms, encode_ms])
    }

    async fn picture(&self) -> Result<Picture> {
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

fn milliseconds(since: Instant) -> f64 {
    since.elapsed().as_secs_f64() * 1e3
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    (values[(values.len() - 1) / 2] + values[values.len() / 2]) / 2.0
}

#[cfg(unix)]
fn peak_rss_bytes() -> Option<u64> {
    let unit = if cfg!(target_vendor = "apple") { 1 } else { 1024 };
    let usage = nix::sys::resource::getrusage(nix::sys::resource::UsageWho::RUSAGE_SELF).ok()?;
    Some(usage.max_rss() as u64 * unit)
}

#[cfg(not(unix))]
fn peak_rss_bytes() -> Option<u64> {
    None
}
