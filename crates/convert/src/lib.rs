//! Writes any [`Source`] as sharded OME-Zarr 0.5, in one pass and within a RAM budget.
//!
//! A conversion is cut into jobs that own whole shards. Finished jobs are recorded, so that a run can be resumed or
//! shared among machines, and the output appears only when it is whole.
//! This crate blocks and starts threads, so it is for native targets only. It does not depend on the GPU.

mod alpha;
mod assembly;
mod budget;
mod codec;
mod documents;
mod error;
mod folder;
mod input;
mod journal;
mod options;
mod pass;
mod pending;
mod plan;
mod queue;
mod shard;
mod stage;

use std::path::Path;

pub use brickyard_pyramid::Reduction;
use brickyard_pyramid::{SampleType, Source};

use crate::{budget::Budget, folder::WorkFolder, input::Input, journal::Journal, pass::Pass, plan::Plan, stage::Stage};
pub use crate::{
    error::ConvertError,
    options::{ConvertOptions, Part, Work},
};

type Result<T, E = ConvertError> = std::result::Result<T, E>;

/// What a call to [`convert`] did.
#[derive(Clone, Debug, PartialEq)]
pub struct Summary {
    /// The number of levels in the output.
    pub levels: usize,
    /// The type of its values. It differs from the source's if that has a slope or intercept.
    pub sample_type: SampleType,
    /// The size of the shards that this call wrote.
    pub bytes_written: u64,
    /// The jobs that this call found finished by an earlier one.
    pub resumed_jobs: u64,
    /// Whether the image is rotated or sheared, which OME-Zarr 0.5 cannot tell other readers.
    pub is_oblique: bool,
}

/// Converts full resolution of `source`, which was opened from the path or URL `input`. Messages show
/// `input`, so a URL must come without its credentials.
///
/// `progress` is called on this thread, with a fraction that rises to 1.
///
/// # Errors
/// If the source cannot be read, or the output cannot or may not be written. Whatever was at `output` is then
/// untouched, and the same call goes on from the last finished job.
pub fn convert(
    source: &dyn Source,
    input: &str,
    output: &Path,
    options: &ConvertOptions,
    mut progress: impl FnMut(f64),
) -> Result<Summary> {
    let source = Input::new(source, input, &options.stop)?;
    let plan = Plan::new(source.metadata(), options);
    let first = Stage::new(&plan, 0, &source);
    let budget = Budget::new(&first, options)?;
    let folder = WorkFolder::open(input, output, &plan, options)?;
    let (store, journal) = (folder.store(), Journal::new(folder.journal(), &folder.store())?);
    let mut summary = Summary {
        levels: plan.listed,
        sample_type: plan.metadata.sample_type,
        bytes_written: 0,
        resumed_jobs: 0,
        is_oblique: documents::is_oblique(&plan.metadata),
    };

    let (part, later) = match options.work {
        Work::Whole => (Some(Part::ONLY), plan.later_values()),
        Work::Part(part) => (Some(part), 0.0),
        Work::Finish => (None, plan.later_values()),
    };
    let jobs = || {
        first.jobs().enumerate().filter(|(number, _)| part.is_some_and(|part| part == Part::owner(*number, part.count)))
    };
    let total = jobs().map(|(_, job)| job.values() as f64).sum::<f64>() + later;
    let mut done = 0.0;
    let mut advance = |values: u64| {
        done += values as f64;
        progress(done / total.max(1.0));
    };

    if let Some(part) = part {
        let outcome = Pass::run(&first, &budget, &store, Some(&journal), jobs(), &mut advance)?;
        (summary.bytes_written, summary.resumed_jobs) = (outcome.bytes_written, outcome.resumed_jobs);
        journal.record_part(part)?;
    }
    if !matches!(options.work, Work::Part(_)) {
        journal.check_complete(&first, output)?;
        summary.bytes_written += write_coarse_levels(&plan, &store, options, &mut advance)?;
        documents::write_group(&plan, &store)?;
        folder.publish()?;
    }
    progress(1.0);
    Ok(summary)
}

/// The number of jobs in a conversion, which is the most [parts](Part) that have anything to do.
///
/// # Errors
/// If the source's metadata is not valid.
pub fn count_jobs(source: &dyn Source, input: &str, options: &ConvertOptions) -> Result<usize> {
    let source = Input::new(source, input, &options.stop)?;
    Ok(Stage::new(&Plan::new(source.metadata(), options), 0, &source).jobs().count())
}

/// Runs the stages after the first. Gives the bytes written.
fn write_coarse_levels(
    plan: &Plan,
    store: &Path,
    options: &ConvertOptions,
    advance: &mut dyn FnMut(u64),
) -> Result<u64> {
    let mut bytes_written = 0;
    for (index, levels) in plan.stages.iter().enumerate() {
        if index > 0 {
            let (finer, name) = input::open_level(store, &plan.levels[plan.input_of(index)])?;
            let finer = Input::new(&*finer, &name, &options.stop)?;
            let stage = Stage::new(plan, index, &finer);
            let budget = Budget::new(&stage, options)?;
            bytes_written += Pass::run(&stage, &budget, store, None, stage.jobs().enumerate(), advance)?.bytes_written;
        }
        levels.iter().try_for_each(|&level| documents::write_array(plan, level, store))?;
    }
    Ok(bytes_written)
}
