//! The viewer as a whole: what is open, and what is on its way.

mod actions;
mod frame;
mod lasting;

use std::sync::mpsc;

use brickyard::{CacheStatus, Gpu, Scene};
use eframe::{
    egui::{self, ViewportCommand},
    egui_wgpu::RenderState,
};

pub use self::lasting::Lasting;
use crate::{
    Machine, Opening,
    bars::StatusLine,
    controls::Controls,
    dialogs::{Dialog, Leaving, PathField},
    document::Document,
    engine::Alive,
    faults::Faults,
    inspector::Inspector,
    opening::Opened,
    panes::{Layout, Panes},
    platform, style,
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
    /// Whether that is for a device that has been lost since.
    moved_while_opening: bool,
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

fn gpu_of(render_state: &RenderState) -> Gpu {
    Gpu { device: render_state.device.clone(), queue: render_state.queue.clone() }
}

impl Viewer {
    /// On its start page.
    pub fn new(ctx: &egui::Context, render_state: &RenderState, machine: Machine) -> Self {
        style::install(ctx);
        let gpu = gpu_of(render_state);
        let faults = Faults::watch(ctx, &gpu);
        Self {
            ctx: ctx.clone(),
            render_state: render_state.clone(),
            gpu,
            machine,
            open: None,
            opening: None,
            coming: Default::default(),
            moved_while_opening: false,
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
                (self.coming, self.moved_while_opening) = ((style::short_name(&opening.input), layout), false);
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
        if let Some(mut opened) = Task::take(&mut self.opening).transpose()? {
            if std::mem::take(&mut self.moved_while_opening) {
                opened.stage.move_to(&self.gpu);
            }
            let document = Document::new(&self.ctx, opened, self.pane_size(), self.engines.0.clone());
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
}

/// A driver can crash if the process exits while an engine is still freeing its memory.
#[cfg(not(target_family = "wasm"))]
impl Drop for Viewer {
    fn drop(&mut self) {
        (self.open, self.exporting, self.engines.0) = (None, None, mpsc::channel().0);
        self.engines.1.recv_timeout(std::time::Duration::from_secs(5)).ok();
    }
}
