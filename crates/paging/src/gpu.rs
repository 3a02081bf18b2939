//! The host's device, and the few things that every user of it needs.

use futures::{FutureExt, channel::oneshot};

use crate::PagingError;

/// The device and queue to draw with. Clones are cheap.
#[derive(Clone, Debug)]
pub struct Gpu {
    /// Works with WebGPU's default limits and no features; see [`Gpu::USEFUL_FEATURES`].
    pub device: wgpu::Device,
    /// The device's queue.
    pub queue: wgpu::Queue,
}

impl Gpu {
    /// Request those of these that the adapter has. Without them, 16-bit and float data is filtered in the shader:
    /// as exactly, but several times slower.
    pub const USEFUL_FEATURES: wgpu::Features =
        wgpu::Features::TEXTURE_FORMAT_16BIT_NORM.union(wgpu::Features::FLOAT32_FILTERABLE);

    /// Whether the shaders run on the CPU.
    pub fn is_software(&self) -> bool {
        self.device.adapter_info().device_type == wgpu::DeviceType::Cpu
    }

    /// A zeroed buffer.
    pub fn buffer(&self, label: &str, size: u64, usage: wgpu::BufferUsages) -> wgpu::Buffer {
        self.device.create_buffer(&wgpu::BufferDescriptor {
            label: Some(label),
            size,
            usage,
            mapped_at_creation: false,
        })
    }

    /// A bind group whose bindings are numbered from 0.
    pub fn bind(&self, layout: &wgpu::BindGroupLayout, resources: &[wgpu::BindingResource<'_>]) -> wgpu::BindGroup {
        let entries = resources.iter().zip(0..).map(|(resource, binding)| (binding, resource.clone()));
        let entries: Vec<_> = entries.map(|(binding, resource)| wgpu::BindGroupEntry { binding, resource }).collect();
        self.device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries: &entries })
    }

    /// A layout for compute shaders, with bindings numbered from 0.
    pub fn layout(&self, label: &str, bindings: &[wgpu::BindingType]) -> wgpu::BindGroupLayout {
        let visibility = wgpu::ShaderStages::COMPUTE;
        let entries = bindings.iter().zip(0..);
        let entries: Vec<_> =
            entries.map(|(&ty, binding)| wgpu::BindGroupLayoutEntry { binding, visibility, ty, count: None }).collect();
        self.device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: Some(label), entries: &entries })
    }

    /// The binding type of a uniform buffer.
    pub const UNIFORM: wgpu::BindingType = Self::buffer_binding(wgpu::BufferBindingType::Uniform);
    /// The binding type of a storage buffer that is written.
    pub const STORAGE: wgpu::BindingType = Self::buffer_binding(wgpu::BufferBindingType::Storage { read_only: false });
    pub(crate) const READ_ONLY: wgpu::BindingType =
        Self::buffer_binding(wgpu::BufferBindingType::Storage { read_only: true });

    const fn buffer_binding(ty: wgpu::BufferBindingType) -> wgpu::BindingType {
        wgpu::BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None }
    }

    /// Creates resources of about `bytes`.
    ///
    /// # Errors
    /// If the device says at once that it has no room, as native ones do.
    pub fn allocate<T>(&self, bytes: u64, create: impl FnOnce() -> T) -> Result<T, PagingError> {
        let scope = self.device.push_error_scope(wgpu::ErrorFilter::OutOfMemory);
        let created = create();
        scope.pop().now_or_never().flatten().map_or(Ok(created), |_| Err(PagingError::OutOfMemory(bytes)))
    }

    /// Waits for all submitted work. In a browser it returns at once, and the awaiting is done by [`Readback`].
    ///
    /// # Errors
    /// If the device was lost.
    pub fn wait(&self) -> Result<(), PagingError> {
        let waited = self.device.poll(wgpu::PollType::wait_indefinitely());
        waited.map(drop).map_err(|error| PagingError::Device(error.to_string()))
    }
}

/// A buffer on its way back from the GPU.
pub struct Readback {
    buffer: wgpu::Buffer,
    len: u64,
    mapped: oneshot::Receiver<Result<(), wgpu::BufferAsyncError>>,
}

impl Readback {
    /// The usage of a buffer that is read back.
    pub const USAGE: wgpu::BufferUsages = wgpu::BufferUsages::MAP_READ.union(wgpu::BufferUsages::COPY_DST);

    /// Maps the first `len` bytes of a buffer once the encoder's work is done.
    pub fn new(encoder: &wgpu::CommandEncoder, buffer: &wgpu::Buffer, len: u64) -> Self {
        let (sender, mapped) = oneshot::channel();
        encoder.map_buffer_on_submit(buffer, wgpu::MapMode::Read, ..len, move |result| drop(sender.send(result)));
        Self { buffer: buffer.clone(), len, mapped }
    }

    /// Awaits the bytes, and leaves the buffer ready for another use. Someone must poll the device meanwhile.
    ///
    /// # Errors
    /// If the device was lost, or the encoder was dropped.
    pub async fn read<T>(&mut self, parse: impl FnOnce(&[u8]) -> T) -> Result<T, PagingError> {
        let failed =
            |error: &dyn std::fmt::Display| PagingError::Device(format!("a result did not come back ({error})"));
        (&mut self.mapped).await.map_err(|error| failed(&error))?.map_err(|error| failed(&error))?;
        let parsed = parse(&self.buffer.get_mapped_range(..self.len).map_err(|error| failed(&error))?);
        self.buffer.unmap();
        Ok(parsed)
    }

    pub(crate) fn into_buffer(self) -> wgpu::Buffer {
        self.buffer
    }
}
