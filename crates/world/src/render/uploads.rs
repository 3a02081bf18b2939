//! Many small writes to a buffer, sent as one.

use brickyard_paging::Gpu;
use glam::UVec2;
use wgpu::BufferUsages;

use super::pipelines::{READ_ONLY, base_shader, dispatch};
use crate::error::Result;

pub(super) const SCATTER_GROUP: u32 = 32;
/// Longer runs are split, so that no workgroup holds up the rest.
const LONGEST_RUN: usize = 1024;
const MOST_RUNS: usize = 65535;

pub(super) struct Uploads {
    gpu: Gpu,
    layout: wgpu::BindGroupLayout,
    pipeline: wgpu::ComputePipeline,
    /// The runs, and after room for the most of them, their words.
    staging: wgpu::Buffer,
    most_runs: usize,
    runs: Vec<[u32; 3]>,
    words: Vec<u32>,
    /// The number of the batch that is being gathered. Writes within one batch land in no fixed order.
    pub(super) batch: u64,
    pub(super) sent_bytes: u64,
}

impl Uploads {
    pub(super) fn bytes_for(budget: u64) -> u64 {
        (budget / 32).clamp(16 << 10, 4 << 20) & !3
    }

    pub(super) fn new(gpu: &Gpu, budget: u64) -> Result<Self> {
        let (layout, bytes) = (gpu.layout("scatter", [READ_ONLY, Gpu::STORAGE]), Self::bytes_for(budget));
        Ok(Self {
            gpu: gpu.clone(),
            pipeline: base_shader().pipeline(gpu, "world::scatter", &[&layout])?,
            layout,
            staging: gpu.buffer("world uploads", bytes, BufferUsages::STORAGE | BufferUsages::COPY_DST),
            most_runs: (bytes as usize / 64).min(MOST_RUNS),
            runs: Vec::new(),
            words: Vec::new(),
            batch: 1,
            sent_bytes: 0,
        })
    }

    pub(super) fn write(&mut self, target: &wgpu::Buffer, address: u32, words: &[u32]) {
        for (run, address) in words.chunks(LONGEST_RUN).zip((address..).step_by(LONGEST_RUN)) {
            let end = 3 * self.most_runs + self.words.len() + run.len();
            if self.runs.len() == self.most_runs || 4 * end as u64 > self.staging.size() {
                self.flush(target);
            }
            match self.runs.last_mut() {
                Some([_, start, len]) if *start + *len == address && (*len as usize) < LONGEST_RUN => {
                    *len += run.len() as u32
                }
                _ => self.runs.push([(3 * self.most_runs + self.words.len()) as u32, address, run.len() as u32]),
            }
            self.words.extend_from_slice(run);
        }
    }

    pub(super) fn flush(&mut self, target: &wgpu::Buffer) {
        if self.runs.is_empty() {
            return;
        }
        let Gpu { device, queue } = &self.gpu;
        queue.write_buffer(&self.staging, 0, bytemuck::cast_slice(&self.runs));
        queue.write_buffer(&self.staging, 12 * self.most_runs as u64, bytemuck::cast_slice(&self.words));
        let group = self.gpu.bind(&self.layout, [self.staging.as_entire_binding(), target.as_entire_binding()]);
        let mut encoder = device.create_command_encoder(&Default::default());
        dispatch(&mut encoder, "scatter", &self.pipeline, &group, UVec2::new(self.runs.len() as u32, 1));
        queue.submit([encoder.finish()]);
        self.sent_bytes += 4 * (3 * self.runs.len() + self.words.len()) as u64;
        self.batch += 1;
        self.runs.clear();
        self.words.clear();
    }
}
