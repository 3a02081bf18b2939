//! Reads a buffer back frame after frame, without a stall.

use std::collections::VecDeque;

use crate::{Gpu, PagingError, Readback};

/// Copies of a buffer on their way back from the GPU, each with the number of its frame.
pub struct Readbacks {
    spare: Vec<wgpu::Buffer>,
    in_flight: VecDeque<(u64, Readback)>,
}

impl Readbacks {
    /// The copies that it holds. Frames beyond these go unreported.
    pub const COPIES: u64 = 3;

    /// For a buffer of this size.
    pub fn new(gpu: &Gpu, bytes: u64) -> Self {
        let spare = (0..Self::COPIES).map(|_| gpu.buffer("readback", bytes, Readback::USAGE)).collect();
        Self { spare, in_flight: VecDeque::new() }
    }

    /// Whether [`Self::send`] would do nothing.
    pub fn is_full(&self) -> bool {
        self.spare.is_empty()
    }

    /// Sends back the first `len` bytes, as they are after what has been encoded.
    pub fn send(&mut self, encoder: &mut wgpu::CommandEncoder, source: &wgpu::Buffer, len: u64, frame: u64) {
        if let Some(copy) = self.spare.pop() {
            encoder.copy_buffer_to_buffer(source, 0, &copy, 0, len);
            self.in_flight.push_back((frame, Readback::new(encoder, &copy, len)));
        }
    }

    /// What `parse` makes of the oldest frame's number and words, or `None` if none is on its way. Dropping the future
    /// loses nothing.
    ///
    /// # Errors
    /// As for [`Readback::read`].
    pub async fn next<T>(&mut self, parse: impl FnOnce(u64, &[u32]) -> T) -> Result<Option<T>, PagingError> {
        let Some((frame, readback)) = self.in_flight.front_mut() else { return Ok(None) };
        let parsed = readback.read(|bytes| parse(*frame, bytemuck::cast_slice(bytes))).await;
        self.spare.extend(self.in_flight.pop_front().map(|(_, readback)| readback.into_buffer()));
        parsed.map(Some)
    }
}
