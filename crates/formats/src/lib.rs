//! File readers for brickyard: [`open`] turns a path or URL into a [`Source`].
//!
//! A reader describes its file as an array with named axes and fetches bytes through a [`store`]. Axis order,
//! cropping and overrides are then dealt with once, for all formats.
//! This crate depends on no part of brickyard but `brickyard-pyramid`. Only the network gets threads of its own.

mod array;
mod cache;
mod codecs;
mod compression;
mod detect;
mod dicom;
mod element;
mod gltf;
mod mrc;
mod nifti;
mod nrrd;
mod options;
mod picture;
mod raw;
mod slices;
pub mod store;
mod tiff;
mod zarr;

use std::sync::Arc;

use brickyard_pyramid::{Source, SourceError, limits, panics, units};

use crate::{array::ArraySource, store::Location};
pub use crate::{
    array::{ForeignArray, ForeignLevel, ForeignReader, guess_axes},
    element::{ByteOrder, sample_type_named},
    gltf::{is_mesh, open_mesh},
    options::OpenOptions,
    raw::RawLayout,
    store::{Credentials, RemoteOptions, display_name},
    zarr::extension as zarr_extension,
};

type Result<T, E = SourceError> = std::result::Result<T, E>;

/// Opens a file, folder or URL, reading only its metadata.
///
/// # Errors
/// If it is missing, damaged or of a kind that is not supported.
pub async fn open(input: &str, options: &OpenOptions) -> Result<Arc<dyn Source>> {
    let location = Location::parse(input, &options.remote)?;
    let opening = async { detect::detect(&location, options).await?.open(&location, options.image.as_deref()).await };
    // All the readers together make a large future, which each caller would otherwise copy on its stack.
    let mut image = location.contain(Box::pin(opening)).await?;
    options.apply(&mut image).map_err(|cause| location.error(cause))?;
    Ok(Arc::new(ArraySource::new(image, location)?.with_stamps(options.digest())?))
}

/// The names of the images in an input, for [`OpenOptions::image`]. The first is the one that opens by default.
///
/// # Errors
/// As for [`open`].
pub async fn list_images(input: &str, options: &OpenOptions) -> Result<Vec<String>> {
    let location = Location::parse(input, &options.remote)?;
    location.contain(Box::pin(async { detect::detect(&location, options).await?.names().await })).await
}

/// All the bytes of a file, which may have at most `most`.
///
/// # Errors
/// If it is missing, longer or cannot be read.
pub async fn read_whole(input: &str, options: &RemoteOptions, most: u64) -> Result<Vec<u8>> {
    let file = Location::parse(input, options)?.open().await?;
    if file.size() > most {
        return Err(file.error(format_args!("it has {} bytes, and the limit is {most}", file.size())));
    }
    file.read(0, file.size()).await
}
