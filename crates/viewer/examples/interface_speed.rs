//! Times the interface's thread while an input streams in and the user drags it round: `interface_speed INPUT [SECONDS]`.
//!
//! A frame is all that a window's thread does, from taking input to submitting the painting, at 60 frames a second.

#![expect(clippy::print_stdout, reason = "it reports its figures")]

#[path = "../tests/viewer/screen.rs"]
mod screen;

use std::time::{Duration, Instant};

use brickyard::native;
use brickyard_viewer::{Machine, Viewer};
use eframe::egui::{self, Event, PointerButton, Rect, pos2, vec2};

const FRAME: Duration = Duration::from_micros(16_667);

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut arguments = std::env::args().skip(1);
    let input = arguments.next().ok_or("usage: interface_speed INPUT [SECONDS]")?;
    let drags_for: f32 = arguments.next().map_or(Ok(4.0), |seconds| seconds.parse())?;
    let (screen, ctx) = (screen::Screen::new([1920, 1080]), egui::Context::default());
    let mut viewer = Viewer::new(&ctx, &screen.state, Machine::new(native::default_ram(), native::threads(None)?));
    let window = Rect::from_min_size(pos2(0.0, 0.0), vec2(1920.0, 1080.0));
    let frame = |viewer: &mut Viewer, events| {
        let started = Instant::now();
        let mut output =
            ctx.run_ui(egui::RawInput { screen_rect: Some(window), events, ..Default::default() }, |ui| viewer.ui(ui));
        screen.update_textures(&mut output.textures_delta);
        screen.paint(&ctx, output.shapes);
        let taken = started.elapsed();
        std::thread::sleep(FRAME.saturating_sub(taken));
        taken.as_secs_f64() * 1e3
    };
    // The start page has been showing.
    (0..10).map(|_| frame(&mut viewer, Vec::new())).last();

    viewer.open(input.as_str().into());
    let (opened, mut times, mut dragging_since) = (Instant::now(), Vec::new(), None::<Instant>);
    while dragging_since.is_none_or(|since| since.elapsed().as_secs_f32() < drags_for) || !viewer.is_idle() {
        if viewer.scene().is_none() && viewer.is_idle() {
            return Err(format!("{input} did not open; `brickyard info` tells why").into());
        }
        let events = match dragging_since.map(|since| since.elapsed().as_secs_f32()) {
            None if viewer.scene().is_some() && times.len() % 10 == 9 => {
                dragging_since = Some(Instant::now());
                let (pos, button, modifiers) = (window.center(), PointerButton::Primary, Default::default());
                vec![Event::PointerMoved(pos), Event::PointerButton { pos, button, pressed: true, modifiers }]
            }
            // Coming closer all the while keeps pages coming.
            Some(second) if second < drags_for => {
                vec![Event::PointerMoved(window.center() + vec2(100.0 * second, 0.0)), Event::Zoom(1.004)]
            }
            _ => Vec::new(),
        };
        times.push(frame(&mut viewer, events));
    }
    times.sort_by(f64::total_cmp);
    let [median, slow, worst] =
        [0.5, 0.99, 1.0].map(|fraction| times[((times.len() - 1) as f64 * fraction).round() as usize]);
    println!(
        "{}: {} frames in {:.1} s; median {median:.2} ms, 99th percentile {slow:.2} ms, worst {worst:.2} ms",
        screen.gpu.device.adapter_info().name,
        times.len(),
        opened.elapsed().as_secs_f64()
    );
    Ok(())
}
