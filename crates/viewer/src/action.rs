//! All that a menu or a key can ask for.

use brickyard::scene::Side;
use eframe::egui::{self, Key, KeyboardShortcut, Modifiers};

use crate::{document::Kind, engine::Tool, panes::Pointer};

#[derive(Clone, Copy, PartialEq)]
pub enum Action {
    Open,
    AddVolume,
    AddLabels,
    RemoveAdded,
    LoadScene,
    SaveScene,
    ExportFigure,
    ExportFilm,
    SaveWorld,
    CopyCommand,
    Close,
    Undo,
    Redo,
    ResetCamera,
    LookFrom(Side),
    ActualSize,
    ToggleSlices,
    ToggleControls,
    ToggleInspector,
    Play,
    Use(Pointer),
    Shortcuts,
}

pub struct Command {
    pub action: Action,
    pub menu: &'static str,
    pub name: &'static str,
    pub shortcut: Option<KeyboardShortcut>,
    /// What it applies to. With none, it needs no input.
    kinds: &'static [Kind],
}

const ALL: &[Kind] = &[Kind::Volume, Kind::Image, Kind::Mesh, Kind::World];
const SOLID: &[Kind] = &[Kind::Volume, Kind::Mesh, Kind::World];
const PIXELS: &[Kind] = &[Kind::Volume, Kind::Image];
const VOLUME: &[Kind] = &[Kind::Volume];
const WORLD: &[Kind] = &[Kind::World];

const fn key(key: Key) -> Option<KeyboardShortcut> {
    Some(KeyboardShortcut::new(Modifiers::NONE, key))
}

const fn control(key: Key) -> Option<KeyboardShortcut> {
    Some(KeyboardShortcut::new(Modifiers::COMMAND, key))
}

const fn shifted(key: Key) -> Option<KeyboardShortcut> {
    Some(KeyboardShortcut::new(Modifiers::COMMAND.plus(Modifiers::SHIFT), key))
}

const fn command(
    action: Action,
    menu: &'static str,
    name: &'static str,
    shortcut: Option<KeyboardShortcut>,
    kinds: &'static [Kind],
) -> Command {
    Command { action, menu, name, shortcut, kinds }
}

pub const MENUS: [&str; 4] = ["File", "Edit", "View", "Help"];

pub const COMMANDS: &[Command] = &[
    command(Action::Open, "File", "Open…", control(Key::O), &[]),
    command(Action::AddVolume, "File", "Add a volume…", None, VOLUME),
    command(Action::AddLabels, "File", "Add labels…", None, VOLUME),
    command(Action::RemoveAdded, "File", "Remove what was added", None, VOLUME),
    command(Action::LoadScene, "File", "Load a scene…", None, ALL),
    command(Action::SaveScene, "File", "Save the scene…", shifted(Key::S), ALL),
    command(Action::SaveWorld, "File", "Save the world…", control(Key::S), WORLD),
    command(Action::ExportFigure, "File", "Export a figure…", control(Key::E), ALL),
    command(Action::ExportFilm, "File", "Export a film…", None, ALL),
    command(Action::Close, "File", "Close", None, ALL),
    command(Action::Undo, "Edit", "Undo", control(Key::Z), WORLD),
    command(Action::Redo, "Edit", "Redo", shifted(Key::Z), WORLD),
    command(Action::CopyCommand, "Edit", "Copy as command", key(Key::C), ALL),
    command(Action::ResetCamera, "View", "Fit to the window", key(Key::F), ALL),
    command(Action::ActualSize, "View", "Actual size", key(Key::Num1), &[Kind::Image]),
    command(Action::LookFrom(Side::Front), "View", "From the front", key(Key::Num1), SOLID),
    command(Action::LookFrom(Side::Back), "View", "From the back", key(Key::Num2), SOLID),
    command(Action::LookFrom(Side::Left), "View", "From the left", key(Key::Num3), SOLID),
    command(Action::LookFrom(Side::Right), "View", "From the right", key(Key::Num4), SOLID),
    command(Action::LookFrom(Side::Top), "View", "From the top", key(Key::Num5), SOLID),
    command(Action::LookFrom(Side::Bottom), "View", "From the bottom", key(Key::Num6), SOLID),
    command(Action::ToggleSlices, "View", "Show or hide the slices", key(Key::L), VOLUME),
    command(Action::ToggleControls, "View", "Show or hide the controls", key(Key::H), ALL),
    command(Action::ToggleInspector, "View", "Show or hide the inspector", key(Key::I), ALL),
    command(Action::Shortcuts, "Help", "Shortcuts", key(Key::F1), &[]),
    command(Action::Play, "", "Play or pause", key(Key::Space), PIXELS),
    command(Action::Use(Pointer::Move), "", "Move", key(Key::V), ALL),
    command(Action::Use(Pointer::Ruler), "", "Ruler", key(Key::R), &[Kind::Volume, Kind::Image, Kind::World]),
    command(Action::Use(Pointer::Brush(Tool::Add)), "", "Add", key(Key::B), WORLD),
    command(Action::Use(Pointer::Brush(Tool::Carve)), "", "Carve", key(Key::X), WORLD),
    command(Action::Use(Pointer::Brush(Tool::Paint)), "", "Paint", key(Key::P), WORLD),
];

impl Command {
    pub fn applies_to(&self, kind: Option<Kind>) -> bool {
        self.kinds.is_empty() || kind.is_some_and(|kind| self.kinds.contains(&kind))
    }

    pub fn keys(&self, ctx: &egui::Context) -> String {
        self.shortcut.map(|shortcut| ctx.format_shortcut(&shortcut)).unwrap_or_default()
    }
}

/// What the keys of this frame ask for.
pub fn pressed(ctx: &egui::Context, kind: Option<Kind>) -> Vec<Action> {
    let asks = |event: &egui::Event| {
        let &egui::Event::Key { key, pressed: true, modifiers, .. } = event else { return None };
        let is_its = |own: KeyboardShortcut| own.logical_key == key && modifiers.matches_exact(own.modifiers);
        COMMANDS.iter().find(|command| command.applies_to(kind) && command.shortcut.is_some_and(is_its))
    };
    let is_typing = ctx.text_edit_focused();
    ctx.input(|input| {
        input.events.iter().filter(|_| !is_typing).filter_map(asks).map(|command| command.action).collect()
    })
}
