//! Which blocks the rays of a frame came to, read back without a stall.

use brickyard_paging::{Gpu, Readbacks};
use futures::FutureExt;
use wgpu::BufferUsages;

use crate::{
    error::Result,
    voxels::{Grid, brick::set_bits},
};

pub(super) struct Report {
    pub(super) frame: u64,
    /// The pixels of an exact tile that need another round.
    pub(super) unfinished: u32,
    /// By their indices.
    pub(super) blocks: Vec<usize>,
}

pub(super) struct Marks {
    pub(super) buffer: wgpu::Buffer,
    readbacks: Readbacks,
}

impl Marks {
    fn report_bytes(grid: &Grid) -> u64 {
        4 * (1 + grid.len().div_ceil(32) as u64)
    }

    pub(super) fn bytes_for(grid: &Grid) -> u64 {
        (1 + Readbacks::COPIES) * Self::report_bytes(grid)
    }

    pub(super) fn new(gpu: &Gpu, grid: &Grid) -> Self {
        let (size, usage) =
            (Self::report_bytes(grid), BufferUsages::STORAGE | BufferUsages::COPY_SRC | BufferUsages::COPY_DST);
        Self { buffer: gpu.buffer("marks", size, usage), readbacks: Readbacks::new(gpu, size) }
    }

    /// Reports on `frame`, whose rays have been encoded, unless too many reports are on their way.
    pub(super) fn send(&mut self, encoder: &mut wgpu::CommandEncoder, frame: u64) {
        self.readbacks.send(encoder, &self.buffer, self.buffer.size(), frame);
        encoder.clear_buffer(&self.buffer, 0, None);
    }

    /// The oldest report, if it has arrived.
    pub(super) fn try_next(&mut self) -> Result<Option<Report>> {
        self.next().now_or_never().unwrap_or(Ok(None))
    }

    /// The oldest report, or `None` if none is on its way.
    pub(super) async fn next(&mut self) -> Result<Option<Report>> {
        let parse = |frame, words: &[u32]| {
            let blocks = words[1..]
                .iter()
                .enumerate()
                .flat_map(|(word, &bits)| set_bits(bits.into()).map(move |bit| 32 * word + bit));
            Report { frame, unfinished: words[0], blocks: blocks.collect() }
        };
        Ok(self.readbacks.next(parse).await?)
    }
}
