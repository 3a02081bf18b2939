//! `brickyard bench`: the interactive path, from opening the input to a settled view.

mod flight;
mod run;
mod timer;

use std::{path::PathBuf, time::Instant};

use anyhow::Result;
use brickyard::figure;
use clap::Args;
use serde_json::json;

use self::run::{FrameTime, Run};
use crate::{drawing::Drawing, output};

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
    /// First fly toward the target for as many frames, at 120 a second, and time those and four stops
    #[arg(long)]
    flight: bool,
    #[command(flatten)]
    drawing: Drawing,
}

impl Bench {
    pub async fn run(self) -> Result<()> {
        let file = self.output.as_ref().map(|path| self.drawing.output(path, "png")).transpose()?;
        let started = Instant::now();
        let gpu = self.drawing.gpu().await?;
        let device_ms = milliseconds(started);

        let mut run = Run::open(&gpu, &self.drawing).await?;
        let (mut converged_ms, mut times) = (run.settle().await?, Vec::new());
        let flight = if self.flight { flight::fly(&mut run, self.frames).await? } else { json!({}) };
        while times.len() < self.frames as usize {
            if self.drag_window {
                run.shift_windows(if times.len() % 10 < 5 { 0.004 } else { -0.004 });
            }
            times.push(run.time_frame().await?);
            // A coarsened view may find room for more detail after all.
            if !run.status.settled && !self.drag_window {
                let settled_ms = run.settle().await?;
                converged_ms = if self.flight { converged_ms } else { settled_ms };
                times.clear();
            }
        }
        if let Some(file) = file {
            let picture = run.picture().await?;
            file.write(|file| figure::write_png(file, &picture, None))?;
        }

        let (status, median) = (run.status, |part: fn(&FrameTime) -> f64| quantile(times.iter().map(part), 0.5));
        let mut report = json!({
            "adapter": gpu.device.adapter_info().name,
            "gpu_ms": median(|time| time.gpu),
            "frame_ms": median(|time| time.wall),
            "encode_ms": median(|time| time.encode),
            "device_ms": device_ms,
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
        flight.as_object().into_iter().flatten().for_each(|(key, value)| report[key] = value.clone());
        output::print_object(&report, self.json)
    }
}

fn milliseconds(since: Instant) -> f64 {
    since.elapsed().as_secs_f64() * 1e3
}

/// The value that this share of them lie below.
fn quantile(values: impl Iterator<Item = f64>, share: f64) -> f64 {
    let mut values: Vec<_> = values.collect();
    values.sort_by(f64::total_cmp);
    let at = share * (values.len() - 1) as f64;
    values[at.floor() as usize] * (1.0 - at.fract()) + values[at.ceil() as usize] * at.fract()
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
