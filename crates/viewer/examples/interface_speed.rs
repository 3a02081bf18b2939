//! Times the interface's thread while an input streams in and the user drags it round, and prints JSON:
//! `interface_speed INPUT WIDTH HEIGHT RUNS`.
//!
//! A frame is all that a window's thread does, from taking input to submitting the painting, at 60 frames a second.

#![expect(clippy::print_stdout, reason = "it reports its figures")]

#[path = "../tests/viewer/screen.rs"]
mod screen;

use std::{
    error::Error,
    time::{Duration, Instant},
};

use brickyard::native;
use brickyard_viewer::{Machine, Viewer};
use eframe::egui::{self, Event, PointerButton, Rect, pos2, vec2};
use serde_json::json;

use self::screen::Screen;

const FRAME: Duration = Duration::from_micros(16_667);
/// So many frames without a new page end a run, and are not counted.
const QUIET: usize = 12;

/// The milliseconds of each frame while the input opens, and while it streams in.
fn run(input: &str, size: [u32; 2]) -> Result<[Vec<f64>; 2], Box<dyn Error>> {
    let (screen, ctx) = (Screen::new(size), egui::Context::default());
    let mut viewer = Viewer::new(&ctx, &screen.state, Machine::new(native::default_ram(), None)?);
    let window = Rect::from_min_size(pos2(0.0, 0.0), vec2(size[0] as f32, size[1] as f32));
    let frame = |viewer: &mut Viewer, events| {
        let (started, input) =
            (Instant::now(), egui::RawInput { screen_rect: Some(window), events, ..Default::default() });
        let mut output = ctx.run_ui(input, |ui| viewer.ui(ui));
        screen.update_textures(&mut output.textures_delta);
        screen.paint(&ctx, output.shapes);
        let taken = started.elapsed();
        std::thread::sleep(FRAME.saturating_sub(taken));
        taken.as_secs_f64() * 1e3
    };
    // The start page has been showing.
    for _ in 0..10 {
        frame(&mut viewer, Vec::new());
    }
    viewer.open(input.into());
    let (mut opening, mut streaming, mut loaded, mut last_arrival) = (Vec::new(), Vec::new(), 0, usize::MAX);
    while viewer.scene().is_none() {
        opening.push(frame(&mut viewer, Vec::new()));
        if viewer.is_idle() {
            return Err(format!("{input} did not open; `brickyard info` tells why").into());
        }
    }
    while streaming.len() < last_arrival.saturating_add(QUIET) {
        let (pos, button) = (
            window.center() + vec2(window.width() / 960.0 * (streaming.len() % 400) as f32, 0.0),
            PointerButton::Primary,
        );
        let press = streaming.is_empty().then_some(Event::PointerButton {
            pos,
            button,
            pressed: true,
            modifiers: Default::default(),
        });
        streaming.push(frame(&mut viewer, [Event::PointerMoved(pos)].into_iter().chain(press).collect()));
        let now = viewer.status().map_or(0, |status| status.loaded_pages);
        // Turning goes on asking for a few pages, which is not streaming in.
        if now > loaded + loaded / 100 {
            (loaded, last_arrival) = (now, streaming.len());
        }
    }
    streaming.truncate(last_arrival);
    Ok([opening, streaming])
}

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [input, width, height, runs] = &arguments[..] else { return Err("give INPUT WIDTH HEIGHT RUNS".into()) };
    let mut phases = [Vec::new(), Vec::new()];
    for _ in 0..runs.parse::<u32>()? {
        let frames = run(input, [width.parse()?, height.parse()?])?;
        phases.iter_mut().zip(frames).for_each(|(times, frames)| times.extend(frames));
    }
    let [opening, streaming] = phases.map(|mut times| {
        times.sort_by(f64::total_cmp);
        let quantile = |part: f64| times.get((times.len() as f64 * part - 1.0).ceil() as usize);
        json!({"frames": times.len(), "median_ms": quantile(0.5), "p99_ms": quantile(0.99), "worst_ms": quantile(1.0)})
    });
    println!("{}", json!({"opening": opening, "streaming": streaming}));
    Ok(())
}
