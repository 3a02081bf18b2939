//! Finding and decoding the frames of one file.

use std::ops::Range;

use brickyard_pyramid::{SampleType, Samples};
use dicom_dictionary_std::{tags, uids};

use super::header::{EXPLICIT_BIG_ENDIAN, Header};
use crate::{
    Result,
    codecs::{Failure, Frame, jpeg, jpeg2000, packbits},
    element::{ByteOrder, Element},
    limits,
    store::{File, Location},
};

const ITEM: [u8; 4] = [0xfe, 0xff, 0x00, 0xe0];
const RLE_HEADER_BYTES: usize = 64;
/// Some writers pad their pixel data. Much more than that means that its rows, columns or frames are wrong.
const MOST_PADDING: u64 = 1024;

/// What the frames of one image have in common.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Format {
    pub rows: u64,
    pub columns: u64,
    pub samples: u64,
    pub sample_type: SampleType,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Coding {
    Native,
    Rle,
    Jpeg,
    LosslessJpeg,
    Jpeg2000,
}

pub struct PixelData {
    pub location: Location,
    pub format: Format,
    pub frames: u64,
    pub bits_stored: u32,
    high_bit: u32,
    start: u64,
    coding: Coding,
    order: ByteOrder,
    is_planar: bool,
    holds_rgb: bool,
}

/// An open file, with the fragments of each frame if it is compressed.
pub struct OpenPixels {
    file: File,
    fragments: Vec<Vec<Range<u64>>>,
}

fn coding(syntax: &str) -> Result<Coding, String> {
    Ok(match syntax {
        "" | uids::IMPLICIT_VR_LITTLE_ENDIAN | uids::EXPLICIT_VR_LITTLE_ENDIAN | EXPLICIT_BIG_ENDIAN => Coding::Native,
        uids::RLE_LOSSLESS => Coding::Rle,
        uids::JPEG_BASELINE8_BIT => Coding::Jpeg,
        uids::JPEG_LOSSLESS | uids::JPEG_LOSSLESS_SV1 => Coding::LosslessJpeg,
        uids::JPEG2000_LOSSLESS | uids::JPEG2000 => Coding::Jpeg2000,
        uids::JPEGLS_LOSSLESS | uids::JPEGLS_NEAR_LOSSLESS => return Err("JPEG-LS is not supported".into()),
        uids::JPEG_EXTENDED12_BIT => return Err("12-bit lossy JPEG is not supported".into()),
        other => return Err(format!("its transfer syntax, {other}, is not supported")),
    })
}

impl PixelData {
    pub fn new(header: &Header, start: u64, location: Location) -> Result<Self, String> {
        let integer = |tag, default: u32| header.number(tag).map_or(default, |number| number as u32);
        let (coding, bits) = (coding(&header.syntax)?, integer(tags::BITS_ALLOCATED, 0));
        let sample_type = match (bits, integer(tags::PIXEL_REPRESENTATION, 0) == 1) {
            (8, false) => SampleType::U8,
            (8, true) => SampleType::I8,
            (16, false) => SampleType::U16,
            (16, true) => SampleType::I16,
            (32, false) => SampleType::U32,
            (32, true) => SampleType::I32,
            _ => return Err(format!("samples of {bits} bits are not supported")),
        };
        // Whether such bytes are swapped in pairs varies from writer to writer.
        if bits == 8 && header.order == ByteOrder::Big {
            return Err("8-bit samples in the retired big-endian syntax are not supported".into());
        }
        let colors = header.text(tags::PHOTOMETRIC_INTERPRETATION);
        let samples = match (colors, coding) {
            ("" | "MONOCHROME1" | "MONOCHROME2", _) => 1,
            ("RGB", _) | ("YBR_FULL" | "YBR_FULL_422", Coding::Jpeg) | ("YBR_RCT" | "YBR_ICT", Coding::Jpeg2000) => 3,
            _ => return Err(format!("its colours, {colors}, are not supported")),
        };
        if header.text(tags::IMAGE_TYPE).contains("MOSAIC") || header.number(tags::TOTAL_PIXEL_MATRIX_ROWS).is_some() {
            return Err("mosaics and tiled slides are not supported".into());
        }
        let bits_stored = integer(tags::BITS_STORED, bits);
        let high_bit = integer(tags::HIGH_BIT, bits_stored.saturating_sub(1));
        let [rows, columns, frames] = [(tags::ROWS, 0), (tags::COLUMNS, 0), (tags::NUMBER_OF_FRAMES, 1)]
            .map(|(tag, default)| u64::from(integer(tag, default)));
        if high_bit >= bits
            || !(1..=high_bit + 1).contains(&bits_stored)
            || ![rows, columns].iter().all(|side| (1..1 << 16).contains(side))
        {
            return Err("its rows, columns or stored bits are not valid".into());
        }
        Ok(Self {
            location,
            format: Format { rows, columns, samples, sample_type },
            frames: frames.max(1),
            bits_stored,
            high_bit,
            start,
            coding,
            order: header.order,
            is_planar: integer(tags::PLANAR_CONFIGURATION, 0) == 1,
            holds_rgb: colors == "RGB",
        })
    }

    fn frame_bytes(&self) -> u64 {
        let Format { rows, columns, samples, sample_type } = self.format;
        rows * columns * samples * sample_type.bytes() as u64
    }

    /// Refuses a file that is too short for its frames, or says otherwise of their length.
    pub fn check_length(&self, header: &Header, file: &File) -> Result<()> {
        let is_native = self.coding == Coding::Native;
        let needed = self.frames.saturating_mul(if is_native { self.frame_bytes() } else { 8 });
        file.range(self.start, needed)?;
        let fits = |bytes: u64| {
            bytes.checked_sub(needed).is_some_and(|more| more <= MOST_PADDING.max(self.frame_bytes() / 16))
        };
        if is_native && !header.pixel_bytes.is_some_and(fits) {
            return Err(file.error(format_args!("its pixel data does not have the {needed} bytes that its sizes make")));
        }
        Ok(())
    }

    pub async fn open(&self) -> Result<OpenPixels> {
        let file = self.location.open().await?;
        if self.coding == Coding::Native {
            return Ok(OpenPixels { file, fragments: Vec::new() });
        }
        let (mut items, mut position) = (Vec::new(), self.start);
        loop {
            let head = file.read_up_to(position, 10).await?;
            if head.len() < 8 || head[..4] != ITEM {
                break;
            }
            let range = file.range(position + 8, ByteOrder::Little.number::<u32>(&head, 4).into())?;
            position = range.end;
            items.push((range, matches!(head[8..], [0xff, 0xd8 | 0x4f])));
        }
        // The first item is a table that may be empty. A frame in several fragments is found by its start marker.
        let one_each = items.len() as u64 == self.frames + 1;
        let mut fragments: Vec<Vec<_>> = Vec::new();
        for (range, opens_stream) in items.into_iter().skip(1) {
            match fragments.last_mut() {
                Some(frame) if self.frames == 1 || !(one_each || opens_stream) => frame.push(range),
                _ => fragments.push(vec![range]),
            }
        }
        if fragments.len() as u64 != self.frames {
            return Err(file.error(format_args!(
                "it is damaged or cut off: it holds {} of {} frames",
                fragments.len(),
                self.frames
            )));
        }
        Ok(OpenPixels { file, fragments })
    }

    /// Stored values, with a pixel's samples together.
    pub async fn read(&self, OpenPixels { file, fragments }: &OpenPixels, frame: u64) -> Result<Samples> {
        let packed = match fragments.get(frame as usize) {
            None => file.read(self.start + frame * self.frame_bytes(), self.frame_bytes()).await?,
            Some(ranges) => {
                let len: u64 = ranges.iter().map(|range| range.end - range.start).sum();
                limits::CHUNK_BYTES.check(len).map_err(|cause| file.error(cause))?;
                let mut packed = vec![0; len as usize];
                file.read_into(ranges, &mut packed).await?;
                packed
            }
        };
        let mut samples =
            self.decode(packed).map_err(|cause| file.error(format_args!("frame {frame} is damaged: {cause}")))?;
        self.keep_stored_bits(&mut samples);
        Ok(samples)
    }

    fn decode(&self, packed: Vec<u8>) -> Result<Samples, Failure> {
        let Format { rows, columns, samples, sample_type } = self.format;
        let (pixels, size) = ((rows * columns) as usize, sample_type.bytes());
        let frame = Frame { width: columns, max_height: rows, samples, sample_bytes: size as u64 };
        let (bytes, order) = match self.coding {
            Coding::Native if self.is_planar => {
                (interleave(&packed.chunks(pixels * size).collect::<Vec<_>>(), size), self.order)
            }
            Coding::Native => (packed, self.order),
            Coding::Rle => (decode_rle(&packed, pixels, samples as usize * size)?, ByteOrder::Big),
            Coding::Jpeg => (jpeg::decode(&packed, frame, self.holds_rgb)?, ByteOrder::NATIVE),
            Coding::LosslessJpeg => (jpeg::decode_lossless(&packed, columns, rows)?, ByteOrder::NATIVE),
            Coding::Jpeg2000 => (jpeg2000::decode(&packed, frame)?, ByteOrder::Little),
        };
        if bytes.len() as u64 != self.frame_bytes() {
            return Err(format!("it holds {} bytes instead of {}", bytes.len(), self.frame_bytes()).into());
        }
        Ok(Element::Plain(sample_type).decode(bytes, order))
    }

    /// The other bits may hold an overlay, and a sign may not have been extended into them.
    fn keep_stored_bits(&self, samples: &mut Samples) {
        let bits = 8 * self.format.sample_type.bytes() as u32;
        let (up, down) = (bits - 1 - self.high_bit, bits - self.bits_stored);
        macro_rules! shift {
            ($($variant:ident)*) => {
                match samples {
                    $(Samples::$variant(values) if down > 0 => values.iter_mut().for_each(|value| *value = *value << up >> down),)*
                    _ => {}
                }
            };
        }
        shift!(U8 I8 U16 I16 U32 I32);
    }
}

/// Takes `size` bytes from each plane in turn. The planes are equally long.
fn interleave(planes: &[impl AsRef<[u8]>], size: usize) -> Vec<u8> {
    let mut bytes = vec![0; planes.iter().map(|plane| plane.as_ref().len()).sum()];
    for (index, plane) in planes.iter().enumerate() {
        let slots = bytes.chunks_exact_mut(size).skip(index).step_by(planes.len());
        slots.zip(plane.as_ref().chunks_exact(size)).for_each(|(slot, value)| slot.copy_from_slice(value));
    }
    bytes
}

/// Each byte of a pixel has a segment of its own, most significant first.
fn decode_rle(packed: &[u8], pixels: usize, segments: usize) -> Result<Vec<u8>, Failure> {
    let header = packed.get(..RLE_HEADER_BYTES).ok_or("its RLE header is cut off")?;
    let word = |index: usize| ByteOrder::Little.number::<u32>(header, 4 * index) as usize;
    let segment = |index: usize| {
        let end = if index == segments { packed.len() } else { word(index + 1) };
        Some(packbits::decode(packed.get(word(index)..end)?, pixels)).filter(|plane| plane.len() == pixels)
    };
    let planes = (1..=segments).map(segment).collect::<Option<Vec<_>>>().filter(|_| word(0) == segments);
    Ok(interleave(&planes.ok_or("its RLE segments are missing or too short")?, 1))
}
