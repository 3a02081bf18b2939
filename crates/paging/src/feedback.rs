//! Gathers what a frame's rays used and missed, and reads it back without a stall.
//!
//! A report is a count of requests, a bit for each slot, a bit for each node, and then the requests.

use std::collections::VecDeque;

use brickyard_residency::{Feedback, Request};
use futures::FutureExt;
use glam::UVec2;
use wgpu::BufferUsages;

use crate::{Gpu, PagingError, Readback, Shader, dispatch_workgroups, plan::Plan};

/// Frames beyond these go unreported.
const IN_FLIGHT: usize = 3;
/// Room for this many requests is read back even from a settled view.
const FEWEST_REQUESTS: u32 = 1024;
pub(crate) const GATHER_GROUP: u32 = 256;
/// What one dispatch can gather from.
pub(crate) const MOST_ENTRIES: u64 = 65535 * GATHER_GROUP as u64;

/// The most memory that feedback takes.
pub(crate) fn bytes(slots: u64, nodes: u64, requests: u32) -> u64 {
    (1 + IN_FLIGHT as u64) * (4 * (1 + slots.div_ceil(32) + nodes.div_ceil(32)) + 8 * u64::from(requests))
}

pub(crate) struct Reports {
    pipeline: wgpu::ComputePipeline,
    report: wgpu::Buffer,
    bind_group: wgpu::BindGroup,
    spare: Vec<wgpu::Buffer>,
    in_flight: VecDeque<(u64, Readback)>,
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
            spare: (0..IN_FLIGHT).map(|_| gpu.buffer("feedback readback", size, Readback::USAGE)).collect(),
            in_flight: VecDeque::new(),
            offsets: [nodes_at, requests_at],
            room: plan.most_requests,
            most_requests: plan.most_requests,
        })
    }

    pub(crate) fn bytes(&self) -> u64 {
        (1 + IN_FLIGHT as u64) * self.report.size()
    }

    /// Reports on `frame`, whose rays have been encoded, unless too many reports are on their way.
    pub(crate) fn gather(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        cache: &wgpu::BindGroup,
        frame: u64,
        entries: u32,
    ) {
        let Some(buffer) = self.spare.pop() else { return };
        let header = 4 * u64::from(self.offsets[1]);
        let workgroups = UVec2::new(entries.div_ceil(GATHER_GROUP), 1);
        dispatch_workgroups(encoder, "gather feedback", &self.pipeline, &[cache, &self.bind_group], workgroups);
        let len = header + 8 * u64::from(self.room);
        encoder.copy_buffer_to_buffer(&self.report, 0, &buffer, 0, len);
        encoder.clear_buffer(&self.report, 0, Some(header));
        self.in_flight.push_back((frame, Readback::new(encoder, &buffer, len)));
    }

    /// The oldest report, if it has arrived.
    pub(crate) fn try_next(&mut self) -> Result<Option<Feedback>, PagingError> {
        self.next().now_or_never().unwrap_or(Ok(None))
    }

    /// The oldest report, or `None` if none is on its way.
    pub(crate) async fn next(&mut self) -> Result<Option<Feedback>, PagingError> {
        let Some((frame, readback)) = self.in_flight.front_mut() else { return Ok(None) };
        let [nodes_at, requests_at] = self.offsets.map(|offset| offset as usize);
        let parse = |bytes: &[u8]| {
            let words: &[u32] = bytemuck::cast_slice(bytes);
            let requests: &[Request] = bytemuck::cast_slice(&words[requests_at..]);
            let requests = requests[..requests.len().min(words[0] as usize)].to_vec();
            let (slots, nodes) = (words[1..nodes_at].to_vec(), words[nodes_at..requests_at].to_vec());
            Feedback {
                frame: *frame,
                slots,
                nodes,
                dropped: words[0] - requests.len() as u32,
                requests,
                urgent: Vec::new(),
            }
        };
        let feedback = readback.read(parse).await;
        self.spare.extend(self.in_flight.pop_front().map(|(_, readback)| readback.into_buffer()));
        let feedback = feedback?;
        self.room = if feedback.requests.is_empty() { FEWEST_REQUESTS } else { self.most_requests };
        Ok(Some(feedback))
    }
}
