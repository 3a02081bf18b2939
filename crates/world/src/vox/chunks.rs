//! The numbers, strings and dictionaries that chunks are made of.

use std::collections::BTreeMap;

use crate::error::{Result, WorldError};

pub(super) type Attributes = BTreeMap<String, String>;

/// What is left of a chunk's content.
pub(super) struct Fields<'a>(pub(super) &'a [u8]);

impl<'a> Fields<'a> {
    pub(super) fn bytes(&mut self, len: usize) -> Result<&'a [u8]> {
        self.0.split_off(..len).ok_or_else(|| WorldError::damaged("a chunk is cut short"))
    }

    pub(super) fn int(&mut self) -> Result<i32> {
        Ok(i32::from_le(bytemuck::pod_read_unaligned(self.bytes(4)?)))
    }

    pub(super) fn count(&mut self) -> Result<usize> {
        self.int()?.try_into().map_err(|_| WorldError::damaged("a count is negative"))
    }

    /// A count, and then that many items.
    pub(super) fn list<T, C: FromIterator<T>>(&mut self, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<C> {
        (0..self.count()?).map(|_| item(self)).collect()
    }

    fn string(&mut self) -> Result<String> {
        let len = self.count()?;
        Ok(String::from_utf8_lossy(self.bytes(len)?).into())
    }

    pub(super) fn attributes(&mut self) -> Result<Attributes> {
        self.list(|fields| Ok((fields.string()?, fields.string()?)))
    }
}

/// A chunk's content, as it is put together.
#[derive(Default)]
pub(super) struct Content(pub(super) Vec<u8>);

impl Content {
    pub(super) fn ints(mut self, values: impl IntoIterator<Item = i32>) -> Self {
        self.0.extend(values.into_iter().flat_map(i32::to_le_bytes));
        self
    }

    pub(super) fn attributes(self, pairs: &[(&str, String)]) -> Self {
        let strings = pairs.iter().flat_map(|(name, value)| [*name, value]);
        strings.fold(self.ints([pairs.len() as i32]), |content, text| {
            content.ints([text.len() as i32]).bytes(text.as_bytes())
        })
    }

    pub(super) fn bytes(mut self, bytes: &[u8]) -> Self {
        self.0.extend(bytes);
        self
    }
}
