//! `brickyard convert`.

use std::{num::NonZero, path::PathBuf};

use anyhow::Result;
use brickyard_convert::{ConvertOptions, Part, Reduction, Work, convert};
use bytesize::ByteSize;
use clap::{Args, ValueEnum};

use crate::{options::Reading, output};

#[derive(Args)]
pub struct Convert {
    #[command(flatten)]
    reading: Reading,
    /// The store to write. It appears once it is whole; the same command resumes a run that was stopped
    #[arg(value_name = "OUT.ome.zarr", help_heading = None)]
    output: PathBuf,
    /// How levels are made [default: mode for 64-bit integers, otherwise mean]
    #[arg(long, value_name = "HOW", help_heading = None)]
    reduction: Option<Method>,
    /// Leave out the extra levels that keep thin structures bright in a maximum projection
    #[arg(long, help_heading = None)]
    no_max_levels: bool,
    /// Replace a Zarr store at the output's path, once the new one is whole
    #[arg(long, help_heading = None)]
    overwrite: bool,
    /// Do only part I of N, counted from 1; parts may run at once on machines that share the output's folder
    #[arg(long, value_name = "I/N", help_heading = "Cluster")]
    part: Option<Part>,
    /// Check that every part ran, add the coarsest levels and put the output in place
    #[arg(long, conflicts_with = "part", help_heading = "Cluster")]
    finish: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Method {
    /// The average; in linear light for colour
    Mean,
    /// The highest value
    Max,
    /// The commonest value, for labels
    Mode,
}

impl Convert {
    pub async fn run(self) -> Result<()> {
        if brickyard::world::is_world(&self.reading.input) {
            return crate::world::convert(&self.reading, &self.output, self.overwrite);
        }
        let dataset = self.reading.open().await?;
        let progress = output::progress("converting")?;
        let summary = convert(dataset.source(), dataset.name(), &self.output, &self.options(), progress)?;
        if summary.resumed_jobs > 0 {
            output::note(format_args!("resumed; an earlier run had finished {} of the jobs", summary.resumed_jobs));
        }
        let (name, size) = (output::printable(&self.output.to_string_lossy()), ByteSize(summary.bytes_written));
        if let Some(part) = self.part {
            return output::print(format_args!("{name}: part {part} is done, {size} written; --finish comes last"));
        }
        if summary.is_oblique {
            output::note("OME-Zarr 0.5 cannot state a rotation or shear, so only brickyard will apply this one");
        }
        let levels = if summary.levels == 1 { "1 level".into() } else { format!("{} levels", summary.levels) };
        output::print(format_args!("{name}: {levels} of {}, {size} written", summary.sample_type.name()))
    }

    fn options(&self) -> ConvertOptions {
        ConvertOptions {
            ram: self.reading.ram(),
            threads: self.reading.threads.map(usize::from).and_then(NonZero::new),
            reduction: self.reduction.map(|method| match method {
                Method::Mean => Reduction::Mean,
                Method::Max => Reduction::Max,
                Method::Mode => Reduction::Mode,
            }),
            max_levels: !self.no_max_levels,
            overwrite: self.overwrite,
            work: self.part.map_or(if self.finish { Work::Finish } else { Work::Whole }, Work::Part),
            ..ConvertOptions::default()
        }
    }
}
