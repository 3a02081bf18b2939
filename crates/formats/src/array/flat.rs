//! An array laid out in C order in one file, which may be compressed as a whole.

use std::ops::Range;

use async_lock::OnceCell;
use brickyard_pyramid::{BoxFuture, SampleType};

use super::{ArrayLevel, Axis, Block, BlockReader, Image, count, lengths, strides, text};
use crate::{
    Result,
    compression::{Compression, unpack},
    element::{ByteOrder, Element},
    limits,
    store::{File, Locations},
};

/// The side of the engine's pages.
const SIDE: u64 = 32;
const MIN_CHUNK_BYTES: u64 = 256 << 10;
/// With `SIDE`² rows, this makes 4 MiB.
const MAX_ROW_BYTES: u64 = 4 << 10;

/// How the array's bytes are stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Packing {
    Plain,
    /// In a stream that begins at this position of the file.
    Compressed(Compression, u64),
    /// As text that begins at this position of the file.
    Text(u64),
}

impl From<Option<Compression>> for Packing {
    fn from(compression: Option<Compression>) -> Self {
        compression.map_or(Self::Plain, |compression| Self::Compressed(compression, 0))
    }
}

pub struct FlatArray {
    pub file: File,
    pub packing: Packing,
    /// Where the values begin, once unpacked.
    pub offset: u64,
    pub shape: Vec<u64>,
    pub element: Element,
    pub order: ByteOrder,
}

impl FlatArray {
    pub fn into_image(self, axes: Vec<Axis>) -> Result<Image> {
        if self.packing == Packing::Plain {
            self.file.range(self.offset, self.bytes())?;
        } else {
            let unpacked = self.offset.saturating_add(self.bytes());
            limits::UNPACKED_BYTES.check(unpacked).map_err(|cause| self.file.error(cause))?;
        }
        let (levels, sample_type) = (vec![ArrayLevel::full(self.shape.clone(), None)], self.element.sample_type());
        Ok(Image::new(axes, levels, sample_type, FlatReader { array: self, unpacked: OnceCell::new() }))
    }

    pub fn bytes(&self) -> u64 {
        count(&self.shape).saturating_mul(self.element.bytes())
    }

    async fn unpack(&self) -> Result<File> {
        let wanted = self.offset.saturating_add(self.bytes());
        let file = match self.packing {
            Packing::Plain => self.file.clone(),
            Packing::Compressed(compression, start) => unpack(&self.file, start, compression, wanted).await?,
            Packing::Text(start) => text::parse(&self.file, start, self.element.sample_type(), wanted).await?,
        };
        file.range(0, wanted)?;
        Ok(file)
    }

    /// Reads a box from `content`, which holds the whole array unpacked.
    pub async fn read_box(&self, content: &File, bounds: &[Range<u64>]) -> Result<Block> {
        let shape = lengths(bounds);
        // Everything from the last axis that is only partly covered is contiguous in the file.
        let split = shape.iter().zip(&self.shape).rposition(|(part, whole)| part != whole).unwrap_or(0);
        let strides: Vec<u64> = strides(&self.shape).iter().map(|stride| stride * self.element.bytes()).collect();
        let mut starts = vec![self.offset + bounds[split].start * strides[split]];
        for (range, stride) in bounds[..split].iter().zip(&strides) {
            starts = starts.iter().flat_map(|start| range.clone().map(move |at| start + at * stride)).collect();
        }
        let runs: Vec<_> = starts.iter().map(|&start| start..start + shape[split] * strides[split]).collect();
        let mut buffer = self.element.buffer(count(&shape));
        content.read_into(&runs, buffer.as_bytes_mut()).await?;
        Ok(Block { shape, samples: self.element.finish(buffer, self.order) })
    }
}

struct FlatReader {
    array: FlatArray,
    /// A failure is kept too, or every waiting read would unpack the file again to find it.
    unpacked: OnceCell<Result<File>>,
}

impl BlockReader for FlatReader {
    fn files(&self, _level: usize, _bounds: &[Range<u64>]) -> Locations<'_> {
        Box::new(std::iter::once(Ok(self.array.file.location.clone())))
    }

    fn read<'a>(&'a self, _level: usize, bounds: &'a [Range<u64>]) -> BoxFuture<'a, Result<Block>> {
        Box::pin(async move {
            let content = self.unpacked.get_or_init(|| self.array.unpack()).await.as_ref().map_err(Clone::clone)?;
            self.array.read_box(content, bounds).await
        })
    }
}

/// A box that is cheap to read from such a file: a page deep and high, with long rows and whole pixels.
pub fn chunk_shape(axes: &[Axis], shape: &[u64], sample_type: SampleType) -> Vec<u64> {
    let mut chunk = vec![1; shape.len()];
    let spatial: Vec<usize> = (0..shape.len()).rev().filter(|&at| axes[at].spatial_index().is_some()).collect();
    let Some((&along_row, across_rows)) = spatial.split_first() else { return chunk };
    for at in across_rows[across_rows.len().saturating_sub(1)..].iter().flat_map(|&slowest| slowest..shape.len()) {
        if matches!(axes[at], Axis::Channel | Axis::Sample) {
            chunk[at] = shape[at];
        }
    }
    let bytes = |chunk: &[u64]| count(chunk).saturating_mul(sample_type.bytes() as u64).max(1);
    chunk[along_row] = shape[along_row].min((MAX_ROW_BYTES / bytes(&chunk) / SIDE).max(1) * SIDE);
    for &at in across_rows {
        chunk[at] = shape[at].min(SIDE);
    }
    for &at in across_rows {
        while bytes(&chunk) < MIN_CHUNK_BYTES && chunk[at] < shape[at] {
            chunk[at] = shape[at].min(chunk[at] * 2);
        }
    }
    chunk
}
