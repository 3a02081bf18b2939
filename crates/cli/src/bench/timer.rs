//! Measures the GPU time of whatever is encoded between two points.

use anyhow::{Result, ensure};
use brickyard::{Gpu, Readback, wgpu};

pub struct GpuTimer {
    stamps: wgpu::QuerySet,
    resolved: wgpu::Buffer,
    readback: wgpu::Buffer,
    milliseconds_per_tick: f64,
}

impl GpuTimer {
    pub fn new(gpu: &Gpu) -> Result<Self> {
        let name = gpu.device.adapter_info().name;
        ensure!(gpu.device.features().contains(wgpu::Features::TIMESTAMP_QUERY), "{name} cannot time its work");
        let stamps = wgpu::QuerySetDescriptor { label: Some("frame time"), ty: wgpu::QueryType::Timestamp, count: 2 };
        Ok(Self {
            stamps: gpu.device.create_query_set(&stamps),
            resolved: gpu.buffer("frame time", 16, wgpu::BufferUsages::QUERY_RESOLVE | wgpu::BufferUsages::COPY_SRC),
            readback: gpu.buffer("frame time readback", 16, Readback::USAGE),
            milliseconds_per_tick: f64::from(gpu.queue.get_timestamp_period()) / 1e6,
        })
    }

    pub fn start(&self, encoder: &mut wgpu::CommandEncoder) {
        self.stamp(encoder, Some(0), None);
    }

    /// The future is ready once the encoder's work is done and the device has been polled.
    pub fn stop(&self, encoder: &mut wgpu::CommandEncoder) -> impl Future<Output = Result<f64>> + use<> {
        self.stamp(encoder, None, Some(1));
        encoder.resolve_query_set(&self.stamps, 0..2, &self.resolved, 0);
        encoder.copy_buffer_to_buffer(&self.resolved, 0, &self.readback, 0, None);
        let (mut readback, scale) =
            (Readback::new(encoder, &self.readback, self.readback.size()), self.milliseconds_per_tick);
        async move {
            let [start, stop]: [u64; 2] = readback.read(bytemuck::pod_read_unaligned).await?;
            Ok(stop.wrapping_sub(start) as f64 * scale)
        }
    }

    /// An empty pass is the one place where every back end takes a time stamp.
    fn stamp(
        &self,
        encoder: &mut wgpu::CommandEncoder,
        beginning_of_pass_write_index: Option<u32>,
        end_of_pass_write_index: Option<u32>,
    ) {
        let writes = wgpu::ComputePassTimestampWrites {
            query_set: &self.stamps,
            beginning_of_pass_write_index,
            end_of_pass_write_index,
        };
        encoder.begin_compute_pass(&wgpu::ComputePassDescriptor { label: None, timestamp_writes: Some(writes) });
    }
}
