//! Pictures, and reading them back from the GPU.

use glam::UVec2;
use wgpu::TextureUsages;

use crate::{Gpu, PagingError, Readback};

/// The format of a texture that is drawn into. It needs `STORAGE_BINDING` usage, and receives display values.
pub const TARGET_FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba8Unorm;
/// The format of a texture that receives distances.
pub const DEPTH_FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::R32Float;

/// The most pixels along one side of a picture.
pub const MAX_PICTURE_SIDE: u32 = 32768;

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
        gpu.finish().await?;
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

/// Checks that a host's texture can be written in this format or, without one, read.
///
/// # Errors
/// What it should have been, in words for the user.
pub fn check_target(
    name: &str,
    given: &wgpu::TextureView,
    format: Option<wgpu::TextureFormat>,
    size: UVec2,
) -> Result<(), String> {
    let (texture, usage) =
        (given.texture(), format.map_or(TextureUsages::TEXTURE_BINDING, |_| TextureUsages::STORAGE_BINDING));
    let fits = UVec2::new(texture.width(), texture.height()).cmpge(size).all() && texture.sample_count() == 1;
    let suits = fits && texture.usage().contains(usage) && format.is_none_or(|format| texture.format() == format);
    let kind = || format.map_or("bindable".into(), |format| format!("{format:?} storage"));
    suits
        .then_some(())
        .ok_or_else(|| format!("the {name} must be a single-sampled {} texture as large as the view", kind()))
}

/// Checks a picture's size.
///
/// # Errors
/// What is wrong, in words for the user.
pub fn check_size(size: UVec2) -> Result<(), String> {
    let fits = size.min_element() > 0 && size.max_element() <= MAX_PICTURE_SIDE;
    fits.then_some(())
        .ok_or_else(|| format!("a picture has 1 to {MAX_PICTURE_SIDE} pixels a side, not {}x{}", size.x, size.y))
}

/// Checks a picture's size and background.
///
/// # Errors
/// What is wrong, in words for the user.
pub fn check_picture(size: UVec2, background: [f32; 4]) -> Result<(), String> {
    check_size(size)?;
    let are_fractions = background.iter().all(|part| (0.0..=1.0).contains(part));
    are_fractions.then_some(()).ok_or("the parts of background must be from 0 to 1".into())
}

/// Checks that a picture has this pixel.
///
/// # Errors
/// What is wrong, in words for the user.
pub fn check_pixel(pixel: UVec2, size: UVec2) -> Result<(), String> {
    pixel
        .cmplt(size)
        .all()
        .then_some(())
        .ok_or_else(|| format!("pixel {}, {} is outside the picture", pixel.x, pixel.y))
}
