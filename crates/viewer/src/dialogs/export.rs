//! The form for all that the viewer writes.

use brickyard::{
    Scene,
    scene::{Color, ScaleBar},
    view::MAX_PICTURE_SIDE,
};
use eframe::egui::{self, DragValue, Key, Ui};

use super::{Outcome, PathField};
use crate::{
    action::Action,
    document::{Document, Kind},
    engine::Export,
    platform::{self, Choice},
    style,
};

pub struct ExportForm {
    action: Action,
    kind: Kind,
    input: String,
    scene: Scene,
    /// That of the pane, and that of the result.
    sizes: [[u32; 2]; 2],
    has_times: bool,
    path: PathField,
}

impl ExportForm {
    pub fn new(action: Action, document: &Document, (mut scene, size): (Scene, [u32; 2])) -> Self {
        let (input, kind, has_times) = (document.facts.input.clone(), document.kind(), document.time_points() > 1);
        let name = style::short_name(&input).replace(':', "-");
        let stem = name.split('.').next().filter(|stem| !stem.is_empty()).unwrap_or("view");
        let path = match action {
            Action::SaveWorld if input.ends_with(".bricks") && platform::exists(&input) => input.clone(),
            Action::SaveWorld => format!("{stem}.bricks"),
            Action::SaveScene => format!("{stem}-scene.json"),
            Action::ExportFilm => format!("{stem}-film.{}", platform::FILM_EXTENSION),
            _ => format!("{stem}-figure.png"),
        };
        if action == Action::ExportFilm && scene.film.is_none() {
            let film = scene.film.insert(Default::default());
            (film.play, film.turntable) = (has_times, (!has_times && kind != Kind::Image).then_some(360.0));
        }
        Self { action, kind, input, scene, sizes: [size; 2], has_times, path: PathField::with(path) }
    }

    pub fn show(&mut self, ui: &mut Ui) -> Option<Outcome> {
        ui.heading(match self.action {
            Action::SaveWorld => "Save the world",
            Action::SaveScene => "Save the scene",
            Action::ExportFilm => "Export a film",
            _ => "Export a figure",
        });
        ui.add_space(6.0);
        if matches!(self.action, Action::ExportFigure | Action::ExportFilm) {
            self.picture(ui);
        }
        if self.action == Action::ExportFilm {
            self.film(ui);
        }
        let row = ui.horizontal(|ui| {
            let (field, _) = self.path.field(ui, "The file's name", ui.available_width() - 84.0);
            if !cfg!(target_family = "wasm") {
                self.path.browse(ui, "Browse…", Choice::Save(self.path.path()));
            }
            field.lost_focus() && ui.input(|input| input.key_pressed(Key::Enter))
        });
        let (path, is_taken) = (self.path.path(), platform::exists(&self.path.path()));
        ui.weak(if self.action == Action::ExportFilm { platform::FILM_HINT } else { "" });
        let buttons = ui.horizontal(|ui| {
            // Only a click replaces a file.
            let goes = ui
                .add_enabled(!path.is_empty(), egui::Button::new(if is_taken { "Replace" } else { "Save" }))
                .clicked();
            let cancels = ui.button("Cancel").clicked();
            if is_taken {
                ui.colored_label(style::ACCENT, "There is already something of that name.");
            }
            (goes || (row.inner && !is_taken && !path.is_empty()), cancels)
        });
        buttons
            .inner
            .0
            .then(|| Outcome::Export(self.export(path).into()))
            .or(buttons.inner.1.then_some(Outcome::Cancel))
    }

    fn picture(&mut self, ui: &mut Ui) {
        let ([pane, size], figure) = (&mut self.sizes, &mut self.scene.figure);
        ui.horizontal(|ui| {
            for (side, name) in size.iter_mut().zip(["Width", "Height"]) {
                let name = ui.label(name);
                ui.add(DragValue::new(side).range(1..=MAX_PICTURE_SIDE)).labelled_by(name.id);
            }
            for (name, preset) in
                [("As on screen", *pane), ("Twice that", pane.map(|side| 2 * side)), ("1080p", [1920, 1080])]
            {
                ui.selectable_value(size, preset, name);
            }
        });
        ui.horizontal(|ui| {
            if matches!(self.kind, Kind::Volume | Kind::Image) {
                let mut has_bar = figure.scale_bar != ScaleBar::Shown(false);
                if ui.checkbox(&mut has_bar, "Scale bar").changed() {
                    figure.scale_bar = ScaleBar::Shown(has_bar);
                }
                ui.checkbox(&mut figure.color_bar, "Colour bars");
                ui.checkbox(&mut figure.axes, "Axes");
            }
            let mut is_clear = self.scene.background.is_some_and(|color| color.0[3] == 0.0);
            if self.action == Action::ExportFigure && ui.checkbox(&mut is_clear, "Transparent background").changed() {
                self.scene.background = is_clear.then_some(Color([0.0; 4]));
            }
        });
    }

    fn film(&mut self, ui: &mut Ui) {
        let film = self.scene.film.get_or_insert_default();
        ui.horizontal(|ui| {
            let mut turns = film.turntable.is_some();
            if ui.add_enabled(self.kind != Kind::Image, egui::Checkbox::new(&mut turns, "Go round")).changed() {
                film.turntable = turns.then_some(360.0);
            }
            ui.add_enabled(self.has_times, egui::Checkbox::new(&mut film.play, "Run through time"));
            ui.add(DragValue::new(film.fps.get_or_insert(30.0)).range(1.0..=120.0).suffix(" frames a second"));
            if film.turntable.is_some() {
                let name = ui.label("Frames");
                ui.add(DragValue::new(film.frames.get_or_insert(240)).range(1..=100_000)).labelled_by(name.id);
            } else if film.keyframes.is_empty() {
                film.frames = None;
            }
        });
    }

    fn export(&self, name: String) -> Export {
        let (mut scene, [pane, size]) = (self.scene.clone(), self.sizes);
        // An image's zoom is in pixels, and the figure should show what the pane does.
        scene.camera.zoom.iter_mut().for_each(|zoom| *zoom *= f64::from(size[1]) / f64::from(pane[1]));
        match self.action {
            Action::SaveWorld => Export::World { name },
            Action::ExportFilm => Export::Film { scene, size, name },
            Action::SaveScene => {
                scene.size = Some(size);
                Export::Scene { scene: scene.portable(&self.input), name }
            }
            _ => Export::Figure { scene, size, name },
        }
    }
}
