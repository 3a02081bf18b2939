//! The structure of a TIFF or BigTIFF file: a chain of directories, each a list of tagged values.

use std::{collections::HashSet, ops::Range};

use crate::{Result, element::ByteOrder, limits, store::File};

/// Holds most directories, which saves a second read.
const FIRST_READ_BYTES: u64 = 512;

#[derive(Clone, Copy, Debug)]
pub enum Tag {
    SubfileType = 254,
    Width = 256,
    Height = 257,
    BitsPerSample = 258,
    Compression = 259,
    Photometric = 262,
    FillOrder = 266,
    Description = 270,
    StripOffsets = 273,
    SamplesPerPixel = 277,
    RowsPerStrip = 278,
    StripByteCounts = 279,
    XResolution = 282,
    YResolution = 283,
    PlanarConfiguration = 284,
    ResolutionUnit = 296,
    Predictor = 317,
    ColorMap = 320,
    TileWidth = 322,
    TileLength = 323,
    TileOffsets = 324,
    TileByteCounts = 325,
    SubIfds = 330,
    ExtraSamples = 338,
    SampleFormat = 339,
    JpegTables = 347,
    TileDepth = 32998,
    ZeissLsm = 34412,
    IccProfile = 34675,
    ImageJByteCounts = 50838,
    ImageJMetadata = 50839,
    HamamatsuNdpi = 65420,
}

pub fn is_header(head: &[u8]) -> bool {
    matches!(head, [b'I', b'I', 42 | 43, 0, ..] | [b'M', b'M', 0, 42 | 43, ..])
}

#[derive(Clone)]
pub struct Container {
    pub file: File,
    pub order: ByteOrder,
    /// The size of an offset: 4, or 8 in BigTIFF.
    word: usize,
    pub first: u64,
}

pub struct Directory {
    pub container: Container,
    pub offset: u64,
    /// 0 at the end of the chain.
    pub next: u64,
    entries: Vec<u8>,
}

/// A tag's values: `count` of `size` bytes each, in `field` if they fit, or else where it points.
struct Entry<'a> {
    size: u64,
    count: u64,
    field: &'a [u8],
}

impl Container {
    pub async fn new(file: File) -> Result<Self> {
        let head = file.read(0, 16).await?;
        if !is_header(&head) {
            return Err(file.error("it is not a TIFF file"));
        }
        let order = if head[0] == b'I' { ByteOrder::Little } else { ByteOrder::Big };
        let word = if order.number::<u16>(&head, 2) == 42 { 4 } else { 8 };
        let mut container = Self { file, order, word, first: 0 };
        container.first = container.unsigned(&head[word..2 * word]);
        Ok(container)
    }

    fn unsigned(&self, bytes: &[u8]) -> u64 {
        let append = |value: u64, &byte: &u8| value << 8 | u64::from(byte);
        if self.order == ByteOrder::Big { bytes.iter().fold(0, append) } else { bytes.iter().rfold(0, append) }
    }

    fn entry_bytes(&self) -> usize {
        4 + 2 * self.word
    }

    pub async fn directory(&self, offset: u64) -> Result<Directory> {
        let count_bytes = if self.word == 4 { 2 } else { 8 };
        self.file.range(offset, count_bytes as u64)?;
        let mut bytes = self.file.read_ahead(offset, FIRST_READ_BYTES).await?;
        let count = u16::try_from(self.unsigned(&bytes[..count_bytes]))
            .map_err(|_| self.file.error("a directory is damaged"))?;
        let end = count_bytes + usize::from(count) * self.entry_bytes();
        if bytes.len() < end + self.word {
            bytes = self.file.read(offset, (end + self.word) as u64).await?;
        }
        let next = self.unsigned(&bytes[end..end + self.word]);
        Ok(Directory { container: self.clone(), offset, next, entries: bytes[count_bytes..end].to_vec() })
    }

    pub fn chain(&self) -> Chain<'_> {
        Chain { container: self, next: self.first, seen: HashSet::new(), bytes: 0 }
    }
}

pub struct Chain<'a> {
    container: &'a Container,
    next: u64,
    seen: HashSet<u64>,
    /// Of the entries so far.
    bytes: u64,
}

impl Chain<'_> {
    pub async fn next(&mut self) -> Result<Option<Directory>> {
        if self.next == 0 {
            return Ok(None);
        }
        let file = &self.container.file;
        // Directories that lie over each other would take far longer to read than the file is long.
        if !self.seen.insert(self.next) || self.bytes > file.size() {
            return Err(file.error("its directories form a loop, or overlap"));
        }
        limits::PLANES.check(self.seen.len()).map_err(|cause| file.error(cause))?;
        let directory = self.container.directory(self.next).await?;
        (self.next, self.bytes) = (directory.next, self.bytes + directory.entries.len() as u64);
        Ok(Some(directory))
    }
}

impl Directory {
    fn entry(&self, tag: Tag) -> Option<Entry<'_>> {
        let container = &self.container;
        let entry = self
            .entries
            .chunks_exact(container.entry_bytes())
            .find(|entry| container.unsigned(&entry[..2]) == tag as u64)?;
        let (count, field) = entry[4..].split_at(container.word);
        // A fraction counts as two integers.
        let (size, parts) = match container.unsigned(&entry[2..4]) {
            3 | 8 => (2, 1),
            4 | 9 | 11 | 13 => (4, 1),
            5 | 10 => (4, 2),
            12 | 16..=18 => (8, 1),
            _ => (1, 1),
        };
        Some(Entry { size, count: container.unsigned(count).saturating_mul(parts), field })
    }

    /// The number of values of a tag; 0 if it is absent.
    pub fn count(&self, tag: Tag) -> u64 {
        self.entry(tag).map_or(0, |entry| entry.count)
    }

    async fn value_bytes(&self, tag: Tag, values: Range<u64>) -> Result<Vec<u8>> {
        let file = &self.container.file;
        let entry = self.entry(tag).filter(|entry| values.end <= entry.count);
        let Entry { size, count, field } =
            entry.ok_or_else(|| file.error(format_args!("its {tag:?} tag is missing or too short")))?;
        limits::TABLE_BYTES.check(count.saturating_mul(size)).map_err(|cause| file.error(cause))?;
        let (start, len) = (values.start * size, (values.end - values.start) * size);
        if count * size <= field.len() as u64 {
            return Ok(field[start as usize..][..len as usize].to_vec());
        }
        file.read(self.container.unsigned(field).saturating_add(start), len).await
    }

    /// Some of a tag's values. The tile offsets of a slide are too many to hold.
    pub async fn integers(&self, tag: Tag, values: Range<u64>) -> Result<Vec<u64>> {
        let size = self.entry(tag).map_or(1, |entry| entry.size as usize);
        Ok(self
            .value_bytes(tag, values)
            .await?
            .chunks_exact(size)
            .map(|bytes| self.container.unsigned(bytes))
            .collect())
    }

    /// All of a tag's values; none if it is absent.
    pub async fn list(&self, tag: Tag) -> Result<Vec<u64>> {
        if self.count(tag) == 0 { Ok(Vec::new()) } else { self.integers(tag, 0..self.count(tag)).await }
    }

    pub async fn integer(&self, tag: Tag, default: u64) -> Result<u64> {
        if self.count(tag) == 0 { Ok(default) } else { Ok(self.integers(tag, 0..1).await?[0]) }
    }

    pub async fn bytes(&self, tag: Tag) -> Result<Vec<u8>> {
        if self.count(tag) == 0 { Ok(Vec::new()) } else { self.value_bytes(tag, 0..self.count(tag)).await }
    }

    pub async fn description(&self) -> Result<String> {
        self.start_of_description(u64::MAX).await
    }

    pub async fn start_of_description(&self, most: u64) -> Result<String> {
        let len = self.count(Tag::Description).min(most);
        let bytes = if len == 0 { Vec::new() } else { self.value_bytes(Tag::Description, 0..len).await? };
        Ok(String::from_utf8_lossy(&bytes).trim_end_matches('\0').into())
    }

    /// The width and height of a pixel, in whatever unit the file means.
    pub async fn pixel_size(&self) -> Result<Option<[f64; 2]>> {
        let inverse = |fraction: Vec<u64>| match fraction[..] {
            [pixels @ 1..=u64::MAX, length @ 1..=u64::MAX] => Some(length as f64 / pixels as f64),
            _ => None,
        };
        let (x, y) = (inverse(self.list(Tag::XResolution).await?), inverse(self.list(Tag::YResolution).await?));
        Ok(x.map(|x| [x, y.unwrap_or(x)]))
    }
}
