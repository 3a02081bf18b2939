//! The viewer as a whole: what is open, and what the user's actions do to it.

use std::sync::mpsc;

use brickyard::{CacheStatus, Gpu, Scene, SceneLabels, SceneVolume};
use eframe::{
    egui::{self, Panel, Ui, ViewportCommand},
    egui_wgpu::RenderState,
};

use crate::{
    Machine, Opening,
    action::{self, Action},
    bars::{self, StatusLine},
    controls::Controls,
    dialogs::{self, Dialog, Leaving, Outcome, PathField, Purpose},
    document::{Document, Kind},
    engine::{Alive, Edit, Order, Wish},
    faults::Faults,
    inspector::Inspector,
    opening::Opened,
    panes::{Layout, Panes},
    platform, start, style,
    task::Task,
};

const CONTROLS_WIDTH: f32 = 292.0;
const NOTE_SECONDS: f64 = 5.0;

/// All that belongs to one input.
struct Open {
    document: Document,
    panes: Panes,
    controls: Controls,
    status: StatusLine,
}

/// The viewer's whole interface, for an egui context that is painted with wgpu.
pub struct Viewer {
    ctx: egui::Context,
    render_state: RenderState,
    gpu: Gpu,
    machine: Machine,
    open: Option<Open>,
    opening: Option<Task<Opened>>,
    /// The name of that, and how its panes are to be laid out.
    coming: (String, Layout),
    loading_scene: Option<Task<Scene>>,
    exporting: Option<Task<String>>,
    /// What waits for the world to be saved.
    after_saving: Option<Leaving>,
    dialog: Option<Dialog>,
    start_field: PathField,
    inspector: Option<Inspector>,
    shows_controls: bool,
    faults: Faults,
    /// With the time until which it shows.
    note: Option<(String, f64)>,
    may_quit: bool,
    place: platform::Place,
    engines: (Alive, mpsc::Receiver<()>),
}

impl Viewer {
    /// On its start page.
    pub fn new(ctx: &egui::Context, render_state: &RenderState, machine: Machine) -> Self {
        style::install(ctx);
        let gpu = Gpu { device: render_state.device.clone(), queue: render_state.queue.clone() };
        let faults = Faults::watch(ctx, &gpu);
        Self {
            ctx: ctx.clone(),
            render_state: render_state.clone(),
            gpu,
            machine,
            open: None,
            opening: None,
            coming: Default::default(),
            loading_scene: None,
            exporting: None,
            after_saving: None,
            dialog: None,
            start_field: PathField::default(),
            inspector: None,
            shows_controls: true,
            faults,
            note: None,
            may_quit: false,
            place: platform::Place::new(ctx),
            engines: mpsc::channel(),
        }
    }

    /// Opens an input in place of the present one, once any unsaved work is dealt with.
    pub fn open(&mut self, opening: Opening) {
        self.leave(Leaving::Open(opening.into(), Layout::default()));
    }

    /// What is open, with every choice made.
    pub fn scene(&self) -> Option<&Scene> {
        self.open.as_ref().map(|open| open.document.shown())
    }

    /// How far loading had got at the last frame.
    pub fn status(&self) -> Option<CacheStatus> {
        self.open.as_ref().map(|open| open.document.report.status)
    }

    /// Whether nothing is being opened, measured, loaded, drawn or written.
    pub fn is_idle(&self) -> bool {
        let is_drawn = |Open { document, .. }: &Open| {
            let report = &document.report;
            document.engine.is_current(report) && (report.is_finished || report.error.is_some()) && !document.is_busy()
        };
        self.opening.is_none()
            && self.loading_scene.is_none()
            && self.exporting.is_none()
            && self.open.as_ref().is_none_or(is_drawn)
    }

    fn is_unsaved(&self) -> bool {
        self.open.as_ref().is_some_and(|open| open.document.is_unsaved())
    }

    fn leave(&mut self, leaving: Leaving) {
        if self.is_unsaved() { self.dialog = Some(Dialog::Unsaved(leaving)) } else { self.leave_now(leaving) }
    }

    fn leave_now(&mut self, leaving: Leaving) {
        self.faults.set(None);
        match leaving {
            Leaving::Open(opening, layout) => {
                let (machine, gpu, size) = (self.machine.clone(), self.gpu.clone(), self.pane_size());
                self.coming = (style::short_name(&opening.input), layout);
                self.opening = Some(Task::spawn(&self.ctx, async move || opening.open(machine, gpu, size).await));
            }
            Leaving::Close => (self.open, self.opening, self.exporting) = (None, None, None),
            Leaving::Quit => {
                self.may_quit = true;
                self.ctx.send_viewport_cmd(ViewportCommand::Close);
            }
        }
    }

    /// About that of the main pane, before there is one.
    fn pane_size(&self) -> [u32; 2] {
        let points = self.ctx.content_rect().size() - egui::vec2(CONTROLS_WIDTH, 52.0);
        let pixels = (points * self.ctx.pixels_per_point()).clamp(egui::Vec2::splat(64.0), egui::Vec2::splat(4096.0));
        [pixels.x as u32, pixels.y as u32]
    }

    fn tell(&mut self, note: String) {
        self.note = Some((note, self.ctx.input(|input| input.time) + NOTE_SECONDS));
        self.ctx.request_repaint_after_secs(NOTE_SECONDS as f32);
    }

    /// Takes in what has arrived since the last frame.
    fn poll(&mut self) -> Result<(), String> {
        if let Some(opened) = Task::take(&mut self.opening).transpose()? {
            let document = Document::new(&self.ctx, &self.gpu, opened, self.pane_size(), self.engines.0.clone());
            let panes = Panes::new(&self.render_state, std::mem::take(&mut self.coming.1));
            self.open = Some(Open {
                controls: Controls::new(&self.ctx, &document),
                document,
                panes,
                status: StatusLine::default(),
            });
            self.exporting = None;
        }
        self.open.as_mut().map_or(Ok(()), |open| open.document.poll())?;
        if let Some(scene) = Task::take(&mut self.loading_scene).transpose()? {
            self.use_scene(scene, None);
        }
        if let Some(done) = Task::take(&mut self.exporting) {
            let waiting = self.after_saving.take();
            self.tell(done?);
            waiting.into_iter().for_each(|leaving| self.leave_now(leaving));
        }
        Ok(())
    }

    /// The input is opened again only if the scene names other datasets.
    fn use_scene(&mut self, scene: Scene, layout: Option<Layout>) {
        let Some(Open { document, panes, .. }) = &mut self.open else { return };
        let layout = layout.unwrap_or(panes.layout);
        if document.facts.datasets.is_empty() || document.scene.has_same_inputs(&scene) {
            panes.layout = layout;
            return document.replace_scene(scene);
        }
        let opening = Opening { scene, ..document.facts.input.as_str().into() };
        self.leave(Leaving::Open(opening.into(), layout));
    }

    fn take_path(&mut self, purpose: Purpose, path: String) {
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

    fn guard_closing(&mut self) {
        if self.ctx.input(|input| input.viewport().close_requested()) && self.is_unsaved() && !self.may_quit {
            self.ctx.send_viewport_cmd(ViewportCommand::CancelClose);
            self.ctx.send_viewport_cmd(ViewportCommand::Minimized(false));
            self.leave(Leaving::Quit);
        }
    }

    /// Acts on what comes from outside the interface: dropped files, links, and the window's close button.
    fn listen(&mut self) -> Result<(), String> {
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

    fn act(&mut self, action: Action) {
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
        if document.report.error.as_ref().is_some_and(|error| bars::banner(ui, "stopped", error, "Try again")) {
            document.engine.send(Order::Retry);
        }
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
        }
    }
}

/// A driver can crash if the process exits while an engine is still freeing its memory.
#[cfg(not(target_family = "wasm"))]
impl Drop for Viewer {
    fn drop(&mut self) {
        (self.open, self.exporting, self.engines.0) = (None, None, mpsc::channel().0);
        self.engines.1.recv_timeout(std::time::Duration::from_secs(5)).ok();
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
