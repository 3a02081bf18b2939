//! The menus and tools along the top, and the messages and status line along the bottom.

use bytesize::ByteSize;
use eframe::egui::{self, Align, Layout, RichText, Ui};

use crate::{
    action::{Action, COMMANDS, MENUS},
    document::{Document, Kind},
    panes::Panes,
    style,
};

pub fn menus(ui: &mut Ui, open: Option<(&Document, &Panes)>, inspects: bool, actions: &mut Vec<Action>) {
    let kind = open.map(|(document, _)| document.kind());
    egui::MenuBar::new().ui(ui, |ui| {
        for menu in MENUS {
            let commands: Vec<_> =
                COMMANDS.iter().filter(|command| command.menu == menu && command.applies_to(kind)).collect();
            if commands.is_empty() {
                continue;
            }
            ui.menu_button(menu, |ui| {
                for command in commands {
                    let keys = command.shortcut.map(|_| command.keys(ui.ctx()));
                    let button = keys.into_iter().fold(egui::Button::new(command.name), egui::Button::shortcut_text);
                    actions.extend(ui.add(button).clicked().then_some(command.action));
                }
            });
        }
        let Some((document, panes)) = open else { return };
        let mut toggle = |ui: &mut Ui, name: &str, action, is_on| {
            let command = COMMANDS.iter().find(|command| command.action == action);
            let hint =
                command.map(|command| format!("{} ({})", command.name, command.keys(ui.ctx()))).unwrap_or_default();
            actions.extend(ui.selectable_label(is_on, name).on_hover_text(hint).clicked().then_some(action));
        };
        ui.separator();
        for command in COMMANDS.iter().filter(|command| command.applies_to(kind)) {
            if let Action::Use(pointer) = command.action {
                toggle(ui, command.name, command.action, panes.pointer == pointer);
            }
        }
        ui.separator();
        toggle(ui, "Fit", Action::ResetCamera, false);
        if kind == Some(Kind::Volume) && document.facts.datasets[0].extent().min_element() > 1 {
            toggle(ui, "Slices", Action::ToggleSlices, panes.layout.slices.is_some());
        }
        toggle(ui, "Inspector", Action::ToggleInspector, inspects);
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            if document.is_unsaved() {
                ui.colored_label(style::ACCENT, "Unsaved");
            }
            ui.add(egui::Label::new(style::short_name(&document.facts.input)).truncate());
        });
    });
}

/// Gives whether its button was clicked.
pub fn banner(ui: &mut Ui, id: &'static str, text: &str, button: &str) -> bool {
    let frame = egui::Frame::new().fill(style::ERROR).inner_margin(8);
    let banner = egui::Panel::top(id).frame(frame).show(ui, |ui| {
        let row = egui::Sides::new().shrink_left().wrap();
        let message = egui::Label::new(RichText::new(text).color(egui::Color32::WHITE)).selectable(true);
        row.show(ui, |ui| ui.add(message), |ui| ui.button(button).clicked()).1
    });
    banner.inner
}

/// Remembers when loading began, so that it can show how far that has got.
#[derive(Default)]
pub struct StatusLine {
    loaded_before: u64,
}

impl StatusLine {
    /// `left` is shown in the room that remains.
    pub fn show(&mut self, ui: &mut Ui, document: &Document, left: &str) {
        let (report, [gpu_budget, ram_budget]) = (&document.report, document.facts.budgets);
        let gpu_budget = report.lowered_budget.unwrap_or(gpu_budget);
        let status = report.status;
        self.loaded_before =
            if status.settled { status.loaded_pages } else { self.loaded_before.min(status.loaded_pages) };
        let right = |ui: &mut Ui| {
            ui.weak(format!("RAM {} of {}", ByteSize(report.ram_bytes), ByteSize(ram_budget)));
            ui.separator();
            // Without a GPU it is slow, and the user should know why.
            let device = if document.facts.is_software { "No GPU: pages" } else { "GPU" };
            ui.weak(format!("{device} {} of {}", ByteSize(status.gpu_bytes), ByteSize(gpu_budget)));
            ui.separator();
            let loaded = (status.loaded_pages - self.loaded_before) as f32;
            let state = match status.pending_pages {
                _ if report.error.is_some() => "Stopped".into(),
                _ if report.is_finished && document.engine.is_current(report) && !document.is_measuring() => {
                    "Ready".into()
                }
                pending if document.engine.wish().is_paused => format!("Paused, {pending} pages wanted"),
                0 if document.is_measuring() => "Measuring".into(),
                0 => "Drawing".into(),
                pending => {
                    ui.add(
                        egui::ProgressBar::new(loaded / (loaded + pending as f32))
                            .desired_width(90.0)
                            .desired_height(6.0),
                    );
                    format!("Loading {pending} pages")
                }
            };
            ui.label(state);
            if status.coarsening > 0.0 {
                ui.colored_label(style::ACCENT, format!("Coarsened by {:.1} levels to fit", status.coarsening))
                    .on_hover_text("This view needs more than the GPU budget. An exported figure has all the detail.");
            }
        };
        egui::Sides::new().shrink_left().truncate().show(ui, |ui| ui.label(left), right);
    }
}
