//! Owns the stage, and draws what the interface wishes for until it is finished. Then it sleeps.

mod edits;
mod exports;
mod frames;
mod probe;

use std::{sync::Arc, time::Duration};

use brickyard::{AnyView, CacheStatus, Census, Error, Gpu, Readiness, Scene, Stage, wgpu, world::forest::Creatures};
use eframe::egui;
use futures::{
    FutureExt, StreamExt,
    channel::mpsc::{UnboundedReceiver, UnboundedSender, unbounded},
    future::select,
};
use futures_timer::Delay;
use parking_lot::Mutex;
use web_time::Instant;

use self::{edits::Editor, frames::Frames};
pub use self::{
    edits::{Edit, Stroke, Tool},
    exports::Export,
    probe::Probe,
};
use crate::{
    platform,
    task::{Reply, Task},
};

/// No screen shows more frames than this allows.
const LEAST_FRAME: Duration = Duration::from_millis(7);

/// What the interface wants to see.
#[derive(Clone, Default, PartialEq)]
pub struct Wish {
    /// Scenes that leave nothing open, each with its size.
    pub panes: Vec<(Scene, [u32; 2])>,
    /// Drawn once the panes are finished.
    pub overview: Option<(Scene, [u32; 2])>,
    pub plays: bool,
    pub animates: bool,
    pub inspects: bool,
    pub is_paused: bool,
}

pub enum Order {
    Show(Box<Wish>),
    /// A pane, and a pixel of it.
    Point(Option<(usize, [u32; 2])>),
    /// While loading is paused, starts so many loads.
    Step(u32),
    Retry,
    Move(Gpu, Outlet),
    Complete(Box<Scene>, [u32; 2], Reply<Scene>),
    Edit(Edit),
    /// Its reply says what was done, in words.
    Export(Box<Export>, Reply<String>),
}

/// A picture that the engine has finished with.
#[derive(Clone)]
pub struct Shown {
    pub texture: wgpu::TextureView,
    pub view: Arc<AnyView>,
}

#[derive(Clone, Default)]
pub struct Report {
    /// How many wishes the engine had heard when it drew this.
    pub wishes: u64,
    pub panes: Vec<Shown>,
    pub overview: Option<Shown>,
    pub status: CacheStatus,
    pub ram_bytes: u64,
    /// The budget on the GPU, once faults have lowered it.
    pub lowered_budget: Option<u64>,
    pub is_finished: bool,
    pub readiness: Vec<Readiness>,
    pub census: Option<Arc<Census>>,
    pub probe: Option<Probe>,
    /// Why it has stopped drawing.
    pub error: Option<String>,
    /// Why the last edit did nothing.
    pub refusal: Option<String>,
    pub edits: u64,
    pub is_unsaved: bool,
    /// The fraction of an export that is done.
    pub exported: f64,
}

/// Held by each engine until it has let go of the device.
pub type Alive = std::sync::mpsc::Sender<()>;

/// The interface's end of it. The engine stops when this is dropped.
pub struct Engine {
    orders: UnboundedSender<Order>,
    outlet: Outlet,
    wish: Wish,
    wishes: u64,
    pointer: Option<(usize, [u32; 2])>,
}

#[derive(Clone)]
pub struct Outlet(Arc<Mutex<Report>>, egui::Context);

impl Outlet {
    fn publish(&self, change: impl FnOnce(&mut Report)) {
        change(&mut self.0.lock());
        self.1.request_repaint();
    }
}

impl Engine {
    pub fn start(ctx: &egui::Context, stage: Stage, creatures: Option<Creatures>, alive: Alive) -> Self {
        let ((orders, inbox), outlet) = (unbounded(), Outlet(Arc::default(), ctx.clone()));
        let (frames, editor, own) = (Frames::new(outlet.clone()), Editor::new(creatures), outlet.clone());
        platform::spawn(async move || {
            Runner { stage, frames, editor, outlet: own, pointer: None, is_probed: true }.run(inbox).await;
            drop(alive);
        });
        Self { orders, outlet, wish: Wish::default(), wishes: 0, pointer: None }
    }

    /// Pictures from the old device must never reach the new one's painter, so reports come through a new outlet.
    pub fn move_to(&mut self, ctx: &egui::Context, gpu: &Gpu) {
        let Report { edits, is_unsaved, .. } = self.report();
        self.outlet = Outlet(Arc::new(Mutex::new(Report { edits, is_unsaved, ..Report::default() })), ctx.clone());
        (self.wish, self.wishes) = Default::default();
        self.send(Order::Move(gpu.clone(), self.outlet.clone()));
    }

    pub fn send(&self, order: Order) {
        if self.orders.unbounded_send(order).is_err() {
            self.outlet.0.lock().error = Some("drawing has stopped unexpectedly; open the input again".into());
        }
    }

    pub fn ask<T>(&self, order: impl FnOnce(Reply<T>) -> Order) -> Task<T> {
        let (reply, task) = Task::channel(&self.outlet.1);
        self.send(order(reply));
        task
    }

    pub fn show(&mut self, wish: Wish) {
        if wish != self.wish {
            (self.wish, self.wishes) = (wish.clone(), self.wishes + 1);
            self.send(Order::Show(wish.into()));
        }
    }

    pub fn point(&mut self, pointer: Option<(usize, [u32; 2])>) {
        if std::mem::replace(&mut self.pointer, pointer) != pointer {
            self.send(Order::Point(pointer));
        }
    }

    pub fn wish(&self) -> &Wish {
        &self.wish
    }

    /// Whether a report is on the last wish.
    pub fn is_current(&self, report: &Report) -> bool {
        report.wishes == self.wishes
    }

    pub fn report(&self) -> Report {
        self.outlet.0.lock().clone()
    }
}

struct Runner {
    stage: Stage,
    frames: Frames,
    editor: Editor,
    outlet: Outlet,
    pointer: Option<(usize, [u32; 2])>,
    is_probed: bool,
}

impl Runner {
    async fn run(mut self, mut inbox: UnboundedReceiver<Order>) {
        loop {
            let is_idle = !self.frames.has_work() && self.is_probed;
            match if is_idle { Some(inbox.next().await) } else { inbox.next().now_or_never() } {
                Some(Some(order)) => self.obey(order).await,
                Some(None) => return,
                None => {
                    let started = Instant::now();
                    if let Err(error) = self.stage.gpu().clone().guard_async(self.work()).await {
                        self.fail(error);
                    }
                    Delay::new(LEAST_FRAME.saturating_sub(started.elapsed())).await;
                }
            }
        }
    }

    async fn work(&mut self) -> Result<(), Error> {
        if self.frames.has_work() {
            self.editor.animate(&mut self.stage, self.frames.wish.animates)?;
            // What is under a pointer at rest is asked again only once the picture is finished.
            self.is_probed &= !self.frames.draw(&mut self.stage).await?;
        }
        if !std::mem::replace(&mut self.is_probed, true) {
            let probe = probe::at(&self.frames, &mut self.stage, self.pointer).await?;
            self.outlet.publish(|report| report.probe = probe);
        }
        Ok(())
    }

    fn fail(&mut self, error: Error) {
        self.is_probed = true;
        if !matches!(error, Error::Scene(_)) {
            self.stage.reset();
            self.frames.release();
        }
        match self.stage.recover(error) {
            Ok(()) => self.frames.restart(),
            Err(error) => self.frames.halt(&error),
        }
    }

    async fn obey(&mut self, order: Order) {
        match order {
            Order::Show(wish) => self.frames.show(*wish),
            Order::Point(pointer) => (self.pointer, self.is_probed) = (pointer, false),
            Order::Step(loads) => self.frames.step(loads),
            Order::Retry => self.frames.restart(),
            Order::Move(gpu, outlet) => {
                let (edits, is_unsaved) = (self.outlet.0.lock().edits, self.editor.is_unsaved);
                outlet.publish(|report| (report.edits, report.is_unsaved) = (edits, is_unsaved));
                (self.frames, self.outlet) = (Frames::new(outlet.clone()), outlet);
                self.stage.move_to(&gpu);
            }
            Order::Complete(scene, size, reply) => {
                let stage = &mut self.stage;
                reply.answer(async { stage.view(&scene, size).await.map(|view| stage.describe(&scene, &view)) }).await;
                self.frames.restart();
            }
            Order::Edit(edit) => {
                let refusal = self.editor.apply(&mut self.stage, edit).err().map(|error| error.to_string());
                let is_unsaved = self.editor.is_unsaved;
                self.outlet.publish(|report| {
                    (report.edits, report.is_unsaved, report.refusal) = (report.edits + 1, is_unsaved, refusal);
                    report.is_finished = false;
                });
                self.frames.restart();
            }
            Order::Export(export, reply) => {
                let (stage, editor, outlet) = (&mut self.stage, &mut self.editor, &self.outlet);
                let work = async {
                    let done = export.run(stage, |done| outlet.publish(|report| report.exported = done)).await?;
                    editor.is_unsaved &= !matches!(*export, Export::World { .. });
                    outlet.publish(|report| (report.is_unsaved, report.exported) = (editor.is_unsaved, 0.0));
                    Ok::<_, Error>(done)
                };
                reply.answer(work).await;
                self.frames.restart();
            }
        }
    }
}

/// Awaits what the GPU has to bring about. Waiting on the device itself would hold up the interface's own frames.
async fn polling<T>(gpu: &Gpu, work: impl Future<Output = Result<T, Error>>) -> Result<T, Error> {
    let poll = async {
        loop {
            gpu.poll()?;
            Delay::new(Duration::from_millis(1)).await;
        }
    };
    select(std::pin::pin!(work), std::pin::pin!(poll)).await.factor_first().0
}
