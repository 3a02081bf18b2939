//! What the viewer asks before it goes on.

mod export;
mod path;
mod shortcuts;

use std::path::Path;

use brickyard::{Error, Scene, formats};
use eframe::egui::{self, Id, Modal, Ui};

use self::export::ExportForm;
pub use self::path::PathField;
use crate::{
    Opening,
    action::Action,
    document::{Document, Kind},
    engine::Export,
    panes::Layout,
};

const MOST_SCENE_BYTES: u64 = 1 << 30;

/// What would drop the present input.
#[derive(Clone)]
pub enum Leaving {
    Open(Box<Opening>, Layout),
    Close,
    Quit,
}

/// What a path is asked for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Open,
    AddVolume,
    AddLabels,
    LoadScene,
}

pub enum Dialog {
    Path(Purpose, PathField),
    Export(Box<ExportForm>),
    Unsaved(Leaving),
    Shortcuts,
}

pub enum Outcome {
    Cancel,
    Path(Purpose, String),
    Export(Box<Export>),
    Discard(Leaving),
    SaveFirst(Leaving),
}

impl Dialog {
    pub fn export(action: Action, document: &Document, pane: (Scene, [u32; 2])) -> Self {
        Self::Export(ExportForm::new(action, document, pane).into())
    }

    /// Gives how it ends, once it does.
    pub fn show(&mut self, ctx: &egui::Context, kind: Option<Kind>) -> Option<Outcome> {
        let modal = Modal::new(Id::unique("dialog"))
            .frame(egui::Frame::popup(&ctx.global_style()).inner_margin(16))
            .show(ctx, |ui| {
                ui.set_width(if matches!(self, Self::Shortcuts) { 760.0 } else { 500.0 });
                match self {
                    Self::Path(purpose, field) => ask_path(ui, *purpose, field),
                    Self::Export(form) => form.show(ui),
                    Self::Unsaved(leaving) => ask_to_save(ui, leaving),
                    Self::Shortcuts => shortcuts::show(ui, kind),
                }
            });
        let is_dismissed = modal.should_close();
        modal.inner.or(is_dismissed.then_some(Outcome::Cancel))
    }
}

fn ask_path(ui: &mut Ui, purpose: Purpose, field: &mut PathField) -> Option<Outcome> {
    let (title, verb) = match purpose {
        Purpose::Open => ("Open a file, a folder, a URL or a demo", "Open"),
        Purpose::AddVolume => ("Add a volume, where its file puts it", "Add"),
        Purpose::AddLabels => ("Add a volume of label ids", "Add"),
        Purpose::LoadScene => ("Load a scene from JSON, or from a figure", "Load"),
    };
    ui.heading(title);
    ui.add_space(6.0);
    let path = field.open_row(ui, verb);
    let row = ui.horizontal(|ui| {
        let stored = purpose == Purpose::AddLabels && ui.button("Use the labels in the input's own store").clicked();
        (stored.then(String::new), ui.button("Cancel").clicked())
    });
    path.or(row.inner.0).map(|path| Outcome::Path(purpose, path)).or(row.inner.1.then_some(Outcome::Cancel))
}

fn ask_to_save(ui: &mut Ui, leaving: &Leaving) -> Option<Outcome> {
    ui.heading("This world has edits that are not saved");
    ui.add_space(6.0);
    let answers = [
        ("Save…", Outcome::SaveFirst(leaving.clone())),
        ("Discard them", Outcome::Discard(leaving.clone())),
        ("Cancel", Outcome::Cancel),
    ];
    ui.horizontal(|ui| {
        answers.map(|(name, outcome)| ui.button(name).clicked().then_some(outcome)).into_iter().flatten().next()
    })
    .inner
}

/// Gives whether the user cancels what is being waited for.
pub fn waiting(ctx: &egui::Context, what: &str, done: Option<f32>) -> bool {
    let modal = Modal::new(Id::unique("waiting")).frame(egui::Frame::popup(&ctx.global_style()).inner_margin(16)).show(
        ctx,
        |ui| {
            ui.set_width(320.0);
            ui.horizontal(|ui| (ui.spinner(), ui.add(egui::Label::new(what).truncate())));
            ui.add_visible(done.is_some(), egui::ProgressBar::new(done.unwrap_or(0.0)).desired_height(6.0));
            ui.button("Cancel").clicked()
        },
    );
    modal.inner
}

pub async fn read_scene(path: &str, input: &str) -> Result<Scene, Error> {
    if path.contains("://") {
        // It could name any of this machine's files.
        return Err(Error::Scene("a scene is read from a local file; download it first".into()));
    }
    let bytes = formats::read_whole(path, &Default::default(), MOST_SCENE_BYTES).await?;
    Scene::from_file(&bytes, Path::new(path), input)
        .map_err(|error| Error::Scene(format!("{}: {error}", formats::display_name(path))))
}

/// For a POSIX shell.
pub fn render_command(input: &str, scene: &Scene, [width, height]: [u32; 2]) -> String {
    let input = if input.starts_with('-') { format!("./{input}") } else { input.into() };
    let words = [
        "brickyard",
        "render",
        &input,
        "-o",
        "view.png",
        "--size",
        &format!("{width}x{height}"),
        "--scene",
        &scene.to_compact_json(),
    ];
    shlex::Quoter::new().allow_nul(true).join(words).unwrap_or_default()
}
