//! An array that another library holds, such as NumPy or Dask.

use std::{ops::Range, sync::Arc};

use brickyard_pyramid::{BoxFuture, Shareable, Source};
use glam::DAffine3;
use itertools::Itertools;

use super::{ArrayLevel, ArraySource, Axis, Block, BlockReader, Image, count, lengths};
use crate::{
    OpenOptions, Result,
    element::{ByteOrder, Element},
    store::{Location, Locations},
};

/// Smaller chunks are read several at a time, since each call into the other library is slow.
const MIN_CHUNK_BYTES: u64 = 64 << 10;

/// Fetches the values of a [`ForeignArray`].
pub trait ForeignReader: Shareable {
    /// Fills `bytes` with a box of one level, in C order. It is called on many threads at once, and may block.
    ///
    /// # Errors
    /// The cause, in words for the user.
    fn read(&self, level: usize, bounds: &[Range<u64>], bytes: &mut [u8]) -> Result<(), String>;
}

/// One resolution of a [`ForeignArray`].
#[derive(Clone, Debug, serde::Deserialize)]
pub struct ForeignLevel {
    /// Slowest axis first.
    pub shape: Vec<u64>,
    /// The box that costs as much to read as any part of it, if there is one.
    pub chunk: Option<Vec<u64>>,
    /// Whether a read is no more than a copy, so that there is no point in keeping what it gave.
    pub is_in_memory: bool,
}

/// An array of 2 to 6 axes, or a pyramid of them.
#[derive(Clone)]
pub struct ForeignArray {
    /// Full resolution first.
    pub levels: Vec<ForeignLevel>,
    /// One letter out of `tczyxs` for each axis. [`guess_axes`] gives the usual ones.
    pub axes: String,
    /// NumPy's name for the type of its values.
    pub dtype: String,
    /// Of the values that the reader gives.
    pub byte_order: ByteOrder,
    /// From the index of a voxel to the position of its centre.
    pub world_from_voxel: DAffine3,
    /// Where its values come from.
    pub reader: Arc<dyn ForeignReader>,
}

impl ForeignArray {
    /// `name` is what errors call it. The options correct it as they would a file.
    ///
    /// # Errors
    /// If its type is not supported, or its axes, levels and the options do not fit together.
    pub fn open(&self, name: &str, options: &OpenOptions) -> Result<Arc<dyn Source>> {
        let location = Location::nowhere(name);
        let mut image = self.image(&location).map_err(|cause| location.error(cause))?;
        options.apply(&mut image).map_err(|cause| location.error(cause))?;
        image.set_rgb_if_pixels();
        let mut source = ArraySource::new(image, location)?;
        self.levels.iter().positions(|level| level.is_in_memory).for_each(|level| source.leave_unchunked(level));
        Ok(Arc::new(source))
    }

    fn image(&self, location: &Location) -> Result<Image, String> {
        let (axes, element) = (Axis::from_letters(&self.axes)?, element(&self.dtype)?);
        let mut levels = Vec::<ArrayLevel>::new();
        for (number, level) in self.levels.iter().enumerate() {
            let (shape, letters) = (level.shape.clone(), &self.axes);
            if shape.len() != axes.len() || level.chunk.as_ref().is_some_and(|chunk| chunk.len() != axes.len()) {
                return Err(format!("level {number} has the shape {shape:?}, which does not fit the axes {letters}"));
            }
            if shape.contains(&0) {
                return Err(format!("level {number} has an axis of length 0"));
            }
            let chunk = level.chunk.as_ref().map(|chunk| worth_a_call(chunk, &shape, &axes, element));
            levels.push(match levels.last() {
                None => ArrayLevel::full(shape, chunk),
                Some(finer)
                    if shape != finer.shape && shape.iter().zip(&finer.shape).all(|(own, more)| own <= more) =>
                {
                    ArrayLevel::after(finer, shape, chunk)
                }
                Some(_) => {
                    return Err(format!(
                        "a list of arrays is a pyramid, but level {number} is not smaller than the one before it; \
                         stack slices or channels into one array"
                    ));
                }
            });
        }
        if levels.is_empty() {
            return Err("it holds no data".into());
        }
        let reader = Reader { array: self.clone(), element, location: location.clone() };
        let mut image = Image::new(axes, levels, element.sample_type(), reader);
        image.set_transform(self.world_from_voxel);
        Ok(image)
    }
}

/// The letters of an array's axes, going by the `names` of its dimensions, if it has any, and by its shape.
///
/// # Errors
/// If it has too few or too many axes, or its type is not supported.
pub fn guess_axes(shape: &[u64], names: &[String], dtype: &str) -> Result<String, String> {
    let known = names.iter().map(|name| Axis::named(name)).collect_vec();
    Ok(Axis::guess(shape, &known, element(dtype)?.sample_type())?.into_iter().map(Axis::letter).collect())
}

fn element(dtype: &str) -> Result<Element, String> {
    Element::named(dtype).ok_or_else(|| format!("its data type, {dtype}, is not supported"))
}

/// Doubles the shortest side in space until the chunk is large enough, or is all there is.
fn worth_a_call(chunk: &[u64], shape: &[u64], axes: &[Axis], element: Element) -> Vec<u64> {
    let mut chunk = chunk.iter().zip(shape).map(|(&side, &length)| side.clamp(1, length)).collect_vec();
    while count(&chunk).saturating_mul(element.bytes()) < MIN_CHUNK_BYTES {
        let growing = (0..chunk.len()).filter(|&at| axes[at].spatial_index().is_some() && chunk[at] < shape[at]);
        let Some(at) = growing.min_by_key(|&at| chunk[at]) else { break };
        chunk[at] = shape[at].min(2 * chunk[at]);
    }
    chunk
}

struct Reader {
    array: ForeignArray,
    element: Element,
    location: Location,
}

impl BlockReader for Reader {
    fn files(&self, _level: usize, _bounds: &[Range<u64>]) -> Locations<'_> {
        Box::new(std::iter::empty())
    }

    fn read<'a>(&'a self, level: usize, bounds: &'a [Range<u64>]) -> BoxFuture<'a, Result<Block>> {
        Box::pin(async move {
            let shape = lengths(bounds);
            let mut buffer = self.element.buffer(count(&shape));
            self.array.reader.read(level, bounds, buffer.as_bytes_mut()).map_err(|cause| self.location.error(cause))?;
            Ok(Block { shape, samples: self.element.finish(buffer, self.array.byte_order) })
        })
    }
}
