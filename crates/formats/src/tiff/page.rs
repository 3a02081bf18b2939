//! One picture of a TIFF file, stored in segments: strips or tiles.

use std::ops::Range;

use brickyard_pyramid::{SampleType, Samples};
use itertools::Itertools;

use super::{
    directory::{Directory, Tag},
    segment::{Compression, Encoding},
};
use crate::{
    Result,
    array::{Walk, copy_box, count},
    element::Element,
    limits,
};

/// Thin strips are read several at a time, to at least this size.
const MIN_CHUNK_BYTES: u64 = 256 << 10;

/// What the planes of one image have in common.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Shape {
    pub width: u64,
    pub height: u64,
    pub samples: u64,
    pub bits: u64,
    format: u64,
}

impl Shape {
    pub async fn of(directory: &Directory) -> Result<Self> {
        Ok(Self {
            width: directory.integers(Tag::Width, 0..1).await?[0],
            height: directory.integers(Tag::Height, 0..1).await?[0],
            samples: directory.integer(Tag::SamplesPerPixel, 1).await?,
            bits: directory.integer(Tag::BitsPerSample, 1).await?,
            format: directory.integer(Tag::SampleFormat, 1).await?,
        })
    }

    /// Whether `self` shows all of `finer`, at a lower resolution.
    pub fn is_level_of(self, finer: Self) -> bool {
        let [x, y] =
            [(self.width, finer.width), (self.height, finer.height)].map(|(own, finer)| own as f64 / finer as f64);
        let rounding = 2.0 / finer.width.min(finer.height) as f64;
        x < 1.0 && (x - y).abs() <= rounding && Self { width: finer.width, height: finer.height, ..self } == finer
    }

    fn element(self) -> Result<Element, String> {
        Ok(Element::Plain(match (self.format, self.bits) {
            (1 | 4, 1..=8) => SampleType::U8,
            (1 | 4, 9..=16) => SampleType::U16,
            (1 | 4, 32) => SampleType::U32,
            (1 | 4, 64) => SampleType::U64,
            (2, 8) => SampleType::I8,
            (2, 16) => SampleType::I16,
            (2, 32) => SampleType::I32,
            (2, 64) => SampleType::I64,
            (3, 16) => return Ok(Element::Half),
            (3, 32) => SampleType::F32,
            (3, 64) => SampleType::F64,
            (5 | 6, _) => return Err("complex samples are not supported".into()),
            (format, bits) => return Err(format!("samples of {bits} bits in format {format} are not supported")),
        }))
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Colors {
    /// A palette's indices count as values too.
    Values,
    WhiteIsZero,
    Rgb,
}

pub struct Page {
    pub directory: Directory,
    pub shape: Shape,
    pub colors: Colors,
    pub encoding: Encoding,
    segment_height: u64,
    is_tiled: bool,
}

impl Page {
    pub async fn new(directory: Directory) -> Result<Self> {
        let refuse = |cause: String| directory.container.file.error(cause);
        let shape = Shape::of(&directory).await?;
        let compression = Compression::from_code(directory.integer(Tag::Compression, 1).await?).map_err(refuse)?;
        let photometric = directory.integer(Tag::Photometric, 1).await?;
        let colors = match photometric {
            0 => Colors::WhiteIsZero,
            1 | 3 | 4 => Colors::Values,
            2 => Colors::Rgb,
            6 if compression == Compression::Jpeg => Colors::Rgb,
            5 => return Err(refuse("CMYK is not supported".into())),
            6 => return Err(refuse("YCbCr is supported only in JPEG".into())),
            other => return Err(refuse(format!("photometric interpretation {other} is not supported"))),
        };
        if directory.integer(Tag::TileDepth, 1).await? != 1 || directory.integer(Tag::FillOrder, 1).await? != 1 {
            return Err(refuse("volumetric tiles and a reversed fill order are not supported".into()));
        }
        for tag in [Tag::BitsPerSample, Tag::SampleFormat] {
            let count = directory.count(tag).min(shape.samples);
            if count > 1 && !directory.integers(tag, 0..count).await?.iter().all_equal() {
                return Err(refuse("samples of different types in one pixel are not supported".into()));
            }
        }
        limits::JPEG_TABLE_BYTES.check(directory.count(Tag::JpegTables)).map_err(refuse)?;
        let is_tiled = directory.count(Tag::TileOffsets) > 0;
        let strip_height = directory.integer(Tag::RowsPerStrip, shape.height).await?.min(shape.height);
        let segment_height = directory.integer(Tag::TileLength, strip_height).await?;
        let encoding = Encoding {
            compression,
            predictor: directory.integer(Tag::Predictor, 1).await?,
            jpeg_tables: directory.bytes(Tag::JpegTables).await?,
            holds_rgb: photometric == 2,
            element: shape.element().map_err(refuse)?,
            order: directory.container.order,
            bits: shape.bits,
            width: directory.integer(Tag::TileWidth, shape.width).await?,
            samples: if directory.integer(Tag::PlanarConfiguration, 1).await? == 2 { 1 } else { shape.samples },
        };
        let sides = [shape.width, shape.height, segment_height, encoding.width];
        if !sides.iter().all(|side| (1..1 << 31).contains(side)) || !(1..1 << 16).contains(&shape.samples) {
            return Err(refuse("a size in one of its directories is zero or out of range".into()));
        }
        let page = Self { directory, shape, colors, encoding, segment_height, is_tiled };
        let bytes = count(&page.chunk()).saturating_mul(page.encoding.element.bytes());
        limits::CHUNK_BYTES.check(bytes).map_err(|cause| page.directory.container.file.error(cause))?;
        Ok(page)
    }

    /// Any rows of such a strip can be read on their own.
    fn has_plain_strips(&self) -> bool {
        !self.is_tiled && self.encoding.compression == Compression::None
    }

    /// The unit of reading, in samples, rows and columns.
    pub fn chunk(&self) -> [u64; 3] {
        let unit = if self.has_plain_strips() { 1 } else { self.segment_height };
        let units = (MIN_CHUNK_BYTES / self.encoding.row_bytes().saturating_mul(unit)).max(1).next_power_of_two();
        let rows = if self.is_tiled { unit } else { (unit * units).min(self.shape.height) };
        [self.encoding.samples, rows, self.encoding.width]
    }

    /// Where the pixels begin, if they lie in the file as a plain array.
    pub async fn flat_offset(&self) -> Result<Option<u64>> {
        let Encoding { predictor, bits, element, samples, .. } = self.encoding;
        if !(self.has_plain_strips() && predictor == 1 && bits == 8 * element.bytes() && samples == self.shape.samples)
        {
            return Ok(None);
        }
        let offsets = self.directory.list(Tag::StripOffsets).await?;
        let strip_bytes = self.segment_height.saturating_mul(self.encoding.row_bytes());
        Ok(offsets
            .first()
            .copied()
            .filter(|_| offsets.windows(2).all(|pair| pair[1].wrapping_sub(pair[0]) == strip_bytes)))
    }

    /// A box of samples, rows and columns, in that order.
    pub async fn read(&self, [samples, rows, columns]: [&Range<u64>; 3]) -> Result<Samples> {
        let sides = [self.encoding.samples, self.segment_height, self.encoding.width];
        let tiles = |range: &Range<u64>, side: u64| range.start / side..range.end.div_ceil(side);
        let overlap =
            |range: &Range<u64>, at: u64, side: u64| range.start.max(at * side)..range.end.min((at + 1) * side);
        let len = |range: &Range<u64>| (range.end - range.start) as usize;
        let (down, across) = (self.shape.height.div_ceil(sides[1]), self.shape.width.div_ceil(sides[2]));
        let mut target = Samples::zeroed(self.encoding.element.sample_type(), len(samples) * len(rows) * len(columns));
        for (layer, row, column) in
            itertools::iproduct!(tiles(samples, sides[0]), tiles(rows, sides[1]), tiles(columns, sides[2]))
        {
            let (s, y, x) =
                (overlap(samples, layer, sides[0]), overlap(rows, row, sides[1]), overlap(columns, column, sides[2]));
            let within = y.start - row * sides[1]..y.end - row * sides[1];
            let index = (layer * down + row).saturating_mul(across).saturating_add(column);
            let Some((segment, first_row)) = self.segment(index, within).await? else { continue };
            let walk = |range, from_stride: u64, to_stride| Walk {
                length: len(range),
                from_stride: from_stride as usize,
                to_stride,
            };
            let walks = [
                walk(&s, 1, len(rows) * len(columns)),
                walk(&y, sides[2] * sides[0], len(columns)),
                walk(&x, sides[0], 1),
            ];
            let from = (first_row * sides[2] + x.start % sides[2]) * sides[0] + s.start % sides[0];
            let to = (len(&(samples.start..s.start)) * len(rows) + len(&(rows.start..y.start))) * len(columns)
                + len(&(columns.start..x.start));
            copy_box(&walks, &segment, from as usize, &mut target, to);
        }
        Ok(target)
    }

    /// Values that include `rows` of a segment, and the row at which those begin. `None` for a tile left out as blank.
    async fn segment(&self, index: u64, rows: Range<u64>) -> Result<Option<(Samples, u64)>> {
        let file = &self.directory.container.file;
        let (offsets, lengths) = if self.is_tiled {
            (Tag::TileOffsets, Tag::TileByteCounts)
        } else {
            (Tag::StripOffsets, Tag::StripByteCounts)
        };
        let entry = index..index.saturating_add(1);
        let start = self.directory.integers(offsets, entry.clone()).await?[0];
        let (start, len, skipped) = if self.has_plain_strips() && start != 0 {
            let row_bytes = self.encoding.row_bytes();
            (start.saturating_add(rows.start * row_bytes), (rows.end - rows.start) * row_bytes, rows.start)
        } else {
            (start, self.directory.integers(lengths, entry).await?[0], 0)
        };
        if len == 0 && self.is_tiled {
            return Ok(None);
        }
        if start == 0 {
            return Err(file.error(format_args!("strip or tile {index} has no valid offset")));
        }
        file.range(start, len)?;
        let len = len.min(limits::packed_bytes(self.segment_height.saturating_mul(self.encoding.row_bytes())));
        let values = self.encoding.decode(file.read(start, len).await?, rows.end - skipped, self.segment_height);
        let values = values
            .map_err(|cause| file.error(format_args!("the strip or tile at byte {start} is damaged: {cause}")))?;
        Ok(Some((values, rows.start - skipped)))
    }
}
