//! What the user's commands, dropped files and links do.

use brickyard::{
    Scene,
    scene::{SceneLabels, SceneVolume},
};
use eframe::egui::ViewportCommand;

use super::{Open, Viewer};
use crate::{
    Opening,
    action::Action,
    dialogs::{self, Dialog, Leaving, PathField, Purpose},
    document::Kind,
    engine::{Edit, Order},
    inspector::Inspector,
    panes::Layout,
    task::Task,
};

impl Viewer {
    /// The input is opened again only if the scene names other datasets.
    pub(super) fn use_scene(&mut self, scene: Scene, layout: Option<Layout>) {
        let Some(Open { document, panes, .. }) = &mut self.open else { return };
        let layout = layout.unwrap_or(panes.layout);
        if document.facts.datasets.is_empty() || document.scene.has_same_inputs(&scene) {
            panes.layout = layout;
            return document.replace_scene(scene);
        }
        let opening = Opening { scene, ..document.facts.input.as_str().into() };
        self.leave(Leaving::Open(opening.into(), layout));
    }

    /// After an error. The input may have changed, so it is opened again, unless it is a world and may have edits.
    pub(super) fn try_again(&mut self) {
        let Some(Open { document, panes, .. }) = &self.open else { return };
        if document.kind() == Kind::World {
            return document.engine.send(Order::Retry);
        }
        let opening = Opening { scene: document.shown().clone(), ..document.facts.input.as_str().into() };
        self.leave(Leaving::Open(opening.into(), panes.layout));
    }

    pub(super) fn take_path(&mut self, purpose: Purpose, path: String) {
        let Some(Open { document, .. }) = self.open.as_ref().filter(|_| purpose != Purpose::Open) else {
            return self.open(path.as_str().into());
        };
        let (mut scene, input) = (document.shown().clone(), document.facts.input.clone());
        match purpose {
            Purpose::AddVolume => {
                scene.volumes.push(SceneVolume::default());
                scene.volumes.last_mut().into_iter().for_each(|volume| volume.input.clone_from(&path));
            }
            Purpose::AddLabels => {
                scene.labels.insert(SceneLabels::default()).input = Some(path).filter(|path| !path.is_empty())
            }
            Purpose::LoadScene | Purpose::Open => {
                self.loading_scene =
                    Some(Task::spawn(&self.ctx, async move || dialogs::read_scene(&path, &input).await));
                return;
            }
        }
        self.use_scene(scene, None);
    }

    pub(super) fn guard_closing(&mut self) {
        if self.ctx.input(|input| input.viewport().close_requested()) && self.is_unsaved() && !self.may_quit {
            self.ctx.send_viewport_cmd(ViewportCommand::CancelClose);
            self.ctx.send_viewport_cmd(ViewportCommand::Minimized(false));
            self.leave(Leaving::Quit);
        }
    }

    /// Acts on what comes from outside the interface: dropped files, links, and the window's close button.
    pub(super) fn listen(&mut self) -> Result<(), String> {
        self.guard_closing();
        if let Some(path) = self.place.dropped(&self.ctx)? {
            let is_scene = path.to_lowercase().ends_with(".json") && !path.ends_with("zarr.json");
            self.take_path(if is_scene { Purpose::LoadScene } else { Purpose::Open }, path);
        }
        match self.place.followed_link()? {
            Some((opening, layout))
                if self.open.as_ref().is_some_and(|open| open.document.facts.input == opening.input) =>
            {
                self.use_scene(opening.scene, Some(layout));
            }
            Some((opening, layout)) => self.leave(Leaving::Open(opening.into(), layout)),
            None => {}
        }
        Ok(())
    }

    pub(super) fn act(&mut self, action: Action) {
        let ask = |purpose| Some(Dialog::Path(purpose, PathField::default()));
        match (action, &mut self.open) {
            (Action::Open, _) => self.dialog = ask(Purpose::Open),
            (Action::AddVolume, _) => self.dialog = ask(Purpose::AddVolume),
            (Action::AddLabels, _) => self.dialog = ask(Purpose::AddLabels),
            (Action::LoadScene, _) => self.dialog = ask(Purpose::LoadScene),
            (Action::Shortcuts, _) => self.dialog = Some(Dialog::Shortcuts),
            (Action::Close, _) => self.leave(Leaving::Close),
            (Action::ToggleControls, _) => self.shows_controls ^= true,
            (Action::ToggleInspector, _) => self.inspector = self.inspector.is_none().then(Inspector::default),
            (_, None) => {}
            (Action::SaveScene | Action::SaveWorld | Action::ExportFigure | Action::ExportFilm, Some(open)) => {
                self.dialog = Some(Dialog::export(action, &open.document, open.panes.active(&open.document)));
            }
            (Action::CopyCommand, Some(Open { document, panes, .. })) => {
                let (scene, size) = panes.active(document);
                self.ctx.copy_text(dialogs::render_command(&document.facts.input, &scene, size));
                self.tell("Copied the command that renders this view".into());
            }
            (Action::RemoveAdded, Some(open)) => {
                let mut scene = open.document.shown().clone();
                (scene.volumes, scene.labels) = Default::default();
                self.use_scene(scene, None);
            }
            (Action::Undo, Some(open)) => open.document.edit(Edit::Undo),
            (Action::Redo, Some(open)) => open.document.edit(Edit::Redo),
            (Action::Play, Some(open)) => open.controls.timeline.is_playing ^= open.document.time_points() > 1,
            (_, Some(open)) => open.panes.act(action, &mut open.document),
        }
    }
}
