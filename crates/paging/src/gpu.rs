//! The host's device, and the few things that every user of it needs.

use futures::channel::oneshot;
use glam::UVec2;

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
    /// as exactly, but several times slower. Compressed textures need the third, and the
    /// fourth makes 8-bit volumes quicker to upload.
    pub const USEFUL_FEATURES: wgpu::Features = wgpu::Features::TEXTURE_FORMAT_16BIT_NORM
        .union(wgpu::Features::FLOAT32_FILTERABLE)
        .union(wgpu::Features::TEXTURE_COMPRESSION_BC)
        .union(wgpu::Features::TEXTURE_ADAPTER_SPECIFIC_FORMAT_FEATURES);

    /// Whether the shaders run on the CPU.
    pub fn is_software(&self) -> bool {
        self.device.adapter_info().device_type == wgpu::DeviceType::Cpu
    }

    /// A uniform buffer that a `T` is written to.
    #[doc(hidden)]
    pub fn uniform<T>(&self, label: &str) -> wgpu::Buffer {
        self.buffer(label, size_of::<T>() as u64, wgpu::BufferUsages::UNIFORM | wgpu::BufferUsages::COPY_DST)
    }

    /// A zeroed buffer.
    #[doc(hidden)]
    pub fn buffer(&self, label: &str, size: u64, usage: wgpu::BufferUsages) -> wgpu::Buffer {
        self.device.create_buffer(&wgpu::BufferDescriptor {
            label: Some(label),
            size,
            usage,
            mapped_at_creation: false,
        })
    }

    /// A bind group whose bindings are numbered from 0. `None` leaves a number out.
    #[doc(hidden)]
    pub fn bind<'a>(
        &self,
        layout: &wgpu::BindGroupLayout,
        resources: impl IntoIterator<Item: Into<Option<wgpu::BindingResource<'a>>>>,
    ) -> wgpu::BindGroup {
        let entry =
            |(resource, binding)| Some(wgpu::BindGroupEntry { binding, resource: Into::<Option<_>>::into(resource)? });
        let entries: Vec<_> = resources.into_iter().zip(0..).filter_map(entry).collect();
        self.device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries: &entries })
    }

    /// A layout for compute and fragment shaders, with bindings numbered from 0. `None` leaves a number out.
    #[doc(hidden)]
    pub fn layout(
        &self,
        label: &str,
        bindings: impl IntoIterator<Item: Into<Option<wgpu::BindingType>>>,
    ) -> wgpu::BindGroupLayout {
        let visibility = wgpu::ShaderStages::COMPUTE | wgpu::ShaderStages::FRAGMENT;
        let entry = |(ty, binding)| {
            Some(wgpu::BindGroupLayoutEntry { binding, visibility, ty: Into::<Option<_>>::into(ty)?, count: None })
        };
        let entries: Vec<_> = bindings.into_iter().zip(0..).filter_map(entry).collect();
        self.device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: Some(label), entries: &entries })
    }

    /// A 2D texture that compute shaders can read and write, and that can be copied to and from.
    pub fn texture(&self, label: &str, size: UVec2, format: wgpu::TextureFormat) -> wgpu::Texture {
        use wgpu::TextureUsages as Usage;
        self.device.create_texture(&wgpu::TextureDescriptor {
            label: Some(label),
            size: wgpu::Extent3d { width: size.x, height: size.y, depth_or_array_layers: 1 },
            mip_level_count: 1,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format,
            usage: Usage::STORAGE_BINDING | Usage::TEXTURE_BINDING | Usage::COPY_SRC | Usage::COPY_DST,
            view_formats: &[],
        })
    }

    /// The binding type of a 2D texture that is written.
    #[doc(hidden)]
    pub const fn written(format: wgpu::TextureFormat) -> wgpu::BindingType {
        let (access, view_dimension) = (wgpu::StorageTextureAccess::WriteOnly, wgpu::TextureViewDimension::D2);
        wgpu::BindingType::StorageTexture { access, format, view_dimension }
    }

    /// The binding type of a 2D texture that is read.
    #[doc(hidden)]
    pub const fn sampled(sample_type: wgpu::TextureSampleType) -> wgpu::BindingType {
        wgpu::BindingType::Texture { sample_type, view_dimension: wgpu::TextureViewDimension::D2, multisampled: false }
    }

    /// The binding type of a 2D texture of floats or depths that is read without filtering.
    #[doc(hidden)]
    pub const LOADED: wgpu::BindingType = Self::sampled(wgpu::TextureSampleType::Float { filterable: false });
    /// The binding type of a uniform buffer.
    #[doc(hidden)]
    pub const UNIFORM: wgpu::BindingType = Self::buffer_binding(wgpu::BufferBindingType::Uniform);
    /// The binding type of a storage buffer that is written.
    #[doc(hidden)]
    pub const STORAGE: wgpu::BindingType = Self::buffer_binding(wgpu::BufferBindingType::Storage { read_only: false });
    /// The binding type of a storage buffer that is only read.
    #[doc(hidden)]
    pub const READ_ONLY: wgpu::BindingType = Self::buffer_binding(wgpu::BufferBindingType::Storage { read_only: true });

    const fn buffer_binding(ty: wgpu::BufferBindingType) -> wgpu::BindingType {
        wgpu::BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None }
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
