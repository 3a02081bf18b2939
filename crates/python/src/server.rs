//! The web viewer's server.

use std::{net::IpAddr, path::PathBuf};

use brickyard::Input;
use brickyard_viewer::serve::{self, Bundle, Listening};
use parking_lot::Mutex;
use pyo3::prelude::*;

use crate::{
    error::{OrRaise, invalid, keywords},
    job,
    machine::Machine,
    request::{self, Request},
    source::Source,
};

#[pyclass(frozen, module = "brickyard._native")]
pub struct Server {
    #[pyo3(get)]
    url: String,
    server: Mutex<Option<serve::Server>>,
}

#[pymethods]
impl Server {
    /// Without `sources`, `input` is a saved world. `listening` is an address, a port, and other names of the host.
    #[new]
    fn new(
        py: Python<'_>,
        input: String,
        sources: Vec<Source>,
        request: Request,
        machine: &str,
        bundle: PathBuf,
        listening: (String, u16, Vec<String>),
    ) -> PyResult<Self> {
        job::refuse_fork()?;
        let ((mut scene, look), machine, (host, port, names)) =
            (request.parse()?, keywords::<Machine>(machine)?, listening);
        let host: IpAddr = host.parse().map_err(|error| invalid(format_args!("host: {error}")))?;
        let mut listening = Listening::default();
        (listening.address, listening.names) = ((host, port).into(), names);
        let server = job::run(py, None, move |job| {
            job.block_on(async {
                let opened = match sources.is_empty() {
                    true => Input::open(&input, &mut scene, &Default::default(), machine.ram()).await.or_raise()?,
                    false => request::open(&sources, &mut scene).await?,
                };
                request::choose_channels(&look, &mut scene, &opened)?;
                let (options, bundle) =
                    (machine.options(None, &input, &opened, &scene)?, Bundle::read(&bundle).or_raise()?);
                serve::Server::start(&input, opened, &scene, &options, bundle, listening).await.or_raise()
            })
        })?;
        Ok(Self { url: server.url().into(), server: Mutex::new(Some(server)) })
    }

    fn close(&self, py: Python<'_>) {
        py.detach(|| drop(self.server.lock().take()));
    }
}
