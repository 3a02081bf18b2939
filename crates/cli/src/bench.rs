//! `brickyard bench`: the interactive path, from opening the input to a settled view.

use std::{path::PathBuf, time::Instant};

use anyhow::{Result, ensure};
use brickyard::{CacheStatus, Error, Gpu, Picture, Renderer, View, wgpu};
use clap::Args;
use futures::{FutureExt, future::LocalBoxFuture};
use serde_json::json;

use crate::{drawing::Drawing, files::OutputFile, output, timer::GpuTimer};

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

struct Session<'a> {
    drawing: &'a Drawing,
    gpu: &'a Gpu,
    renderer: Renderer,
    view: View,
    /// The final view, until it is known.
    measuring: Option<LocalBoxFuture<'static, Result<View, Error>>>,
    target: wgpu::Texture,
    opened: Instant,
    first_image_ms: Option<f64>,
}

impl Bench {
    pub async fn run(self) -> Result<()> {
        let drawing = &self.drawing;
        let scene = drawing.scene()?;
        let file =
            self.output.as_ref().map(|path| OutputFile::new(path, "png", &drawing.inputs(&scene))).transpose()?;
        let gpu = drawing.gpu().await?;
        let timer = GpuTimer::new(&gpu)?;

        let opened = Instant::now();
        let mut inputs = drawing.open(scene).await?;
        let renderer = drawing.renderer(&gpu, &mut inputs)?;
        let view = renderer.first_view(&inputs.scene, inputs.size).await.map_err(|error| drawing.explain(error))?;
        let measuring = Some(renderer.view(&inputs.scene, inputs.size).boxed_local());
        let most = gpu.device.limits().max_texture_dimension_2d;
        ensure!(view.size.max_element() <= most, "a frame on this GPU has at most {most} pixels a side");
        let target = Picture::target(&gpu, view.size);
        let mut session =
            Session { drawing, gpu: &gpu, renderer, view, measuring, target, opened, first_image_ms: None };

        let mut converged_ms = session.settle().await?;
        let (mut times, still) = (Vec::new(), session.view.channels.clone());
        while times.len() < self.frames as usize {
            for (channel, still) in session.view.channels.iter_mut().zip(&still).filter(|_| self.drag_window) {
                let [low, high] = still.window;
                channel.window =
                    [low, high].map(|edge| edge + (high - low) * 0.02 * (times.len() as f64 / 2.0).sin().abs());
            }
            times.push(session.time_frame(&timer).await?);
            // A coarsened view may find room for more detail after all.
            if !session.renderer.status().settled && !self.drag_window {
                (converged_ms, times) = (session.settle().await?, Vec::new());
            }
        }
        let median = |which: usize| median(times.iter().map(|frame| frame[which]).collect());
        if let Some(file) = file {
            file.write_png(&session.picture().await?, None)?;
        }

        let status = session.renderer.status();
        let report = json!({
            "adapter": gpu.device.adapter_info().name,
            "gpu_ms": median(0),
            "frame_ms": median(1),
            "encode_ms": median(2),
            "first_image_ms": session.first_image_ms.unwrap_or(converged_ms),
            "converged_ms": converged_ms,
            "gpu_bytes": status.gpu_bytes,
            "page_table_bytes": status.table_bytes,
            "peak_rss_bytes": peak_rss_bytes(),
            "bytes_read": inputs.datasets.iter().map(|dataset| dataset.source().bytes_read()).sum::<u64>(),
            "resident_pages": status.resident_pages,
            "loaded_pages": status.loaded_pages,
            "coarsened": status.coarsening > 0.0,
            "coarsened_levels": status.coarsening,
        });
        let lines = report.as_object().into_iter().flatten().map(|(name, value)| format!("{name:18}{value}"));
        output::print(if self.json { report.to_string() } else { lines.collect::<Vec<_>>().join("\n") })
    }
}

impl Session<'_> {
    fn draw(&mut self, encoder: &mut wgpu::CommandEncoder) -> Result<CacheStatus> {
        let target = self.target.create_view(&Default::default());
        self.renderer.draw(encoder, &self.view, &target).map_err(|error| self.drawing.explain(error))
    }

    /// Draws as a window would, one frame ahead of the GPU, until no page is missing. Returns when that was.
    async fn settle(&mut self) -> Result<f64> {
        let mut previous = None;
        loop {
            if let Some(view) = self.measuring.as_mut().and_then(FutureExt::now_or_never) {
                (self.view, self.measuring) = (view.map_err(|error| self.drawing.explain(error))?, None);
            }
            let mut encoder = self.gpu.device.create_command_encoder(&Default::default());
            let status = self.draw(&mut encoder)?;
            let now = milliseconds(self.opened);
            let submission = self.gpu.queue.submit([encoder.finish()]);
            if status.settled && self.measuring.is_none() {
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
        Ok(Picture::read(self.gpu, &self.target, self.view.size).await?)
    }

    /// The coarsest level of sparse data may be all transparent, and a blank frame is no first picture.
    async fn has_content(&self) -> Result<bool> {
        let background =
            self.view.background[..3].iter().map(|part| (part * self.view.background[3] * 255.0).round() as u8);
        let differs =
            |pixel: &[u8; 4]| pixel.iter().zip(background.clone()).any(|(part, empty)| part.abs_diff(empty) > 1);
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
