//! Writing OME-Zarr.

use std::path::PathBuf;

use brickyard_convert::{ConvertOptions, Part, Reduction, Work};
use pyo3::prelude::*;
use serde::Deserialize;

use crate::{
    error::{OrRaise, invalid, keywords},
    job::Progress,
    machine::Machine,
    source::Source,
};

#[derive(Default, Deserialize)]
#[serde(default)]
struct Choices {
    reduction: Option<String>,
    max_levels: bool,
    overwrite: bool,
    part: Option<(u32, u32)>,
    finish: bool,
    #[serde(flatten)]
    machine: Machine,
}

fn options(choices: &str) -> PyResult<ConvertOptions> {
    let Choices { reduction, max_levels, overwrite, part, finish, machine } = keywords(choices)?;
    let reduction = reduction.map(|name| match name.as_str() {
        "mean" => Ok(Reduction::Mean),
        "max" => Ok(Reduction::Max),
        "mode" => Ok(Reduction::Mode),
        _ => Err(invalid(format_args!("reduction: expected mean, max or mode, not \"{name}\""))),
    });
    let work = match (part.map(|(number, count)| Part::new(number, count)), finish) {
        (None, false) => Work::Whole,
        (None, true) => Work::Finish,
        (Some(Some(part)), false) => Work::Part(part),
        _ => return Err(invalid("part: expected (i, n), with i from 1 to n, and without finish")),
    };
    let (ram, threads, reduction) = (machine.ram(), machine.threads.map(Into::into), reduction.transpose()?);
    Ok(ConvertOptions { ram, threads, reduction, max_levels, overwrite, work, ..ConvertOptions::default() })
}

/// Gives whether the source is oblique.
#[pyfunction]
pub fn convert(
    py: Python<'_>,
    source: &Source,
    output: PathBuf,
    choices: &str,
    progress: Progress<'_>,
) -> PyResult<bool> {
    let options = options(choices)?;
    source.run(py, progress, move |job, dataset| {
        let (options, report) = (ConvertOptions { stop: job.stop.clone(), ..options }, |done| job.report(done));
        let summary =
            brickyard_convert::convert(dataset.source(), dataset.name(), &output, &options, report).or_raise()?;
        Ok(summary.is_oblique)
    })
}

#[pyfunction]
pub fn count_jobs(py: Python<'_>, source: &Source, choices: &str) -> PyResult<usize> {
    let options = options(choices)?;
    source.run(py, None, move |_, dataset| {
        brickyard_convert::count_jobs(dataset.source(), dataset.name(), &options).or_raise()
    })
}
