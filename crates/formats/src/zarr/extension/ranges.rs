//! The table of value ranges that lies in a shard, between its last chunk and its index.
//!
//! No index entry points at it. A tool that edits a chunk drops the table or changes the index that the table's
//! checksum covers, so a stale table is not believed.

use std::io;

use brickyard_pyramid::{Region, Sample, SampleType, Samples, ValueRange, with_samples};
use glam::UVec3;

use super::{
    VERSION,
    boxes::{self, BORDERS, Boxes},
};
use crate::{ByteOrder, array::count, store::Digest};

const MAGIC: [u8; 4] = [b'B', b'Y', b'R', VERSION];
/// The length of the packed table, the checksum, and the magic number.
const FOOTER_BYTES: usize = 16;
/// Far more than is ever written; it bounds what edited metadata can make a reader allocate.
const MAX_CHUNKS: u64 = 1 << 12;
/// From here on, `f64` no longer holds every integer.
const MAX_EXACT: f64 = (1u64 << 53) as f64;

/// The shape of the tables in one array's shards. A table has a record for each chunk, in the order of the index.
#[derive(Clone, Debug)]
pub struct RangeLayout {
    sample_type: SampleType,
    chunk: UVec3,
    chunks_per_shard: usize,
    boxes_per_border: usize,
}

impl RangeLayout {
    /// For chunks that extend along the array's last three axes only.
    pub fn new(sample_type: SampleType, chunk: UVec3, chunks_per_shard: usize) -> Self {
        Self { sample_type, chunk, chunks_per_shard, boxes_per_border: Boxes::new(chunk, chunk, 1).count() }
    }

    pub(crate) fn of_array(sample_type: SampleType, chunk: &[u64], chunks_per_shard: &[u64]) -> Option<Self> {
        let (sides, chunks) = (last_three(chunk.len(), |axis| chunk[axis]), count(chunks_per_shard));
        let fits = Region::whole(sides).count() == count(chunk) && chunks <= MAX_CHUNKS;
        fits.then(|| Self::new(sample_type, sides, chunks as usize))
    }

    fn record_len(&self) -> usize {
        2 * BORDERS.len() * self.boxes_per_border
    }

    /// The size of one chunk's record.
    pub fn record_bytes(&self) -> usize {
        self.record_len() * self.sample_type.bytes()
    }

    /// A table to be filled with records. Those of absent chunks stay zero.
    pub fn blank_table(&self) -> Samples {
        Samples::zeroed(self.sample_type, self.record_len() * self.chunks_per_shard)
    }

    /// The record of a chunk, of which `size` voxels lie inside the array. `values` starts with those, x fastest.
    pub fn measure(&self, values: &Samples, size: UVec3) -> Samples {
        with_samples!(values, values => boxes::measure(values, self.chunk, size).into())
    }

    /// The bytes that go before the encoded `index` of a shard, of which `size` voxels lie inside the array.
    ///
    /// # Errors
    /// If the compressor fails.
    pub fn pack(&self, mut table: Samples, index: &[u8], size: UVec3) -> io::Result<Vec<u8>> {
        // Swapping bytes is its own inverse.
        ByteOrder::Little.to_native(&mut table);
        let packed = zstd::bulk::compress(table.as_bytes(), 1)?;
        let (len, checksum) = (packed.len() as u32, self.checksum(&packed, index, size));
        Ok([&packed[..], &len.to_le_bytes(), &checksum.to_le_bytes(), &MAGIC].concat())
    }

    pub(crate) fn max_packed_bytes(&self) -> u64 {
        (zstd::zstd_safe::compress_bound(self.record_bytes() * self.chunks_per_shard) + FOOTER_BYTES) as u64
    }

    /// The table at the end of `before`, if there is one that was made for this index.
    pub(crate) fn unpack(&self, before: &[u8], index: &[u8], size: UVec3) -> Option<Samples> {
        let (rest, footer) =
            before.split_last_chunk::<FOOTER_BYTES>().filter(|(_, footer)| footer.ends_with(&MAGIC))?;
        let (len, checksum) = (ByteOrder::Little.number::<u32>(footer, 0), ByteOrder::Little.number::<u64>(footer, 4));
        let packed = &rest[rest.len().checked_sub(len as usize)?..];
        if checksum != self.checksum(packed, index, size) {
            return None;
        }
        let mut table = self.blank_table();
        let filled = zstd::bulk::decompress_to_buffer(packed, table.as_bytes_mut()).ok()?;
        ByteOrder::Little.to_native(&mut table);
        (filled == table.as_bytes().len()).then_some(table)
    }

    /// An array can be resized or retyped without a write to its shards, so this covers its layout too.
    /// It must not be a CRC: an index ends in its own, which makes the CRC of every index the same.
    fn checksum(&self, packed: &[u8], index: &[u8], size: UVec3) -> u64 {
        let sides = [self.chunk, size].map(|sides| sides.to_array().map(u32::to_le_bytes));
        let parts = [packed, index, sides.as_flattened().as_flattened(), self.sample_type.name().as_bytes()];
        parts.into_iter().fold(Digest::default(), Digest::bytes).0 as u64
    }

    /// Bounds on a region of one chunk of the table, of which `size` voxels lie inside the array.
    pub(crate) fn bounds(&self, table: &Samples, chunk: usize, size: UVec3, region: Region) -> ValueRange {
        let [a, b] = [0, 1].map(|set| {
            let first = (chunk * BORDERS.len() + set) * self.boxes_per_border;
            let cover = Boxes::new(self.chunk, size, BORDERS[set]).cover(region).map(|number| 2 * (first + number));
            cover.map(|at| widen(table, at, at + 1)).fold(ValueRange::EMPTY, ValueRange::union)
        });
        ValueRange { min: a.min.max(b.min), max: a.max.min(b.max) }
    }
}

/// The range between the values at two positions, rounded outward.
pub fn widen(values: &Samples, min: usize, max: usize) -> ValueRange {
    let [min, max] = with_samples!(values, values => {
        [boxes::range_of(values[min])[0], boxes::range_of(values[max])[1]].map(Sample::to_f64)
    });
    let is_wide = matches!(values.sample_type(), SampleType::U64 | SampleType::I64);
    if is_wide && min.abs().max(max.abs()) >= MAX_EXACT {
        return ValueRange { min: min.next_down(), max: max.next_up() };
    }
    ValueRange { min, max }
}

/// The lengths along the last three of `rank` axes, as x, y and z. An axis that is not there has length 1.
pub fn last_three(rank: usize, length: impl Fn(usize) -> u64) -> UVec3 {
    let side = |back| rank.checked_sub(back).map_or(1, |axis| length(axis).try_into().unwrap_or(u32::MAX));
    UVec3::from([1, 2, 3].map(side))
}
