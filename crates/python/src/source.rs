//! An opened volume, image or mesh.

use std::path::PathBuf;

use brickyard::{
    Dataset, Error, Scene, Statistics,
    formats::{OpenOptions, display_name},
    native, texture,
};
use brickyard_cli::Remote;
use pyo3::prelude::*;

use crate::{
    array::{Array, as_raised},
    error::{OrRaise, invalid, keywords},
    job::{self, Job, Progress},
    machine::Machine,
};

#[pyclass(frozen, from_py_object, module = "brickyard._native")]
#[derive(Clone)]
pub struct Source {
    /// Its path or URL, or what a scene calls it.
    pub input: String,
    pub options: OpenOptions,
    pub array: Option<Array>,
    /// A mesh has none.
    pub dataset: Option<Dataset>,
    /// As `brickyard info --json` prints it.
    #[pyo3(get)]
    info: String,
}

#[pymethods]
impl Source {
    #[new]
    fn new(py: Python<'_>, input: String, array: Option<Array>, options: &str, remote: &str) -> PyResult<Self> {
        let options = OpenOptions { remote: keywords::<Remote>(remote)?.options(), ..keywords(options)? };
        let mut source = Self { input, options, array, dataset: None, info: String::new() };
        source.refuse_fork()?;
        let is_array = source.array.is_some();
        let open = async move {
            if source.array.is_none() && texture::is_mesh(&source.input) {
                let mesh = texture::open_mesh(&source.input, &source.options.remote).await?;
                return Ok(Self { info: brickyard_cli::mesh_info(&mesh).to_string(), ..source });
            }
            let dataset = source.open(&source.options).await?;
            source.info = brickyard_cli::pixels_info(dataset.metadata()).to_string();
            Ok(Self { dataset: Some(dataset), ..source })
        };
        // Opening an array reads nothing, so what fails is an argument.
        let raise = move |opened: Result<_, Error>| if is_array { opened.map_err(invalid) } else { opened.or_raise() };
        let open = async move { raise(open.await) };
        job::run(py, None, move |job| job.block_on(open))
    }

    /// Without any credentials.
    #[getter]
    pub fn name(&self) -> String {
        display_name(&self.input)
    }

    /// The same, under another name. Only an array can have one.
    fn named(&self, input: String) -> Self {
        Self { input, dataset: None, ..self.clone() }
    }

    fn statistics(&self, py: Python<'_>, machine: &str, progress: Progress<'_>) -> PyResult<Option<(f64, f64, f64)>> {
        let machine: Machine = keywords(machine)?;
        self.run(py, progress, move |job, dataset| {
            let executor = native::threads(machine.threads.map(Into::into)).or_raise()?;
            let measure = Statistics::measure(dataset, executor, machine.ram(), |done| job.report(done));
            Ok(job.block_on(async { measure.await.or_raise() })?.map(|found| (found.min, found.max, found.mean)))
        })
    }
}

impl Source {
    /// With its own credentials, and without opening a file again unless the options differ.
    pub async fn open(&self, options: &OpenOptions) -> Result<Dataset, Error> {
        let options = OpenOptions { remote: self.options.remote.clone(), ..options.clone() };
        match (&self.dataset, &self.array) {
            (Some(dataset), _) if options == self.options => Ok(dataset.clone()),
            (_, Some(array)) => array.open(&self.input, &options),
            _ => brickyard::open_with(&self.input, &options).await,
        }
    }

    /// Runs a job on its pixels.
    pub fn run<T: Send + 'static>(
        &self,
        py: Python<'_>,
        progress: Progress<'_>,
        work: impl FnOnce(&Job, &Dataset) -> PyResult<T> + Send + 'static,
    ) -> PyResult<T> {
        self.refuse_fork()?;
        let is_mesh = || invalid(format_args!("{}: it is a mesh, not a volume or an image", self.name()));
        let dataset = self.dataset.clone().ok_or_else(is_mesh)?;
        job::run(py, progress, move |job| work(job, &dataset)).map_err(|error| as_raised(py, &self.array, error))
    }

    fn refuse_fork(&self) -> PyResult<()> {
        if self.input.contains("://") { job::refuse_fork() } else { Ok(()) }
    }
}

#[pyfunction]
pub fn is_world(py: Python<'_>, input: &str) -> bool {
    py.detach(|| brickyard::world::is_world(input))
}

/// The JSON of a scene file, or of the scene in a PNG, with its paths made to start from the right folder.
#[pyfunction]
pub fn read_scene(bytes: &[u8], path: PathBuf, input: &str) -> PyResult<String> {
    let scene = Scene::from_file(bytes, &path, input).map_err(|error| invalid(format!("{}: {error}", path.display())));
    Ok(scene?.to_json())
}
