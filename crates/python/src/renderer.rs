//! A stage that outlives a call.

use std::{path::PathBuf, sync::Arc};

use brickyard::{AnyView, Input, Scene, Stage, native, scene::Transform};
use parking_lot::Mutex;
use pyo3::{
    exceptions::{PyRuntimeError, PyValueError},
    prelude::*,
};

use crate::{
    array::as_raised,
    error::{OrRaise, keywords},
    job::{self, Job, Progress},
    machine::{Gpu, Machine},
    picture::{self, Frame},
    request::{self, Request},
    source::Source,
    world::{Loan, World},
};

#[pyclass(frozen, module = "brickyard._native")]
pub struct Renderer(Arc<Shared>);

struct Shared {
    name: String,
    gpu: Gpu,
    machine: Machine,
    /// The input first, unless it is a world.
    sources: Vec<Source>,
    world: Option<World>,
    held: Mutex<Option<Held>>,
}

/// What is kept for as long as scenes name the same inputs.
struct Held {
    opened: Scene,
    stage: Stage,
    /// As opening the scene left it.
    label_transform: Option<Transform>,
    last: Option<(Request, AnyView)>,
}

impl Shared {
    async fn hold(&self, kept: Option<Held>, scene: &Scene) -> PyResult<Held> {
        if let Some(held) = kept.filter(|held| request::open_alike(&held.opened, scene)) {
            return Ok(held);
        }
        let (opened, mut scene) = (scene.clone(), scene.clone());
        let input = match &self.world {
            Some(_) => Input::World(World::stand_in()?),
            None => request::open(&self.sources, &mut scene).await?,
        };
        let gpu = self.gpu.working()?;
        let options = self.machine.options(Some(&gpu), &self.name, &input, &scene)?;
        let stage = Stage::new(&gpu, &self.name, input, &options).replacing_lost_devices();
        let label_transform = scene.labels.and_then(|labels| labels.transform);
        Ok(Held { opened, stage, label_transform, last: None })
    }
}

/// A stage that is ready for a request.
struct Session<'a> {
    job: &'a Job,
    request: Request,
    scene: Scene,
    stage: &'a mut Stage,
    last: &'a mut Option<(Request, AnyView)>,
}

impl Session<'_> {
    fn size(&self) -> [u32; 2] {
        self.scene.size.unwrap_or(brickyard_cli::PICTURE_SIZE)
    }

    async fn view(&mut self) -> PyResult<AnyView> {
        // An edit can change how a world is framed.
        if let Some((_, view)) =
            self.last.as_ref().filter(|last| last.0 == self.request && self.stage.world().is_none())
        {
            return Ok(view.clone());
        }
        *self.last = None;
        let view = self.stage.view(&self.scene, self.size()).await.or_raise()?;
        *self.last = Some((self.request.clone(), view.clone()));
        Ok(view)
    }
}

impl Renderer {
    fn run<T: Send + 'static>(
        &self,
        py: Python<'_>,
        request: Request,
        progress: Progress<'_>,
        work: impl AsyncFnOnce(Session<'_>) -> PyResult<T> + Send + 'static,
    ) -> PyResult<T> {
        job::refuse_fork()?;
        let (shared, (mut scene, look)) = (self.0.clone(), request.parse()?);
        let outcome = job::run(py, progress, move |job| {
            let mut slot = shared.held.lock();
            job.block_on(async {
                // Work that is interrupted takes the stage with it, in whatever state that is.
                let mut held = shared.hold(slot.take(), &scene).await?;
                let outcome = async {
                    scene.labels.iter_mut().for_each(|labels| labels.transform = held.label_transform);
                    request::choose_channels(&look, &mut scene, held.stage.input())?;
                    let mut loan = Loan::new(shared.world.as_ref(), &mut held.stage);
                    work(Session { job, request, scene, stage: loan.stage(), last: &mut held.last }).await
                };
                let outcome = outcome.await;
                *slot = Some(held);
                outcome
            })
        });
        let arrays = self.0.sources.iter().flat_map(|source| &source.array);
        outcome.map_err(|error| {
            // A stage may remember a failed read, which deserves another try.
            if !error.is_instance_of::<PyValueError>(py) {
                self.release(py);
            }
            as_raised(py, arrays, error)
        })
    }
}

#[pymethods]
impl Renderer {
    #[new]
    fn new(name: String, sources: Vec<Source>, world: Option<World>, gpu: &Gpu, machine: &str) -> PyResult<Self> {
        let (gpu, machine) = (gpu.clone(), keywords(machine)?);
        Ok(Self(Arc::new(Shared { name, gpu, machine, sources, world, held: Mutex::default() })))
    }

    fn render<'py>(
        &self,
        py: Python<'py>,
        request: Request,
        depth: bool,
        progress: Progress<'_>,
    ) -> PyResult<Frame<'py>> {
        let rendered = self.run(py, request, progress, async move |mut session| {
            let (view, report) = (session.view().await?, |done| session.job.report(done));
            session.stage.render(&session.scene, &view, depth, report).await.or_raise()
        });
        picture::frame(py, rendered?, depth)
    }

    /// As JSON.
    fn pick(&self, py: Python<'_>, request: Request, pixel: [u32; 2]) -> PyResult<String> {
        self.run(py, request, None, async move |mut session| {
            let view = session.view().await?;
            let pick = session.stage.pick(&view, pixel).await.or_raise()?;
            Ok(serde_json::json!(pick.map(|pick| pick.to_json(view.channels()))).to_string())
        })
    }

    fn reel(&self, py: Python<'_>, request: Request, output: PathBuf, overwrite: bool) -> PyResult<Reel> {
        self.run(py, request.clone(), None, async move |session| {
            *session.last = None;
            let size = session.size();
            let reel = native::Reel::new(session.stage, &session.scene, size, &output, overwrite).await.or_raise()?;
            let (scene, missing) = (reel.scene().to_json(), reel.missing());
            Ok(Reel { request, scene, missing, reel: Arc::new(Mutex::new(Some(reel))) })
        })
    }

    fn shoot(&self, py: Python<'_>, reel: &Reel, frames: Vec<u32>, progress: Progress<'_>) -> PyResult<()> {
        let shared = reel.reel.clone();
        self.run(py, reel.request.clone(), progress, async move |session| {
            *session.last = None;
            let reel = shared.lock().take().ok_or_else(finished)?;
            reel.shoot(session.stage, &frames, |done| session.job.report(done)).await.or_raise()?;
            *shared.lock() = Some(reel);
            Ok(())
        })
    }

    /// Frees the caches, unless they are in use. The next picture starts afresh.
    fn release(&self, py: Python<'_>) {
        py.detach(|| drop(self.0.held.try_lock().and_then(|mut held| held.take())));
    }
}

#[pyclass(frozen, module = "brickyard._native")]
pub struct Reel {
    request: Request,
    /// As JSON, with every choice made.
    #[pyo3(get)]
    scene: String,
    /// The frames that were not on disk when it was claimed.
    #[pyo3(get)]
    missing: Vec<u32>,
    reel: Arc<Mutex<Option<native::Reel>>>,
}

fn finished() -> PyErr {
    PyRuntimeError::new_err("the film is finished, or has failed")
}

#[pymethods]
impl Reel {
    fn finish(&self, py: Python<'_>) -> PyResult<()> {
        let reel = self.reel.lock().take().ok_or_else(finished)?;
        job::run(py, None, move |_| reel.finish().or_raise())
    }
}
