//! The list of what the pointer and the keys do.

use eframe::egui::{self, Ui};

use super::Outcome;
use crate::{action::COMMANDS, document::Kind};

/// Each with the kinds that it applies to.
const GESTURES: [(&str, &str, &[Kind]); 14] = [
    ("Drag", "Turn", &[Kind::Volume]),
    ("Drag", "Pan", &[Kind::Image]),
    ("Drag", "Go round", &[Kind::Mesh, Kind::World]),
    ("Right drag", "Pan", &[Kind::Volume]),
    ("Right drag", "Look round", &[Kind::Mesh, Kind::World]),
    ("Shift or middle drag", "Pan", &[Kind::Volume, Kind::Mesh, Kind::World]),
    ("Wheel or pinch", "Zoom toward the pointer", &[Kind::Volume, Kind::Image, Kind::Mesh, Kind::World]),
    ("Double click", "Centre on that point", &[Kind::Volume, Kind::World]),
    ("Click in a slice", "Move the other slices there", &[Kind::Volume]),
    ("Arrows or Shift+wheel", "Step through a slice's planes", &[Kind::Volume]),
    ("Double click in a slice", "Give it all the room, and back", &[Kind::Volume]),
    ("Comma and full stop", "Step through time", &[Kind::Volume, Kind::Image]),
    ("W A S D, Q E", "Fly", &[Kind::Mesh, Kind::World]),
    ("Shift", "Fly faster", &[Kind::Mesh, Kind::World]),
];

/// Those for what is open, or else for a volume.
pub fn show(ui: &mut Ui, kind: Option<Kind>) -> Option<Outcome> {
    let (kind, ctx) = (kind.unwrap_or(Kind::Volume), ui.ctx().clone());
    let gestures =
        GESTURES.iter().filter(|gesture| gesture.2.contains(&kind)).map(|&(how, what, _)| (how.to_string(), what));
    let keys = COMMANDS.iter().filter(|command| command.shortcut.is_some() && command.applies_to(Some(kind)));
    let lists: [Vec<_>; 2] =
        [gestures.collect(), keys.map(|command| (command.keys(&ctx), command.name.trim_end_matches('…'))).collect()];
    ui.heading("Shortcuts");
    ui.add_space(6.0);
    ui.columns(2, |columns| {
        for (number, (ui, list)) in columns.iter_mut().zip(lists).enumerate() {
            egui::Grid::new(("shortcuts", number)).striped(true).spacing([14.0, 2.0]).show(ui, |ui| {
                for (how, what) in list {
                    ui.strong(how);
                    ui.label(what);
                    ui.end_row();
                }
            });
        }
    });
    ui.button("Close").clicked().then_some(Outcome::Cancel)
}
