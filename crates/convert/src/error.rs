//! Why a conversion fails.

use std::{
    io,
    path::{Path, PathBuf},
};

use brickyard_pyramid::SourceError;

use crate::Result;

/// Why a conversion failed. Each message names the file.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "the messages describe the variants and their fields")]
pub enum ConvertError {
    #[error(transparent)]
    Source(#[from] SourceError),
    #[error("{path}: {cause}")]
    Io { path: PathBuf, cause: io::Error },
    #[error("{0}: it exists already, and replacing it needs the option to overwrite")]
    Exists(PathBuf),
    #[error("{0}: it is not a Zarr store, so it will not be overwritten")]
    NotZarr(PathBuf),
    #[error("{output}: the output must lie apart from the input, {input}")]
    OverlapsInput { output: PathBuf, input: String },
    #[error("{0}: its conversion was stopped")]
    Stopped(String),
    #[error("{0}: another conversion is writing it")]
    Busy(PathBuf),
    #[error("{input}: converting it needs at least {} MiB of RAM, and the budget is {} MiB", needed.div_ceil(1 << 20), given >> 20)]
    Budget { input: String, given: u64, needed: u64 },
    #[error("{0}: no part has finished with this source and these options")]
    NoParts(PathBuf),
    #[error("{output}: these parts have not finished: {missing}")]
    MissingParts { output: PathBuf, missing: String },
    #[error("{output}: {input} or a shard changed after part {part} was converted, so it must run again")]
    Changed { output: PathBuf, input: String, part: crate::Part },
}

/// Names the file that an I/O error is about.
pub trait At<T> {
    fn at(self, path: &Path) -> Result<T>;
}

impl<T> At<T> for io::Result<T> {
    fn at(self, path: &Path) -> Result<T> {
        self.map_err(|cause| ConvertError::Io { path: path.into(), cause })
    }
}

/// `None` if the file is not there.
pub fn if_present<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}
