//! Times the interface's thread while an input streams in and the user drags it round: `interface_speed INPUT [THREADS]`.
//!
//! A frame is all that a window's thread does, from taking input to submitting the painting, at 60 frames a second.

#![expect(clippy::print_stdout, reason = "it reports its figures")]

#[path = "../tests/viewer/screen.rs"]
mod screen;

use std::{
    error::Error,
    num::NonZero,
    time::{Duration, Instant},
};

use brickyard::native;
use brickyard_viewer::{Machine, Viewer};
use eframe::egui::{self, Event, PointerButton, Rect, pos2, vec2};

use self::screen::Screen;

const FRAME: Duration = Duration::from_micros(16_667);
const RUNS: u32 = 5;
/// So many frames without a new page end a run, and are not counted.
const QUIET: usize = 12;
const SLOW_MS: f64 = 4.0;

/// The milliseconds of each frame while the input opens, and while it streams in. Each is in all, and before painting.
fn run(input: &str, threads: Option<NonZero<usize>>) -> Result<[Vec<[f64; 2]>; 2], Box<dyn Error>> {
    let (screen, ctx) = (Screen::new([1920, 1080]), egui::Context::default());
    let mut viewer = Viewer::new(&ctx, &screen.state, Machine::new(native::default_ram(), threads)?);
    let window = Rect::from_min_size(pos2(0.0, 0.0), vec2(1920.0, 1080.0));
    let frame = |viewer: &mut Viewer, events| {
        let (started, input) =
            (Instant::now(), egui::RawInput { screen_rect: Some(window), events, ..Default::default() });
        let mut output = ctx.run_ui(input, |ui| viewer.ui(ui));
        let laid_out = started.elapsed();
        screen.update_textures(&mut output.textures_delta);
        screen.paint(&ctx, output.shapes);
        let taken = started.elapsed();
        std::thread::sleep(FRAME.saturating_sub(taken));
        [taken, laid_out].map(|time| time.as_secs_f64() * 1e3)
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
        let (pos, button) = (window.center() + vec2(2.0 * (streaming.len() % 400) as f32, 0.0), PointerButton::Primary);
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
    let mut arguments = std::env::args().skip(1);
    let input = arguments.next().ok_or("usage: interface_speed INPUT [THREADS]")?;
    let (threads, mut times) = (arguments.next().map(|count| count.parse()).transpose()?, [Vec::new(), Vec::new()]);
    for _ in 0..RUNS {
        let frames = run(&input, threads)?;
        let slow = frames[1].iter().enumerate().filter(|(_, [all, _])| *all > SLOW_MS);
        let slow: Vec<_> = slow.map(|(number, [all, early])| format!("{number}: {all:.1} ms ({early:.1})")).collect();
        println!("{} frames; slow, with their time before painting: {slow:?}", frames[1].len());
        times.iter_mut().zip(frames).for_each(|(times, frames)| times.extend(frames.into_iter().map(|[all, _]| all)));
    }
    for (phase, mut times) in ["opening", "streaming"].into_iter().zip(times) {
        times.sort_by(f64::total_cmp);
        let [median, slow, worst] = [0.5, 0.99, 1.0].map(|part| times[(times.len() as f64 * part).ceil() as usize - 1]);
        println!(
            "{phase}: {} frames; median {median:.2} ms, 99th percentile {slow:.2} ms, worst {worst:.2} ms",
            times.len()
        );
    }
    Ok(())
}
