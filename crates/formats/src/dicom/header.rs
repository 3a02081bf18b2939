//! The attributes of a DICOM file, up to its pixel data.

use std::{cell::OnceCell, collections::HashMap, io::Cursor};

use dicom_core::{DataDictionary, PrimitiveValue, Tag, VR};
use dicom_dictionary_std::{StandardDataDictionary, tags, uids};
use dicom_encoding::{Codec, Endianness, TransferSyntax};
use dicom_parser::{
    StatefulDecode,
    dataset::{LazyDataToken, lazy_read::LazyDataSetReader},
};

use crate::{Result, codecs::Failure, element::ByteOrder, limits, store::File};

const PREAMBLE_BYTES: usize = 128;
/// Longer values are tables and private blobs, which are of no use here.
const MAX_VALUE_BYTES: u32 = 16 << 10;
pub const EXPLICIT_BIG_ENDIAN: &str = "1.2.840.10008.1.2.2";
const CUT_OFF: &str = "it is cut off before its pixel data";

/// Old files have no preamble, and begin with an attribute of group 2 or 8.
pub fn is_header(head: &[u8]) -> bool {
    has_preamble(head)
        || matches!(head, [2 | 8, 0, 0..=0x16, 0, b'A'..=b'Z', b'A'..=b'Z', ..] | [8, 0, 0..=0x16, 0, _, 0, 0, 0, ..])
}

pub async fn is_dicom(file: &File) -> Result<bool> {
    Ok(is_header(&file.read_up_to(0, PREAMBLE_BYTES as u64 + 4).await?))
}

fn has_preamble(head: &[u8]) -> bool {
    head.get(PREAMBLE_BYTES..).is_some_and(|rest| rest.starts_with(b"DICM"))
}

type Attributes = HashMap<Tag, Attribute>;

/// Each of a million frames may ask for it, so it is converted once.
struct Attribute {
    value: PrimitiveValue,
    text: OnceCell<String>,
    numbers: OnceCell<Vec<f64>>,
}

impl Attribute {
    fn new(value: PrimitiveValue) -> Self {
        Self { value, text: OnceCell::new(), numbers: OnceCell::new() }
    }

    fn text(&self) -> &str {
        self.text.get_or_init(|| self.value.to_str().trim_matches([' ', '\0']).into())
    }

    fn numbers(&self) -> &[f64] {
        let are_finite = |numbers: &Vec<f64>| numbers.iter().all(|number| number.is_finite());
        self.numbers.get_or_init(|| self.value.to_multi_float64().ok().filter(are_finite).unwrap_or_default())
    }
}

#[derive(Default)]
pub struct Header {
    pub syntax: String,
    pub order: ByteOrder,
    /// Where the value of the pixel data begins. A report or an index has none.
    pub pixels: Option<u64>,
    /// The length of that value, unless it is in fragments.
    pub pixel_bytes: Option<u64>,
    /// With the functional groups that all frames share.
    common: Attributes,
    per_frame: Vec<Attributes>,
}

impl Header {
    /// `is_whole` says that no more bytes follow.
    pub fn parse(bytes: &[u8], is_whole: bool) -> Result<Self, Failure> {
        let mut start = if has_preamble(bytes) { PREAMBLE_BYTES + 4 } else { 0 };
        let mut header = Self::default();
        while bytes[start..].starts_with(&[2, 0]) {
            start += header.read(&bytes[start..], true, Until::FirstValue)?.ok_or(CUT_OFF)?;
        }
        header.syntax = header.text(tags::TRANSFER_SYNTAX_UID).into();
        if header.syntax == uids::DEFLATED_EXPLICIT_VR_LITTLE_ENDIAN {
            return Err("its transfer syntax, deflated, is not supported".into());
        }
        header.order = if header.syntax == EXPLICIT_BIG_ENDIAN { ByteOrder::Big } else { ByteOrder::Little };
        // The first attribute shows whether types are spelled out, which the syntax may omit or misstate.
        let is_explicit = bytes.get(start + 4..start + 6).ok_or(CUT_OFF)?.iter().all(u8::is_ascii_uppercase);
        match header.read(&bytes[start..], is_explicit, Until::Pixels)? {
            Some(len) => Ok(Self { pixels: Some((start + len) as u64), ..header }),
            None if is_whole && header.number(tags::ROWS).is_none() => Ok(header),
            None => Err("it is cut off, or has no integer pixel data".into()),
        }
    }

    /// The number of bytes up to where it stopped, or `None` if they ran out first.
    fn read(&mut self, bytes: &[u8], is_explicit: bool, until: Until) -> Result<Option<usize>, Failure> {
        let order = if self.order == ByteOrder::Big { Endianness::Big } else { Endianness::Little };
        let syntax = TransferSyntax::new("", "", order, is_explicit, Codec::None);
        let mut reader = LazyDataSetReader::new_with_ts(Cursor::new(bytes), &syntax)?;
        let mut sequences = Vec::new();
        loop {
            limits::NESTING.check(sequences.len())?;
            limits::PLANES.check(self.per_frame.len())?;
            let Some(token) = reader.advance() else { return Ok(None) };
            match token.map_err(|cause| format!("its header is damaged or cut off: {cause}"))? {
                LazyDataToken::ElementHeader(element) if element.tag == tags::PIXEL_DATA && sequences.is_empty() => {
                    self.pixel_bytes = element.len.get().map(u64::from);
                    break;
                }
                LazyDataToken::PixelSequenceStart if sequences.is_empty() => break,
                LazyDataToken::PixelSequenceStart => sequences.push(tags::PIXEL_DATA),
                LazyDataToken::SequenceStart { tag, .. } => sequences.push(tag),
                LazyDataToken::SequenceEnd => drop(sequences.pop()),
                LazyDataToken::ItemStart { .. } if sequences == [tags::PER_FRAME_FUNCTIONAL_GROUPS_SEQUENCE] => {
                    self.per_frame.push(Attributes::new());
                }
                LazyDataToken::LazyValue { mut header, decoder } => {
                    // Converters mark attributes that they do not know as untyped, and a number must not pass for bytes.
                    if header.vr == VR::UN
                        && let Some(entry) = StandardDataDictionary.by_tag(header.tag)
                    {
                        header.vr = Some(entry.vr.relaxed()).filter(|&vr| vr != VR::SQ).unwrap_or(VR::UN);
                    }

                    if decoder.position() + u64::from(header.len.0) > bytes.len() as u64 {
                        return Err(CUT_OFF.into());
                    }
                    let value = LazyDataToken::LazyValue { header, decoder };
                    let is_useful = header.tag.group() % 2 == 0 && (1..=MAX_VALUE_BYTES).contains(&header.len.0);
                    match self.owner(&sequences).filter(|_| is_useful) {
                        Some(owner) => drop(owner.insert(header.tag, Attribute::new(value.into_value()?))),
                        None => value.skip()?,
                    }
                    if until == Until::FirstValue {
                        break;
                    }
                }
                other => other.skip()?,
            }
        }
        Ok(Some(reader.into_decoder().position() as usize))
    }

    /// Where a value inside these sequences belongs. Other sequences describe other things, such as an icon.
    fn owner(&mut self, sequences: &[Tag]) -> Option<&mut Attributes> {
        match *sequences {
            [] => Some(&mut self.common),
            [_, group] if group.group() % 2 == 1 => None,
            [tags::SHARED_FUNCTIONAL_GROUPS_SEQUENCE, _] => Some(&mut self.common),
            [tags::PER_FRAME_FUNCTIONAL_GROUPS_SEQUENCE, _] => self.per_frame.last_mut(),
            _ => None,
        }
    }

    pub fn text(&self, tag: Tag) -> &str {
        self.common.get(&tag).map_or("", Attribute::text)
    }

    /// What kind of object it is.
    pub fn class(&self) -> &str {
        let classes = [tags::MEDIA_STORAGE_SOP_CLASS_UID, tags::SOP_CLASS_UID].map(|tag| self.text(tag));
        classes.into_iter().find(|class| !class.is_empty()).unwrap_or_default()
    }

    pub fn number(&self, tag: Tag) -> Option<f64> {
        self.numbers(0, tag).first().copied()
    }

    /// A frame's own values, or else the common ones; none if there are neither.
    pub fn numbers(&self, frame: usize, tag: Tag) -> &[f64] {
        let value = self.per_frame.get(frame).and_then(|own| own.get(&tag)).or(self.common.get(&tag));
        value.map_or(&[], Attribute::numbers)
    }

    pub fn describes_each_frame(&self) -> bool {
        !self.per_frame.is_empty()
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Until {
    FirstValue,
    Pixels,
}
