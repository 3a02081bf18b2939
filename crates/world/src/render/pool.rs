//! The one buffer that holds a world's tables, blocks, models, palettes and instances.

use std::sync::Arc;

use brickyard_paging::Gpu;
use brickyard_streaming::Executor;
use bytesize::ByteSize;

use super::{
    growth::{Growth, pool_buffer},
    uploads::Uploads,
};
use crate::{
    error::{Result, WorldError},
    ranges::Ranges,
};

/// Shaders count its bytes in 32 bits.
pub(super) const MOST_BYTES: u64 = (1 << 32) - 256;

/// Some words of the pool. They start at a multiple of four, so that they can be read by fours too.
pub(super) struct Span {
    pub(super) address: u32,
    pub(super) len: u32,
    /// The last batch of uploads that wrote to it.
    written: u64,
}

pub(super) struct Pool {
    growth: Growth,
    pub(super) buffer: wgpu::Buffer,
    pub(super) uploads: Uploads,
    pub(super) growths: u32,
    ranges: Ranges,
    budget: u64,
    /// What is left of the budget for this buffer, and for its successor while it grows.
    share: u64,
    device_limit: u64,
}

impl Pool {
    /// `beside` is what else counts against the budget. It starts with room for `bytes` and some more, if that fits.
    pub(super) fn new(gpu: &Gpu, executor: Arc<dyn Executor>, budget: u64, beside: u64, bytes: u64) -> Result<Self> {
        let limits = gpu.device.limits();
        let mut pool = Self {
            growth: Growth::new(gpu, executor),
            buffer: pool_buffer(gpu, 16)?,
            uploads: Uploads::new(gpu, budget)?,
            growths: 0,
            ranges: Ranges::default(),
            budget,
            share: budget.saturating_sub(beside + Uploads::bytes_for(budget)),
            device_limit: limits.max_buffer_size.min(limits.max_storage_buffer_binding_size).min(MOST_BYTES),
        };
        pool.buffer = pool_buffer(gpu, pool.size_for(bytes + bytes / 4).max(16))?;
        Ok(pool)
    }

    /// The largest that it gets. An eighth of its share is left for the buffer that the last step copies from.
    pub(super) fn most_bytes(&self) -> u64 {
        (self.share - self.share / 8).min(self.device_limit) & !15
    }

    /// A size from which the largest could not be reached within the budget is skipped.
    fn size_for(&self, bytes: u64) -> u64 {
        let (bytes, most) = (bytes.next_multiple_of(16), self.most_bytes());
        if bytes + most > self.share { most } else { bytes.min(most) }
    }

    /// Says which limit keeps something out.
    pub(super) fn overflow(&self, what: &str) -> WorldError {
        WorldError::Limit(match self.most_bytes() + 16 > self.device_limit {
            true => format!(
                "there is no room for {what} in {}, the device's max_storage_buffer_binding_size or max_buffer_size",
                ByteSize(self.device_limit)
            ),
            false => format!("there is no room for {what} in a GPU memory budget of {}", ByteSize(self.budget)),
        })
    }

    /// Grows so that this many more bytes fit, and says whether they do.
    pub(super) fn reserve(&mut self, bytes: u64) -> Result<bool> {
        let needed = bytes.saturating_add(4 * self.ranges.end());
        let fits = needed <= self.most_bytes();
        if fits {
            self.grow(needed)?;
        }
        Ok(fits)
    }

    /// Grows at once, to at least this many bytes.
    fn grow(&mut self, bytes: u64) -> Result<()> {
        while self.buffer.size() < bytes {
            self.growth.start(self.size_for(bytes.max(self.buffer.size() / 2 * 3)), false);
            self.growths += u32::from(self.growth.finish(&mut self.buffer, true)?);
            self.uploads.bind(&self.buffer);
        }
        Ok(())
    }

    /// Starts to grow once it is nearly full, and ends doing so, without waiting. Call it every frame.
    pub(super) fn tend(&mut self) -> Result<()> {
        self.growths += u32::from(self.growth.finish(&mut self.buffer, false)?);
        self.uploads.rest(&self.buffer);
        let size = self.buffer.size();
        if 4 * self.ranges.end() > size - size / 8 && size < self.most_bytes() {
            self.growth.start(self.size_for(size / 2 * 3), true);
        }
        Ok(())
    }

    pub(super) fn is_growing(&self) -> bool {
        self.growth.bytes() > 0
    }

    pub(super) fn held_bytes(&self) -> u64 {
        self.buffer.size() + self.growth.bytes()
    }

    /// `None` if there is no room.
    pub(super) fn allocate(&mut self, words: usize) -> Result<Option<Span>> {
        let len = (words.max(1) as u64).next_multiple_of(4);
        let Some(address) = self.ranges.take(len, self.most_bytes() / 4) else { return Ok(None) };
        self.grow(4 * self.ranges.end())?;
        Ok(Some(Span { address: address as u32, len: len as u32, written: 0 }))
    }

    pub(super) fn free(&mut self, span: Span) {
        // Otherwise the next owner's words could land before these.
        if span.written == self.uploads.batch {
            self.flush();
        }
        self.ranges.give_back(span.address.into(), span.len.into());
    }

    /// No word may be written twice between flushes.
    pub(super) fn write(&mut self, span: &mut Span, offset: usize, words: &[u32]) {
        debug_assert!(offset + words.len() <= span.len as usize);
        self.uploads.write(&self.buffer, span.address + offset as u32, words);
        span.written = self.uploads.batch;
    }

    pub(super) fn flush(&mut self) {
        self.uploads.flush(&self.buffer);
    }
}
