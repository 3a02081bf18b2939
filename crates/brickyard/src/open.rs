//! From what a user types to a dataset.

#[cfg(feature = "formats")]
use crate::formats::{OpenOptions, display_name};
use crate::{Dataset, Error, demo, source::SourceError};

/// Opens a file, a folder, a URL, or a computed volume such as `demo:coral:65536`. Only metadata is read.
///
/// # Errors
/// If the input is missing, unsupported or damaged.
pub async fn open(input: &str) -> Result<Dataset, Error> {
    match input.strip_prefix(demo::PREFIX) {
        Some(name) => Ok(Dataset::new(input, demo::open(name)?)?),
        #[cfg(feature = "formats")]
        None => open_file(input, &OpenOptions::default()).await,
        #[cfg(not(feature = "formats"))]
        None => Err(SourceError::new("input", "reading files needs the feature `formats`").into()),
    }
}

/// As [`open`], picking an image or correcting what the file says.
///
/// # Errors
/// As for [`open`], or if the options do not fit the input.
#[cfg(feature = "formats")]
pub async fn open_with(input: &str, options: &OpenOptions) -> Result<Dataset, Error> {
    match input.starts_with(demo::PREFIX) {
        false => open_file(input, options).await,
        true if *options == OpenOptions::default() => open(input).await,
        true => Err(SourceError::new(input, "a demo takes no options for reading files").into()),
    }
}

#[cfg(feature = "formats")]
async fn open_file(input: &str, options: &OpenOptions) -> Result<Dataset, Error> {
    Ok(Dataset::new(&display_name(input), brickyard_formats::open(input, options).await?)?)
}

/// Whether an input is a glTF file or `demo:terrain`, by its name.
#[cfg(feature = "formats")]
#[doc(hidden)]
pub fn is_mesh(input: &str) -> bool {
    input.strip_prefix(demo::PREFIX).map_or_else(|| brickyard_formats::is_mesh(input), demo::is_mesh)
}

/// Reads a mesh's triangles, and opens its textures.
///
/// # Errors
/// As for [`open`].
#[cfg(feature = "formats")]
pub async fn open_mesh(input: &str, remote: &crate::formats::RemoteOptions) -> Result<crate::texture::Mesh, Error> {
    Ok(match input.strip_prefix(demo::PREFIX) {
        Some(name) => demo::open_mesh(name)?,
        None => brickyard_formats::open_mesh(input, remote).await?,
    })
}
