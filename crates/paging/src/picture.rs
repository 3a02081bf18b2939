//! Pictures, and reading them back from the GPU.

use glam::UVec2;

use crate::{Gpu, PagingError, Readback};

/// The format of a texture that is drawn into. It needs `STORAGE_BINDING` usage, and receives display values.
pub const TARGET_FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba8Unorm;
/// The format of a texture that receives distances.
pub const DEPTH_FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::R32Float;

/// Eight-bit display values.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Picture {
    /// In pixels.
    pub size: UVec2,
    /// Red, green, blue and alpha, row by row from the top. An exact picture's colours are not premultiplied.
    pub rgba: Vec<u8>,
}

impl Picture {
    /// Reads the top left of a texture that has four bytes a pixel, and `COPY_SRC` usage.
    ///
    /// # Errors
    /// If the device fails.
    pub async fn read(gpu: &Gpu, texture: &wgpu::Texture, size: UVec2) -> Result<Self, PagingError> {
        let pitch = (4 * size.x).next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT);
        let buffer = gpu.buffer("picture", u64::from(pitch) * u64::from(size.y), Readback::USAGE);
        let layout = wgpu::TexelCopyBufferLayout { offset: 0, bytes_per_row: Some(pitch), rows_per_image: None };
        let extent = wgpu::Extent3d { width: size.x, height: size.y, depth_or_array_layers: 1 };
        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        encoder.copy_texture_to_buffer(
            texture.as_image_copy(),
            wgpu::TexelCopyBufferInfo { buffer: &buffer, layout },
            extent,
        );
        let mut readback = Readback::new(&encoder, &buffer, buffer.size());
        gpu.queue.submit([encoder.finish()]);
        gpu.wait()?;
        let unpadded = |bytes: &[u8]| {
            bytes.chunks(pitch as usize).map(|row| &row[..4 * size.x as usize]).collect::<Vec<_>>().concat()
        };
        Ok(Self { size, rgba: readback.read(unpadded).await? })
    }

    /// A texture that can be drawn into and [read](Self::read).
    pub fn target(gpu: &Gpu, size: UVec2) -> wgpu::Texture {
        gpu.texture("picture", size, TARGET_FORMAT)
    }
}
