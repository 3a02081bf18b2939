//! From what a user types to a dataset.

use crate::{Dataset, Error, demo};

/// Opens a file, a folder, or a computed volume such as `demo:coral` or `demo:coral:65536`. Only metadata is read.
///
/// # Errors
/// If the input is missing, unsupported or damaged.
pub async fn open(input: &str) -> Result<Dataset, Error> {
    let source = match input.strip_prefix(demo::PREFIX) {
        Some(name) => demo::open(name)?,
        #[cfg(feature = "formats")]
        None => brickyard_formats::open(input, &Default::default()).await?,
        #[cfg(not(feature = "formats"))]
        None => Err(crate::source::SourceError::new(input, "reading files needs the feature `formats`"))?,
    };
    Ok(Dataset::new(input, source)?)
}
