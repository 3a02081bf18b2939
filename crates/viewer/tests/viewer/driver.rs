//! A user at the viewer.

use std::{
    path::Path,
    time::{Duration, Instant},
};

use brickyard::{
    Input, Options, Picture, Scene, Stage,
    formats::{ByteOrder, OpenOptions, RawLayout},
    glam::UVec2,
    native::{self, block_on},
    source::SampleType,
};
use brickyard_viewer::{Machine, Opening, Viewer};
use eframe::egui::{self, Event, Key, Modifiers, PointerButton, Pos2, Rect, Vec2};
use egui_kittest::{Harness, TestRenderer, kittest::Queryable};

use crate::screen::Screen;

const PATIENCE: Duration = Duration::from_secs(60);
const MEMORY: u64 = 256 << 20;
/// The scale bar and the axes keep within so many points of a pane's bottom, and a slice's slider of its top.
const MARKS: f32 = 84.0;

impl TestRenderer for Screen {
    fn handle_delta(&mut self, delta: &mut egui::TexturesDelta) {
        self.update_textures(delta);
    }
}

pub struct Driver {
    pub harness: Harness<'static, Option<Viewer>>,
    screen: Screen,
    /// All that the viewer has asked of the system.
    pub copied: Vec<String>,
    pub commands: Vec<egui::ViewportCommand>,
}

impl Driver {
    pub fn new(opening: Option<Opening>) -> Self {
        Self::with(opening, 1.0, MEMORY)
    }

    pub fn with(mut opening: Option<Opening>, scale: f32, gpu_memory: u64) -> Self {
        let size = egui::vec2(800.0, 540.0);
        let screen = Screen::new([size.x, size.y].map(|side| (side * scale) as u32));
        let (state, mut machine) = (screen.state.clone(), Machine::new(MEMORY, None).unwrap());
        machine.gpu_memory = Some(gpu_memory);
        let show = move |ui: &mut egui::Ui, viewer: &mut Option<Viewer>| {
            let viewer = viewer.get_or_insert_with(|| Viewer::new(ui.ctx(), &state, machine.clone()));
            opening.take().into_iter().for_each(|opening| viewer.open(opening));
            viewer.ui(ui);
        };
        let builder = Harness::builder().with_size(size).with_pixels_per_point(scale).with_step_dt(1.0 / 60.0);
        let harness = builder.renderer(screen.clone()).build_ui_state(show, None);
        let mut driver = Self { harness, screen, copied: Vec::new(), commands: Vec::new() };
        driver.settle();
        driver
    }

    pub fn viewer(&self) -> &Viewer {
        self.harness.state().as_ref().unwrap()
    }

    pub fn scene(&self) -> Scene {
        self.viewer().scene().unwrap().clone()
    }

    pub fn step(&mut self) {
        self.harness.step();
        let output = self.harness.output();
        self.copied.extend(output.platform_output.commands.iter().filter_map(|command| match command {
            egui::OutputCommand::CopyText(text) => Some(text.clone()),
            _ => None,
        }));
        self.commands.extend(output.viewport_output.values().flat_map(|viewport| viewport.commands.clone()));
    }

    pub fn until(&mut self, what: &str, holds: impl Fn(&Self) -> bool) {
        let (started, mut held) = (Instant::now(), 0);
        // One change leads to another a frame later.
        while held < 4 {
            self.step();
            held = if holds(self) { held + 1 } else { 0 };
            assert!(started.elapsed() < PATIENCE, "waited in vain for {what}: {:?}", self.texts());
            std::thread::sleep(Duration::from_millis(if held > 0 { 2 } else { 10 }));
        }
    }

    pub fn settle(&mut self) {
        self.until("it to settle", |driver| driver.viewer().is_idle());
    }

    pub fn shows(&self, text: &str) -> bool {
        self.harness.query_all_by_label_contains(text).next().is_some()
    }

    pub fn text_after(&self, start: &str) -> Option<String> {
        self.texts().iter().find_map(|text| text.strip_prefix(start).map(String::from))
    }

    /// All that is painted.
    pub fn texts(&self) -> Vec<String> {
        let text = |shape: &egui::Shape| {
            if let egui::Shape::Text(text) = shape { Some(text.galley.text().into()) } else { None }
        };
        self.harness.output().shapes.iter().filter_map(|clipped| text(&clipped.shape)).collect()
    }

    pub fn wait_for(&mut self, text: &str) {
        self.until(text, |driver| driver.shows(text));
    }

    pub fn rect(&self, label: &str) -> Rect {
        // Of several, the last is on top.
        self.harness.get_all_by_label(label).next_back().unwrap().rect()
    }

    fn send(&mut self, event: Event) {
        self.harness.input_mut().events.push(event);
        self.step();
    }

    fn button(&mut self, pos: Pos2, button: PointerButton, pressed: bool) {
        self.send(Event::PointerButton { pos, button, pressed, modifiers: Modifiers::NONE });
    }

    pub fn hover(&mut self, at: Pos2) {
        self.send(Event::PointerMoved(at));
    }

    /// Clicks, and does not wait.
    pub fn tap_at(&mut self, at: Pos2) {
        self.hover(at);
        [true, false].into_iter().for_each(|pressed| self.button(at, PointerButton::Primary, pressed));
    }

    pub fn double_click(&mut self, at: Pos2) {
        self.tap_at(at);
        self.click_at(at);
    }

    pub fn click_at(&mut self, at: Pos2) {
        self.tap_at(at);
        // So that the next is no double click.
        (0..40).for_each(|_| self.step());
        self.settle();
    }

    pub fn click(&mut self, label: &str) {
        self.harness.get_all_by_label(label).next_back().unwrap().scroll_to_me();
        (0..30).for_each(|_| self.step());
        self.click_at(self.rect(label).center());
    }

    pub fn drag(&mut self, from: Pos2, by: Vec2) {
        self.hover(from);
        self.button(from, PointerButton::Primary, true);
        (1..=4).for_each(|part| self.hover(from + by * part as f32 / 4.0));
        self.button(from + by, PointerButton::Primary, false);
        self.settle();
    }

    pub fn pinch(&mut self, at: Pos2, factor: f32) {
        self.hover(at);
        self.send(Event::Zoom(factor));
        self.settle();
    }

    /// Presses, and does not wait.
    pub fn tap(&mut self, modifiers: Modifiers, key: Key) {
        [true, false]
            .into_iter()
            .for_each(|pressed| self.send(Event::Key { key, physical_key: None, pressed, repeat: false, modifiers }));
    }

    pub fn press(&mut self, modifiers: Modifiers, key: Key) {
        self.tap(modifiers, key);
        self.settle();
    }

    pub fn key(&mut self, key: Key) {
        self.press(Modifiers::NONE, key);
    }

    /// In place of what the field holds.
    pub fn fill(&mut self, label: &str, text: impl AsRef<Path>) {
        self.click(label);
        self.press(Modifiers::COMMAND, Key::A);
        self.send(Event::Text(text.as_ref().display().to_string()));
        self.key(Key::Enter);
    }

    /// Without the pointer's marks.
    pub fn picture(&mut self, pane: &str) -> Picture {
        self.send(Event::PointerGone);
        self.until("the pointer to go", |driver| !driver.shows("value"));
        self.screen.paint(&self.harness.ctx, self.harness.output().shapes.clone());
        let size = UVec2::new(self.screen.texture.width(), self.screen.texture.height());
        let whole = block_on(Picture::read(&self.screen.gpu, &self.screen.texture, size)).unwrap();
        let Rect { min, max } = self.rect(pane) * self.harness.ctx.pixels_per_point();
        let [left, top, right, bottom] = [min.x, min.y, max.x, max.y].map(|edge| edge.round() as usize);
        let rows = whole.rgba.chunks(4 * size.x as usize).take(bottom).skip(top);
        Picture {
            size: UVec2::new((right - left) as u32, (bottom - top) as u32),
            rgba: rows.flat_map(|row| &row[4 * left..4 * right]).copied().collect(),
        }
    }

    /// What `render` makes of the command that the viewer copies.
    pub fn render_of_command(&mut self) -> Picture {
        self.key(Key::C);
        let words = shlex::split(self.copied.last().unwrap()).unwrap();
        let after = |word: &str| &words[words.iter().position(|own| own == word).unwrap() + 1];
        let (width, height) = after("--size").split_once('x').unwrap();
        self.render(
            after("render"),
            Scene::from_json(after("--scene")).unwrap(),
            [width, height].map(|side| side.parse().unwrap()),
        )
    }

    pub fn render(&self, name: &str, mut scene: Scene, size: [u32; 2]) -> Picture {
        block_on(async {
            let input = Input::open(name, &mut scene, &Default::default(), MEMORY).await?;
            let mut stage =
                Stage::new(&self.screen.gpu, name, input, &Options::new(MEMORY, MEMORY, native::threads(None)?));
            let view = stage.view(&scene, size).await?;
            stage.render(&scene, &view, false, |_| {}).await.map(|rendered| rendered.picture)
        })
        .unwrap()
    }

    /// In decibels, where nothing is marked.
    pub fn agreement(&self, one: &Picture, other: &Picture) -> f64 {
        assert_eq!(one.size, other.size);
        let marks = 4 * (MARKS * self.harness.ctx.pixels_per_point()) as usize * one.size.x as usize;
        let [one, other] = [one, other].map(|picture| &picture.rgba[marks / 2..picture.rgba.len() - marks]);
        let error: f64 = one.iter().zip(other).map(|(a, b)| f64::from(a.abs_diff(*b)).powi(2)).sum();
        10.0 * (255.0 * 255.0 * (one.len() * 3 / 4) as f64 / error).log10()
    }

    pub fn assert_shows_its_command(&mut self, pane: &str) -> Picture {
        let (shown, rendered) = (self.picture(pane), self.render_of_command());
        assert!(brightness(&rendered) > 1.0, "the picture is blank");
        let agreement = self.agreement(&shown, &rendered);
        assert!(agreement > 45.0, "the pane and its command agree to {agreement} dB");
        shown
    }
}

pub fn brightness(picture: &Picture) -> f64 {
    let pixels = picture.rgba.as_chunks::<4>().0;
    pixels.iter().flat_map(|pixel| &pixel[..3]).map(|&part| f64::from(part)).sum::<f64>() / (3 * pixels.len()) as f64
}

pub fn pixel(picture: &Picture, at: UVec2) -> [u8; 3] {
    let [red, green, blue, _] = picture.rgba.as_chunks::<4>().0[(at.y * picture.size.x + at.x) as usize];
    [red, green, blue]
}

/// Writes 16-bit values of a shape, whose axes have these letters, and gives what opens them.
pub fn raw(path: &Path, axes: &str, shape: &[u64], value: impl Fn(&[u64]) -> u16) -> Opening {
    let index = |at: u64| {
        (0..shape.len()).map(|axis| at / shape[axis + 1..].iter().product::<u64>() % shape[axis]).collect::<Vec<_>>()
    };
    let bytes: Vec<_> = (0..shape.iter().product()).flat_map(|at| value(&index(at)).to_le_bytes()).collect();
    std::fs::write(path, bytes).unwrap();
    let mut opening = Opening::from(path.to_str().unwrap());
    let raw = RawLayout { shape: shape.into(), sample_type: SampleType::U16, byte_order: ByteOrder::Little, offset: 0 };
    opening.scene.open = Some(OpenOptions { raw: Some(raw), axes: Some(axes.into()), ..Default::default() });
    opening
}
