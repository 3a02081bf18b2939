//! OME-Zarr 0.1 to 0.5, and plain Zarr arrays.
//!
//! `zarrs` interprets array metadata and runs the codecs. Chunks are fetched here, through the store.

mod array;
mod chunks;
mod codecs;
pub mod extension;
mod hierarchy;
mod ome;

use serde_json::Value;

pub use self::hierarchy::{METADATA_FILES, Node};
use self::{array::ZarrArray, chunks::ChunkReader};
use crate::{
    Result,
    array::{ArrayLevel, Axis, Image},
};

/// The paths of the images at or below `root`.
pub async fn names(root: &Node) -> Result<Vec<String>> {
    Ok(hierarchy::images(root.clone(), usize::MAX).await?.into_iter().map(|(path, _)| path).collect())
}

/// Opens one of the images that [`names`] lists.
pub async fn open(root: Node, index: usize) -> Result<Image> {
    let mut images = hierarchy::images(root, index + 1).await?;
    let (_, node) = images.swap_remove(images.len() - 1);
    if node.is_array() { open_plain(&node) } else { ome::open(&node).await }
}

fn open_plain(node: &Node) -> Result<Image> {
    let array = ZarrArray::new(node)?;
    let (shape, sample_type) = (array.shape.clone(), array.element.sample_type());
    let names = node.dimension_names().filter(|names| names.len() == shape.len());
    let known: Vec<_> = names.into_iter().flatten().map(axis_named).collect();
    let axes = Axis::guess(&shape, &known, sample_type).map_err(|cause| node.location.error(cause))?;
    let level = ArrayLevel::full(shape, Some(array.chunk.clone()));
    let mut image = Image::new(axes, vec![level], sample_type, ChunkReader::new(vec![array], Vec::new()));
    image.set_rgb_if_pixels();
    Ok(image)
}

fn axis_named(name: &Value) -> Option<Axis> {
    Axis::named(name.as_str()?)
}

/// The items of a JSON list; none if it is anything else.
fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

/// A path, which some writers give as a number.
fn path(value: &Value) -> Option<String> {
    value.as_str().map(String::from).or_else(|| value.as_u64().map(|number| number.to_string()))
}
