//! Bytes outside the world, and the checksummed records that are kept there.

use std::io;

use parking_lot::Mutex;
use twox_hash::XxHash3_128;

use crate::{
    error::{Result, WorldError},
    voxels::Block,
};

/// A file, or something like one. Calls come from any thread.
pub trait Storage: Send + Sync {
    /// The number of bytes.
    ///
    /// # Errors
    /// If it cannot be reached.
    fn size(&self) -> io::Result<u64>;

    /// Fills all of `bytes`.
    ///
    /// # Errors
    /// If it ends first, or cannot be read.
    fn read_at(&self, offset: u64, bytes: &mut [u8]) -> io::Result<()>;

    /// Writes all of `bytes`, and grows if it must. Only a world's spill is written.
    ///
    /// # Errors
    /// If it is full, or cannot be written.
    fn write_at(&self, offset: u64, bytes: &[u8]) -> io::Result<()>;
}

/// Bytes in memory.
#[derive(Default)]
pub struct MemoryStorage(Mutex<Vec<u8>>);

impl From<Vec<u8>> for MemoryStorage {
    fn from(bytes: Vec<u8>) -> Self {
        Self(Mutex::new(bytes))
    }
}

impl Storage for MemoryStorage {
    fn size(&self) -> io::Result<u64> {
        Ok(self.0.lock().len() as u64)
    }

    fn read_at(&self, offset: u64, bytes: &mut [u8]) -> io::Result<()> {
        let held = self.0.lock();
        let rest = usize::try_from(offset).ok().and_then(|offset| held.get(offset..));
        io::Read::read_exact(&mut rest.unwrap_or_default(), bytes)
    }

    fn write_at(&self, offset: u64, bytes: &[u8]) -> io::Result<()> {
        let mut held = self.0.lock();
        let mut cursor = io::Cursor::new(&mut *held);
        cursor.set_position(offset);
        io::Write::write_all(&mut cursor, bytes)
    }
}

/// Where some compressed bytes lie.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, bytemuck::Pod, bytemuck::Zeroable, serde::Serialize, serde::Deserialize,
)]
#[repr(C)]
pub(crate) struct Record {
    pub(crate) offset: u64,
    pub(crate) len: u64,
    checksum: u64,
}

fn checksum(bytes: &[u8]) -> u64 {
    XxHash3_128::oneshot(bytes) as u64
}

pub(crate) fn compress(bytes: &[u8]) -> Vec<u8> {
    lz4_flex::compress_prepend_size(bytes)
}

pub(crate) fn compress_block(block: &Block) -> Vec<u8> {
    compress(bytemuck::cast_slice(block.compacted().words()))
}

impl Record {
    pub(crate) fn new(offset: u64, compressed: &[u8]) -> Self {
        Self { offset, len: compressed.len() as u64, checksum: checksum(compressed) }
    }

    pub(crate) fn read_compressed(self, storage: &dyn Storage) -> Result<Vec<u8>> {
        if self.offset.saturating_add(self.len) > storage.size()? {
            return Err(WorldError::damaged("it is cut short"));
        }
        let mut bytes = vec![0; self.len as usize];
        storage.read_at(self.offset, &mut bytes)?;
        if checksum(&bytes) != self.checksum {
            return Err(WorldError::Damaged(format!("the checksum of the bytes at {} is wrong", self.offset)));
        }
        Ok(bytes)
    }

    /// What was compressed, which must be at most `most` bytes.
    pub(crate) fn read(self, storage: &dyn Storage, most: usize) -> Result<Vec<u8>> {
        let bytes = self.read_compressed(storage)?;
        match lz4_flex::block::uncompressed_size(&bytes).map_err(WorldError::damaged)? {
            (size, rest) if size <= most => lz4_flex::decompress(rest, size).map_err(WorldError::damaged),
            _ => Err(WorldError::damaged("a record is too long")),
        }
    }

    pub(crate) fn read_block(self, storage: &dyn Storage) -> Result<Block> {
        let words = bytemuck::pod_collect_to_vec(&self.read(storage, 4 * Block::MOST_WORDS)?);
        Block::from_words(words).ok_or_else(|| WorldError::damaged("a block is malformed"))
    }
}
