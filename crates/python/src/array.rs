//! Python's arrays as sources.

use std::{collections::VecDeque, ops::Range, sync::Arc};

use brickyard::{
    Dataset,
    formats::{self, ByteOrder, ForeignArray, ForeignLevel, ForeignReader, OpenOptions},
    glam::{DAffine3, DMat3, DVec3},
};
use parking_lot::{Mutex, RwLock};
use pyo3::prelude::*;

use crate::{buffer::Borrowed, error::invalid, job};

/// More than there can be reads at once, any of whose failures may be the one that is reported.
const KEPT_EXCEPTIONS: usize = 128;

/// Whether arrays may still be called. Each call holds it.
static GATE: RwLock<bool> = RwLock::new(true);

#[pyclass(frozen, from_py_object, module = "brickyard._native")]
#[derive(Clone)]
pub struct Array {
    array: ForeignArray,
    reader: Arc<Reader>,
}

#[derive(serde::Deserialize)]
struct Description {
    levels: Vec<ForeignLevel>,
    axes: String,
    dtype: String,
    byte_order: ByteOrder,
    steps: DVec3,
    origin: DVec3,
}

enum Level {
    InMemory(Borrowed),
    /// Takes the start and the end of a box along each axis, and gives a NumPy array.
    Lazy(Py<PyAny>),
}

struct Reader {
    levels: Vec<Level>,
    /// Each with the text that stands for it in the engine's errors.
    raised: Mutex<VecDeque<(String, Arc<PyErr>)>>,
}

#[pymethods]
impl Array {
    #[new]
    fn new(values: Vec<Bound<'_, PyAny>>, description: &str) -> PyResult<Self> {
        let Description { levels, axes, dtype, byte_order, steps, origin } =
            serde_json::from_str(description).map_err(invalid)?;
        let level = |(values, level): (Bound<'_, PyAny>, &ForeignLevel)| match level.is_in_memory {
            true => Borrowed::new(&values).map(Level::InMemory),
            false => Ok(Level::Lazy(values.unbind())),
        };
        let own = values.into_iter().zip(&levels).map(level).collect::<PyResult<_>>()?;
        let reader = Arc::new(Reader { levels: own, raised: Mutex::default() });
        let world_from_voxel = DAffine3::from_mat3_translation(DMat3::from_diagonal(steps), origin);
        let array = ForeignArray { levels, axes, dtype, byte_order, world_from_voxel, reader: reader.clone() };
        Ok(Self { array, reader })
    }
}

impl Array {
    pub fn open(&self, name: &str, options: &OpenOptions) -> Result<Dataset, brickyard::Error> {
        Ok(Dataset::new(name, self.array.open(name, options)?)?)
    }
}

/// The exception that one of these arrays raised, if that is what an error of the engine's is about.
pub fn as_raised<'a>(py: Python<'_>, arrays: impl IntoIterator<Item = &'a Array>, error: PyErr) -> PyErr {
    let text = error.value(py).to_string();
    let raised: Vec<_> = arrays.into_iter().flat_map(|array| array.reader.raised.lock().clone()).collect();
    raised.iter().rfind(|(cause, _)| text.ends_with(cause)).map_or(error, |(_, raised)| raised.clone_ref(py))
}

impl Reader {
    fn fetch(&self, py: Python<'_>, read: &Py<PyAny>, bounds: &[Range<u64>]) -> Result<Borrowed, String> {
        let ends: Vec<_> = bounds.iter().map(|range| (range.start, range.end)).collect();
        read.bind(py).call1((ends,)).and_then(|block| Borrowed::new(&block)).map_err(|error| {
            let cause = error.to_string();
            let mut raised = self.raised.lock();
            raised.push_back((cause.clone(), Arc::new(error)));
            let forgotten = (raised.len() > KEPT_EXCEPTIONS).then(|| raised.pop_front());
            // Dropping an exception can run Python, and so let another reader in.
            drop(raised);
            drop(forgotten);
            cause
        })
    }
}

impl ForeignReader for Reader {
    fn read(&self, level: usize, bounds: &[Range<u64>], bytes: &mut [u8]) -> Result<(), String> {
        match &self.levels[level] {
            Level::InMemory(array) => array.copy(bounds, bytes),
            Level::Lazy(read) => {
                let is_open = GATE.read();
                let block =
                    is_open.then(|| Python::attach(|py| self.fetch(py, read, bounds))).ok_or("Python is exiting")??;
                block.copy(&bounds.iter().map(|range| 0..range.end - range.start).collect::<Vec<_>>(), bytes)
            }
        }
    }
}

/// Runs at exit, and waits for the reads that an error or Ctrl-C left running. Python would end their threads in the
/// middle of a call, which aborts the process.
#[pyfunction]
pub fn end_reads(py: Python<'_>) -> PyResult<()> {
    job::run(py, None, |_| {
        *GATE.write() = false;
        Ok(())
    })
}

#[pyfunction]
pub fn guess_axes(shape: Vec<u64>, names: Vec<String>, dtype: &str) -> PyResult<String> {
    formats::guess_axes(&shape, &names, dtype).map_err(|cause| invalid(format_args!("array: {cause}")))
}
