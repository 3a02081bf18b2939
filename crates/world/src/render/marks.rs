//! Which blocks the rays of a frame came to, read back without a stall.

use std::collections::VecDeque;

use brickyard_paging::{Gpu, Readback};
use futures::FutureExt;
use wgpu::BufferUsages;

use crate::{
    error::Result,
    voxels::{Grid, brick::set_bits},
};

/// Frames beyond these go unreported.
const IN_FLIGHT: usize = 3;

pub(super) struct Report {
    pub(super) frame: u64,
    /// The pixels of an exact tile that need another round.
    pub(super) unfinished: u32,
    /// By their indices.
    pub(super) blocks: Vec<usize>,
}

pub(super) struct Marks {
    pub(super) buffer: wgpu::Buffer,
    spare: Vec<wgpu::Buffer>,
    in_flight: VecDeque<(u64, wgpu::Buffer, Readback)>,
}

impl Marks {
    fn report_bytes(grid: &Grid) -> u64 {
        4 * (1 + grid.len().div_ceil(32) as u64)
    }

    pub(super) fn bytes_for(grid: &Grid) -> u64 {
        (1 + IN_FLIGHT as u64) * Self::report_bytes(grid)
    }

    pub(super) fn new(gpu: &Gpu, grid: &Grid) -> Self {
        let (size, usage) =
            (Self::report_bytes(grid), BufferUsages::STORAGE | BufferUsages::COPY_SRC | BufferUsages::COPY_DST);
        let spare = (0..IN_FLIGHT).map(|_| gpu.buffer("marks readback", size, Readback::USAGE)).collect();
        Self { buffer: gpu.buffer("marks", size, usage), spare, in_flight: VecDeque::new() }
    }

    /// Reports on `frame`, whose rays have been encoded, unless too many reports are on their way.
    pub(super) fn send(&mut self, encoder: &mut wgpu::CommandEncoder, frame: u64) {
        if let Some(copy) = self.spare.pop() {
            encoder.copy_buffer_to_buffer(&self.buffer, 0, &copy, 0, None);
            let readback = Readback::new(encoder, &copy, copy.size());
            self.in_flight.push_back((frame, copy, readback));
        }
        encoder.clear_buffer(&self.buffer, 0, None);
    }

    /// The oldest report, if it has arrived.
    pub(super) fn try_next(&mut self) -> Result<Option<Report>> {
        self.next().now_or_never().unwrap_or(Ok(None))
    }

    /// The oldest report, or `None` if none is on its way.
    pub(super) async fn next(&mut self) -> Result<Option<Report>> {
        let Some((frame, _, readback)) = self.in_flight.front_mut() else { return Ok(None) };
        let parse = |bytes: &[u8]| {
            let words: &[u32] = bytemuck::cast_slice(bytes);
            let blocks = words[1..]
                .iter()
                .enumerate()
                .flat_map(|(word, &bits)| set_bits(bits.into()).map(move |bit| 32 * word + bit));
            Report { frame: *frame, unfinished: words[0], blocks: blocks.collect() }
        };
        let report = readback.read(parse).await;
        self.spare.extend(self.in_flight.pop_front().map(|(_, copy, _)| copy));
        Ok(Some(report?))
    }
}
