//! Puts chunks together from pieces of any shape, in memory while the budget lasts and then in a scratch file.

use std::{io, path::Path};

use brickyard_pyramid::{Region, SampleType, Samples, with_sample_type};
use bytemuck::{cast_slice, cast_slice_mut};
use parking_lot::Mutex;
use positioned_io::{RandomAccessFile, ReadAt, WriteAt};

use crate::{
    Result,
    error::At,
    pending::Pending,
    plan::{Key, Plan},
};

/// The values of a region, x fastest.
#[derive(Clone, Copy)]
pub struct Values<'a> {
    pub region: Region,
    pub bytes: &'a [u8],
}

pub struct Assembly<'a> {
    sample_type: SampleType,
    chunk_values: usize,
    chunks: Pending<Place>,
    pool: Mutex<Pool>,
    folder: &'a Path,
    scratch: RandomAccessFile,
}

enum Place {
    Memory(Samples),
    /// At this offset.
    Scratch(u64),
}

/// Buffers are reused, since fresh memory costs as much as filling it.
struct Pool {
    buffers: Vec<Samples>,
    /// How many more buffers the budget allows to be in use.
    allowance: isize,
    offsets: Vec<u64>,
    scratch_len: u64,
}

impl<'a> Assembly<'a> {
    pub fn new(plan: &Plan, chunks_in_memory: usize, folder: &'a Path) -> Result<Self> {
        let allowance = chunks_in_memory.try_into().unwrap_or(isize::MAX);
        Ok(Self {
            sample_type: plan.metadata.sample_type,
            chunk_values: plan.chunk_values() * plan.planes as usize,
            chunks: Pending::new(),
            pool: Mutex::new(Pool { buffers: Vec::new(), allowance, offsets: Vec::new(), scratch_len: 0 }),
            folder,
            scratch: tempfile::tempfile_in(folder).and_then(RandomAccessFile::try_new).at(folder)?,
        })
    }

    /// Adds what `values` has of the chunk that holds `region`. If that completes it, gives a buffer that starts with
    /// its values, to be [recycled](Self::recycle).
    pub fn add(&self, chunk: Key, region: Region, values: Values) -> Result<Option<Samples>> {
        let [amount, total] = [values.region.intersection(region), region].map(Region::count);
        let create = || self.place(amount == total).at(self.folder);
        let fill = |place: &mut Place| match place {
            Place::Memory(buffer) => {
                copy(self.sample_type, values, region, buffer.as_bytes_mut());
                Ok(())
            }
            Place::Scratch(offset) => self.add_to_scratch(*offset, region, values).at(self.folder),
        };
        Ok(match self.chunks.add(chunk, [amount, total], create, fill)? {
            None => None,
            Some(Place::Memory(buffer)) => Some(buffer),
            Some(Place::Scratch(offset)) => {
                let mut buffer = self.take(&mut self.pool.lock());
                self.scratch.read_exact_at(offset, buffer.as_bytes_mut()).at(self.folder)?;
                self.pool.lock().offsets.push(offset);
                Some(buffer)
            }
        })
    }

    pub fn recycle(&self, buffer: Samples) {
        let mut pool = self.pool.lock();
        pool.allowance += 1;
        pool.buffers.push(buffer);
    }

    fn take(&self, pool: &mut Pool) -> Samples {
        pool.allowance -= 1;
        pool.buffers.pop().unwrap_or_else(|| Samples::zeroed(self.sample_type, self.chunk_values))
    }

    /// A chunk that is complete at once counts against its thread's share of the budget.
    fn place(&self, is_complete: bool) -> io::Result<Place> {
        let mut pool = self.pool.lock();
        if is_complete || pool.allowance > 0 {
            return Ok(Place::Memory(self.take(&mut pool)));
        }
        let offset = pool.offsets.pop().unwrap_or(pool.scratch_len);
        if offset == pool.scratch_len {
            pool.scratch_len += (self.chunk_values * self.sample_type.bytes()) as u64;
            // Any part of it may be read before it is written.
            (&self.scratch).write_all_at(pool.scratch_len - 1, &[0])?;
        }
        Ok(Place::Scratch(offset))
    }

    /// Rewrites the shortest run of whole rows or slices that holds the new values.
    fn add_to_scratch(&self, offset: u64, chunk: Region, values: Values) -> io::Result<()> {
        let new = values.region.intersection(chunk);
        let mut run = Region { start: new.start.with_x(chunk.start.x), end: new.end.with_x(chunk.end.x) };
        if run.size().z > 1 {
            (run.start.y, run.end.y) = (chunk.start.y, chunk.end.y);
        }
        let offset = offset + (chunk.index_of(run.start) * self.sample_type.bytes()) as u64;
        let mut buffer = Samples::zeroed(self.sample_type, run.count() as usize);
        if run != new {
            self.scratch.read_exact_at(offset, buffer.as_bytes_mut())?;
        }
        copy(self.sample_type, values, run, buffer.as_bytes_mut());
        (&self.scratch).write_all_at(offset, buffer.as_bytes())
    }
}

/// Copies the overlap into a buffer that holds the region `to`.
pub fn copy(sample_type: SampleType, from: Values, to: Region, target: &mut [u8]) {
    with_sample_type!(sample_type, T => {
        Region::copy_overlap::<[u8; size_of::<T>()]>(from.region, cast_slice(from.bytes), to, cast_slice_mut(target));
    });
}
