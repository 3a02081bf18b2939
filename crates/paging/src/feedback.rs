//! Gathers what a frame's rays used and missed, and reads it back without a stall.
//!
//! A report is a count of requests, a bit for each slot, a bit for each node, and then the requests.

use brickyard_residency::{Feedback, Request};
use futures::FutureExt;
use glam::UVec2;
use wgpu::BufferUsages;

use crate::{Gpu, PagingError, Readbacks, Shader, dispatch_workgroups, plan::Plan};

/// Room for this many requests is read back even from a settled view.
const FEWEST_REQUESTS: u32 = 1024;
pub(crate) const GATHER_GROUP: u32 = 256;
/// What one dispatch can gather from.
pub(crate) const MOST_ENTRIES: u64 = 65535 * GATHER_GROUP as u64;

/// The most memory that feedback takes.
pub(crate) fn bytes(slots: u64, nodes: u64, requests: u32) -> u64 {
    (1 + Readbacks::COPIES) * (4 * (1 + slots.div_ceil(32) + nodes.div_ceil(32)) + 8 * u64::from(requests))
}

pub(crate) struct Reports {
    pipeline: wgpu::ComputePipeline,
    report: wgpu::Buffer,
    bind_group: wgpu::BindGroup,
    readbacks: Readbacks,
    /// Where the nodes' bits and the requests start, in words.
    pub(crate) offsets: [u32; 2],
    /// How many requests the next report has room for. It follows demand, since all of it is copied.
    pub(crate) room: u32,
    most_requests: u32,
}

impl Reports {
    pub(crate) fn new(
        gpu: &Gpu,
        plan: &Plan,
        shader: Shader,
        cache: &wgpu::BindGroupLayout,
    ) -> Result<Self, PagingError> {
        let nodes_at = 1 + plan.config.slots.div_ceil(32);
        let requests_at = nodes_at + plan.config.nodes.div_ceil(32);
        let size = 4 * u64::from(requests_at + 2 * plan.most_requests);
        let report =
            gpu.buffer("feedback", size, BufferUsages::STORAGE | BufferUsages::COPY_SRC | BufferUsages::COPY_DST);
        let layout = gpu.layout("feedback", [Gpu::STORAGE]);
        Ok(Self {
            pipeline: shader.pipeline(gpu, "paging::gather", &[cache, &layout])?,
            bind_group: gpu.bind(&layout, [report.as_entire_binding()]),
            report,
            readbacks: Readbacks::new(gpu, size),
            offsets: [nodes_at, requests_at],
            room: plan.most_requests,
            most_requests: plan.most_requests,
        })
    }

    pub(crate) fn bytes(&self) -> u64 {
        (1 + Readbacks::COPIES) * self.report.size()
    }

    /// Reports on `frame`, whose rays have been encoded, unless too many reports are on their way.
    pub(crate) fn gather(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        cache: &wgpu::BindGroup,
        frame: u64,
        entries: u32,
    ) {
        if self.readbacks.is_full() {
            return;
        }
        let header = 4 * u64::from(self.offsets[1]);
        let workgroups = UVec2::new(entries.div_ceil(GATHER_GROUP), 1);
        dispatch_workgroups(encoder, "gather feedback", &self.pipeline, &[cache, &self.bind_group], workgroups);
        self.readbacks.send(encoder, &self.report, header + 8 * u64::from(self.room), frame);
        encoder.clear_buffer(&self.report, 0, Some(header));
    }

    /// The oldest report, if it has arrived.
    pub(crate) fn try_next(&mut self) -> Result<Option<Feedback>, PagingError> {
        self.next().now_or_never().unwrap_or(Ok(None))
    }

    /// The oldest report, or `None` if none is on its way.
    pub(crate) async fn next(&mut self) -> Result<Option<Feedback>, PagingError> {
        let [nodes_at, requests_at] = self.offsets.map(|offset| offset as usize);
        let parse = |frame, words: &[u32]| {
            let requests: &[Request] = bytemuck::cast_slice(&words[requests_at..]);
            let requests = requests[..requests.len().min(words[0] as usize)].to_vec();
            let (slots, nodes) = (words[1..nodes_at].to_vec(), words[nodes_at..requests_at].to_vec());
            Feedback { frame, slots, nodes, dropped: words[0] - requests.len() as u32, requests, urgent: Vec::new() }
        };
        let Some(feedback) = self.readbacks.next(parse).await? else { return Ok(None) };
        self.room = if feedback.requests.is_empty() { FEWEST_REQUESTS } else { self.most_requests };
        Ok(Some(feedback))
    }
}
