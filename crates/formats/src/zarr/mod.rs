//! OME-Zarr 0.1 to 0.5, and plain Zarr arrays.
//!
//! `zarrs` interprets array metadata and runs the codecs. Chunks are fetched here, through the store.

mod array;
mod chunks;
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
    let mut axes = Axis::defaults(shape.len()).map_err(|cause| node.location.error(cause))?;
    let names = node.dimension_names().and_then(|names| names.iter().map(axis_named).collect::<Option<Vec<_>>>());
    let is_picture = matches!(shape[..], [.., height, width, 3 | 4] if height.min(width) > 4);
    let is_rgb = names.is_none() && is_picture && sample_type.bytes() == 1;
    if let Some(names) = names.filter(|names| names.len() == shape.len()) {
        axes = names;
    } else if is_rgb {
        axes = [Axis::defaults(shape.len() - 1).unwrap_or_default(), vec![Axis::Sample]].concat();
    }
    let level = ArrayLevel::full(shape, Some(array.chunk.clone()));
    let mut image = Image::new(axes, vec![level], sample_type, ChunkReader::new(vec![array], Vec::new()));
    if is_rgb {
        image.set_rgb();
    }
    Ok(image)
}

fn axis_named(name: &Value) -> Option<Axis> {
    match name.as_str()?.to_lowercase().as_str() {
        "t" | "time" => Some(Axis::Time),
        "c" | "ch" | "channel" | "channels" => Some(Axis::Channel),
        "z" => Some(Axis::Z),
        "y" => Some(Axis::Y),
        "x" => Some(Axis::X),
        _ => None,
    }
}

/// The items of a JSON list; none if it is anything else.
fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

/// A path, which some writers give as a number.
fn path(value: &Value) -> Option<String> {
    value.as_str().map(String::from).or_else(|| value.as_u64().map(|number| number.to_string()))
}
