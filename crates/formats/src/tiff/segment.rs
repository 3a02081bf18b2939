//! Decoding a strip or tile.

use brickyard_pyramid::Samples;

use crate::{
    codecs::{Failure, Frame, jpeg, jpeg2000, packbits, read_stream},
    element::{ByteOrder, Element},
};

/// Some writers fill a picture's only strip up to their usual height.
const MOST_PADDING: u64 = 1 << 20;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Compression {
    None,
    Lzw,
    Deflate,
    PackBits,
    Zstd,
    Jpeg,
    Jpeg2000,
}

impl Compression {
    pub fn from_code(code: u64) -> Result<Self, String> {
        let name = match code {
            1 => return Ok(Self::None),
            5 => return Ok(Self::Lzw),
            7 => return Ok(Self::Jpeg),
            8 | 32946 => return Ok(Self::Deflate),
            32773 => return Ok(Self::PackBits),
            33005 | 34712 => return Ok(Self::Jpeg2000),
            50000 => return Ok(Self::Zstd),
            2..=4 => "CCITT",
            6 => "old-style JPEG",
            22610 | 34934 => "JPEG XR",
            33003 => "JPEG 2000 in YCbCr",
            33004 => "lossy JPEG 2000",
            34887 => "LERC",
            34925 => "LZMA",
            50001 => "WebP",
            50002 | 52546 => "JPEG XL",
            _ => "unknown",
        };
        Err(format!("its compression, {code} ({name}), is not supported"))
    }
}

pub struct Encoding {
    pub compression: Compression,
    pub predictor: u64,
    pub jpeg_tables: Vec<u8>,
    pub holds_rgb: bool,
    pub element: Element,
    pub order: ByteOrder,
    pub bits: u64,
    /// The pixels in a row of a segment.
    pub width: u64,
    /// The samples in a pixel of a segment.
    pub samples: u64,
}

impl Encoding {
    pub fn row_bytes(&self) -> u64 {
        (self.width * self.samples * self.bits).div_ceil(8)
    }

    /// The first `rows` rows of a segment that has at most `max_rows`.
    pub fn decode(&self, packed: Vec<u8>, rows: u64, max_rows: u64) -> Result<Samples, Failure> {
        let (size, row_values) = (self.element.bytes() as usize, (self.width * self.samples) as usize);
        let is_picture = matches!(self.compression, Compression::Jpeg | Compression::Jpeg2000);
        let row_bytes = if is_picture { row_values * size } else { self.row_bytes() as usize };
        let wanted = rows as usize * row_bytes;
        let mut bytes = self.decompress(packed, max_rows, row_bytes)?;
        if bytes.len() < wanted
            || (is_picture && (bytes.len() > max_rows as usize * row_bytes || bytes.len() % row_bytes != 0))
        {
            return Err(format!("it holds {} bytes instead of {wanted}", bytes.len()).into());
        }
        bytes.truncate(wanted);
        if is_picture {
            return Ok(self.element.decode(bytes, ByteOrder::Little));
        }
        if self.bits != 8 * size as u64 {
            if self.predictor != 1 {
                return Err(format!("a predictor on samples of {} bits is not supported", self.bits).into());
            }
            let values =
                bytes.chunks_exact(row_bytes).flat_map(|row| unpack_bits(row, self.bits as usize).take(row_values));
            return Ok(if size == 1 {
                Samples::U8(values.map(|value| value as u8).collect())
            } else {
                Samples::U16(values.collect())
            });
        }
        let (samples, rows) = (self.samples as usize, bytes.chunks_exact_mut(row_bytes));
        match (self.predictor, size) {
            (1, _) => {}
            (2, 1) => rows.for_each(|row| accumulate::<1>(row, samples, self.order)),
            (2, 2) => rows.for_each(|row| accumulate::<2>(row, samples, self.order)),
            (2, 4) => rows.for_each(|row| accumulate::<4>(row, samples, self.order)),
            (2, _) => rows.for_each(|row| accumulate::<8>(row, samples, self.order)),
            // Each row holds the differences of all most significant bytes, then of the next, and so on.
            (3, _) => rows.for_each(|row| {
                accumulate::<1>(row, samples, self.order);
                let planes = row.to_vec();
                row.iter_mut().enumerate().for_each(|(at, byte)| *byte = planes[at % size * row_values + at / size]);
            }),
            (other, _) => return Err(format!("predictor {other} is not supported").into()),
        }
        Ok(self.element.decode(bytes, if self.predictor == 3 { ByteOrder::Big } else { self.order }))
    }

    fn decompress(&self, packed: Vec<u8>, max_rows: u64, row_bytes: usize) -> Result<Vec<u8>, Failure> {
        let most = max_rows as usize * row_bytes;
        let frame = Frame {
            width: self.width,
            max_height: max_rows,
            samples: self.samples,
            sample_bytes: self.element.bytes(),
        };
        Ok(match self.compression {
            Compression::None => packed,
            Compression::Deflate => {
                read_stream(flate2::bufread::ZlibDecoder::new(&packed[..]), most as u64, MOST_PADDING)?
            }
            Compression::Zstd => {
                read_stream(zstd::Decoder::with_buffer(&packed[..])?.single_frame(), most as u64, MOST_PADDING)?
            }
            Compression::PackBits => packbits::decode(&packed, most),
            Compression::Lzw => lzw(&packed, most)?,
            Compression::Jpeg2000 => jpeg2000::decode(&packed, frame)?,
            Compression::Jpeg => {
                // The shared tables are a stream of their own: its end marker and the segment's start marker go.
                let stream = match (&self.jpeg_tables[..], &packed[..]) {
                    ([tables @ .., _, _], [_, _, scan @ ..]) => [tables, scan].concat(),
                    _ => packed,
                };
                jpeg::decode(&stream, frame, self.holds_rgb)?
            }
        })
    }
}

fn lzw(mut packed: &[u8], most: usize) -> Result<Vec<u8>, Failure> {
    // Some writers leave out the end code, so decoding stops when the segment is full.
    let configuration = weezl::decode::Configuration::with_tiff_size_switch(weezl::BitOrder::Msb, 8);
    let mut decoder = configuration.with_yield_on_full_buffer(true).build();
    let (mut bytes, mut filled) = (vec![0; most], 0);
    while filled < most {
        let step = decoder.decode_bytes(packed, &mut bytes[filled..]);
        (packed, filled) = (&packed[step.consumed_in..], filled + step.consumed_out);
        if !matches!(step.status?, weezl::LzwStatus::Ok) {
            break;
        }
    }
    bytes.truncate(filled);
    Ok(bytes)
}

/// Values of up to 16 bits, packed from the most significant bit on. Zeros follow the row's end.
fn unpack_bits(row: &[u8], bits: usize) -> impl Iterator<Item = u16> {
    (0..).step_by(bits).map(move |start: usize| {
        let window = u32::from_be_bytes([0, 1, 2, 3].map(|at| row.get(start / 8 + at).copied().unwrap_or(0)));
        (window << (start % 8) >> (32 - bits)) as u16
    })
}

/// Adds to each value of a row the same sample of the pixel before.
fn accumulate<const BYTES: usize>(row: &mut [u8], samples: usize, order: ByteOrder) {
    let little = |mut bytes: [u8; BYTES]| {
        if order == ByteOrder::Big {
            bytes.reverse();
        }
        bytes
    };
    let number = |bytes| little(bytes).iter().rfold(0u64, |value, &byte| value << 8 | u64::from(byte));
    let values = row.as_chunks_mut::<BYTES>().0;
    for at in samples..values.len() {
        let sum = number(values[at]).wrapping_add(number(values[at - samples])).to_le_bytes();
        values[at] = little(std::array::from_fn(|index| sum[index]));
    }
}
