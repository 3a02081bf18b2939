//! The slider through a time series, and its playback.

use std::time::Duration;

use brickyard::{Playback, Readiness};
use eframe::egui::{self, Align, Key, Layout, Ui};

use crate::{document::Document, style};

pub struct Timeline {
    pub is_playing: bool,
    playback: Playback,
}

impl Default for Timeline {
    fn default() -> Self {
        Self { is_playing: false, playback: Playback::new(10.0, true) }
    }
}

impl Timeline {
    pub fn show(&mut self, ui: &mut Ui, document: &mut Document, takes_keys: bool) {
        let count = document.time_points();
        if self.is_playing {
            let report = &document.report;
            let readiness = match &report.readiness[..] {
                _ if !document.engine.is_current(report) || document.is_measuring() => &[][..],
                // An image loads no time point ahead.
                [] if report.is_finished => &[Readiness::Complete; 2],
                ahead => ahead,
            };
            let elapsed = Duration::from_secs_f32(ui.input(|input| input.unstable_dt.clamp(0.0, 1.0)));
            document.scene.time = self.playback.next(document.scene.time, count, readiness, elapsed);
            self.is_playing = report.error.is_none();
            ui.ctx().request_repaint_after_secs((0.25 / self.playback.rate) as f32);
        }
        let time = &mut document.scene.time;
        if takes_keys && !ui.ctx().text_edit_focused() {
            let [back, on] = ui.input(|input| [Key::Comma, Key::Period].map(|key| input.num_presses(key) as i64));
            *time = (i64::from(*time) + on - back).rem_euclid(count.into()) as u32;
        }
        ui.add_space(2.0);
        ui.horizontal(|ui| {
            self.is_playing ^=
                ui.add_sized([52.0, 18.0], egui::Button::new(if self.is_playing { "Pause" } else { "Play" })).clicked();
            let name = ui.label("Time");
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                ui.checkbox(&mut self.playback.every_frame, "Every frame")
                    .on_hover_text("Wait for each time point's pages, rather than hold the rate");
                ui.add(egui::DragValue::new(&mut self.playback.rate).range(0.1..=120.0).speed(0.1).suffix(" a second"));
                ui.spacing_mut().slider_width = (ui.available_width() - 64.0).max(40.0);
                ui.add(style::slider(time, 0..=count - 1)).labelled_by(name.id);
            });
        });
    }
}
