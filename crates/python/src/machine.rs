//! The device, threads and budgets that a call may use.

use std::{num::NonZero, path::PathBuf, sync::Arc};

use brickyard::{Input, Options, Scene, native};
use brickyard_cli::CacheOptions;
use bytesize::ByteSize;
use parking_lot::Mutex;
use pyo3::{exceptions::PyOSError, prelude::*};
use serde::{Deserialize, Deserializer, de::Error as _};

use crate::{error::OrRaise, job};

/// Clones share it, so that a lost device is replaced once for all of them.
#[pyclass(frozen, module = "brickyard._native")]
#[derive(Clone)]
pub struct Gpu(Arc<Mutex<brickyard::Gpu>>);

impl Gpu {
    /// The device, or a new one if that was lost.
    pub fn working(&self) -> PyResult<brickyard::Gpu> {
        let mut gpu = self.0.lock();
        if gpu.is_lost() {
            *gpu = native::block_on(native::replace_gpu(&gpu)).or_raise()?;
        }
        Ok(gpu.clone())
    }
}

#[pymethods]
impl Gpu {
    #[new]
    fn new(py: Python<'_>, adapter: Option<String>) -> PyResult<Self> {
        job::refuse_fork()?;
        let opened = job::run(py, None, move |_| native::block_on(native::open_gpu(adapter.as_deref())).or_raise())?;
        Ok(Self(Arc::new(Mutex::new(opened))))
    }

    #[getter]
    fn name(&self) -> String {
        self.0.lock().device.adapter_info().name
    }

    #[getter]
    fn is_software(&self) -> bool {
        self.0.lock().is_software()
    }
}

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct Machine {
    #[serde(deserialize_with = "size")]
    gpu_memory: Option<u64>,
    #[serde(deserialize_with = "size")]
    ram: Option<u64>,
    pub threads: Option<NonZero<u16>>,
    cache_dir: Option<PathBuf>,
    no_cache: bool,
}

fn size<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<u64>, D::Error> {
    let value = serde_json::Value::deserialize(deserializer)?;
    let bytes = value.as_f64().filter(|&bytes| bytes >= 0.0).map(|bytes| bytes as u64);
    let bytes = bytes.or_else(|| Some(value.as_str()?.parse::<ByteSize>().ok()?.as_u64()));
    bytes.map(Some).ok_or_else(|| D::Error::custom(format!("expected bytes or a size such as \"2GiB\", not {value}")))
}

impl Machine {
    pub fn ram(&self) -> u64 {
        self.ram.unwrap_or_else(native::default_ram)
    }

    pub fn options(&self, gpu: Option<&brickyard::Gpu>, name: &str, input: &Input, scene: &Scene) -> PyResult<Options> {
        let gpu_memory = gpu.map_or(0, |gpu| self.gpu_memory.unwrap_or_else(|| native::default_gpu_memory(gpu)));
        let mut options =
            Options::new(gpu_memory, self.ram(), native::threads(self.threads.map(Into::into)).or_raise()?);
        let cache = CacheOptions::new(self.cache_dir.clone(), self.no_cache).open_for(name, input, scene);
        options.level_cache = cache.map_err(|error| PyOSError::new_err(format!("{error:#}")))?;
        Ok(options)
    }
}

#[pyfunction]
pub fn default_ram() -> u64 {
    native::default_ram()
}
