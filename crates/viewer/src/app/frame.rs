//! Lays out one frame of the whole interface.

use eframe::egui::{self, Panel, Ui};

use super::{CONTROLS_WIDTH, Open, Viewer};
use crate::{
    Opening,
    action::{self, Action},
    bars,
    dialogs::{self, Outcome},
    document::Kind,
    engine::{Order, Wish},
    start, style,
};

impl Viewer {
    fn show_dialog(&mut self) {
        let kind = self.open.as_ref().map(|open| open.document.kind());
        let Some(outcome) = self.dialog.as_mut().and_then(|dialog| dialog.show(&self.ctx, kind)) else { return };
        self.dialog = None;
        match outcome {
            Outcome::Cancel => self.after_saving = None,
            Outcome::Path(purpose, path) => self.take_path(purpose, path),
            Outcome::Discard(leaving) => self.leave_now(leaving),
            Outcome::SaveFirst(leaving) => {
                self.after_saving = Some(leaving);
                self.act(Action::SaveWorld);
            }
            Outcome::Export(export) => {
                self.exporting =
                    self.open.as_ref().map(|open| open.document.engine.ask(|reply| Order::Export(export, reply)));
            }
        }
    }

    /// Shows the work that the user has to wait for, and lets it be cancelled.
    fn show_waiting(&mut self) {
        let exported = self.open.as_ref().map(|open| open.document.report.exported as f32);
        let cancels = match (&self.opening, &self.exporting) {
            (Some(_), _) => dialogs::waiting(&self.ctx, &format!("Opening {}", self.coming.0), None),
            (_, Some(_)) => dialogs::waiting(&self.ctx, "Writing", exported),
            _ => false,
        };
        if cancels {
            (self.opening, self.exporting, self.after_saving) = (None, None, None);
        }
    }

    /// Shows one frame, in the whole of `ui`.
    pub fn ui(&mut self, ui: &mut Ui) {
        if self.ctx.cumulative_pass_nr() == 1 {
            style::prepare_letters(ui);
        }
        if let Err(error) = self.poll().and_then(|()| self.listen()) {
            self.faults.set(Some(error));
        }
        let kind = self.open.as_ref().map(|open| open.document.kind());
        let takes_keys = self.dialog.is_none() && self.opening.is_none() && self.exporting.is_none();
        let mut actions = if takes_keys { action::pressed(&self.ctx, kind) } else { Vec::new() };
        let open = self.open.as_ref().map(|open| (&open.document, &open.panes));
        Panel::top("menus").show(ui, |ui| bars::menus(ui, open, self.inspector.is_some(), &mut actions));
        actions.into_iter().for_each(|action| self.act(action));

        if self.faults.message().is_some_and(|error| bars::banner(ui, "error", &error, "Dismiss")) {
            self.faults.set(None);
        }
        if self.open.is_some() {
            self.show_document(ui, takes_keys);
        } else if let Some(input) =
            egui::CentralPanel::default().show(ui, |ui| start::show(ui, &mut self.start_field)).inner
        {
            self.open(input.as_str().into());
        }
        self.show_dialog();
        self.show_waiting();
        let (is_idle, open) = (self.is_idle(), self.open.as_ref().map(|open| (&open.document, open.panes.layout)));
        self.place.follow(&self.ctx, open, is_idle, self.faults.message().as_deref());
    }

    fn show_document(&mut self, ui: &mut Ui, takes_keys: bool) {
        let Some(Open { document, panes, controls, status }) = &mut self.open else { return };
        let note = self.note.as_ref().filter(|note| ui.input(|input| input.time) < note.1).map(|note| note.0.clone());
        let left = note.or(document.report.refusal.clone()).unwrap_or_else(|| panes.readout.text().into());
        Panel::bottom("status").show(ui, |ui| status.show(ui, document, &left));
        if self.shows_controls {
            let panel = Panel::left("controls").resizable(false).exact_size(CONTROLS_WIDTH);
            panel.show(ui, |ui| {
                egui::ScrollArea::vertical().auto_shrink(false).show(ui, |ui| controls.show(ui, document, panes))
            });
        }
        panes.highlight = self.inspector.as_mut().and_then(|inspector| inspector.show(ui, document));
        if document.time_points() > 1 {
            Panel::bottom("time").show(ui, |ui| controls.timeline.show(ui, document, takes_keys));
        }
        let retries =
            document.report.error.as_ref().is_some_and(|error| bars::banner(ui, "stopped", error, "Try again"));
        let colors_levels = self.inspector.as_ref().is_some_and(|inspector| inspector.colors_levels);
        let central = egui::CentralPanel::no_frame().show(ui, |ui| panes.show(ui, document, takes_keys, colors_levels));
        let wish = Wish {
            plays: controls.timeline.is_playing,
            animates: controls.animates && document.kind() == Kind::World,
            inspects: self.inspector.is_some(),
            is_paused: self.inspector.as_ref().is_some_and(|inspector| inspector.is_paused),
            ..central.inner
        };
        document.engine.show(wish);
        document.start_measuring();
        if let Some(image) = controls.chosen_image.take() {
            // Another image has other channels, and lies elsewhere.
            let mut opening = Opening::from(document.facts.input.as_str());
            opening.scene.open.clone_from(&document.scene.open);
            opening.scene.open.get_or_insert_default().image = Some(image);
            self.open(opening);
        } else if retries {
            self.try_again();
        }
    }
}

impl eframe::App for Viewer {
    fn ui(&mut self, ui: &mut Ui, frame: &mut eframe::Frame) {
        self.faults.mend_surface(ui.ctx(), frame);
        self.ui(ui);
    }

    /// A minimised window has no interface, and can still be closed.
    fn logic(&mut self, _: &egui::Context, _: &mut eframe::Frame) {
        self.guard_closing();
    }
}
