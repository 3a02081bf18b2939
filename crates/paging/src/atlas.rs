//! The pool of resident pages: one texture for all levels, and for a volume each page's cell maxima beside it.

use brickyard_pyramid::Region;
use brickyard_residency::Slot;
use brickyard_streaming::{PageData, TexelFormat, TexelType};
use futures::FutureExt;
use glam::{UVec2, UVec3};
use wgpu::{BufferUsages, Features, TextureFormat, TextureSampleType, TextureUsages};

use crate::{
    Gpu, PagingError,
    plan::{Plan, cell_bytes},
};

/// The texture format for such texels, and how a shader may read it on a device with these features.
pub(crate) fn format(texel: TexelFormat, features: Features) -> (TextureFormat, TextureSampleType) {
    use TextureFormat::*;
    let filtered = TextureSampleType::Float { filterable: true };
    let (formats, sample_type) = match texel.part {
        TexelType::Unorm8 if texel.compressed => ([Bc7RgbaUnorm; 3], filtered),
        TexelType::Unorm8 => ([R8Unorm, Rg8Unorm, Rgba8Unorm], filtered),
        TexelType::Unorm16 if features.contains(Features::TEXTURE_FORMAT_16BIT_NORM) => {
            ([R16Unorm, Rg16Unorm, Rgba16Unorm], filtered)
        }
        TexelType::Unorm16 => ([R16Uint, Rg16Uint, Rgba16Uint], TextureSampleType::Uint),
        TexelType::Float32 => (
            [R32Float, Rg32Float, Rgba32Float],
            TextureSampleType::Float { filterable: features.contains(Features::FLOAT32_FILTERABLE) },
        ),
    };
    (formats[texel.lanes.ilog2() as usize], sample_type)
}

/// Whether shaders can write such texels. Only an adapter can be asked, and a host gives none, so this tries.
pub(crate) fn is_writable(gpu: &Gpu, texel: TexelFormat) -> bool {
    let (format, sample_type) = format(texel, gpu.device.features());
    let scope = gpu.device.push_error_scope(wgpu::ErrorFilter::Validation);
    gpu.texture("trial", UVec2::ONE, format);
    scope.pop().now_or_never().is_some_and(|error| error.is_none()) && sample_type != TextureSampleType::Uint
}

pub(crate) struct Atlas {
    /// In slots along each axis.
    size: UVec3,
    pub(crate) texture: wgpu::Texture,
    pub(crate) cells: wgpu::Buffer,
}

impl Atlas {
    /// The smallest of the planned sizes that has this many slots.
    pub(crate) fn new(gpu: &Gpu, plan: &Plan, slots: u32) -> Result<Self, PagingError> {
        let size = plan.atlas_sizes.iter().copied().find(|size| size.element_product() >= slots);
        let size = size.ok_or_else(|| PagingError::Device(format!("slot {slots} is outside the atlas")))?;
        let (format, _) = format(plan.texel, gpu.device.features());
        let scattered = if plan.batch_pages > 0 { TextureUsages::STORAGE_BINDING } else { TextureUsages::empty() };
        let texture = wgpu::TextureDescriptor {
            label: Some("page atlas"),
            size: extent(plan.texels(size)),
            mip_level_count: 1,
            sample_count: 1,
            dimension: if plan.shape.is_flat() { wgpu::TextureDimension::D2 } else { wgpu::TextureDimension::D3 },
            format,
            usage: TextureUsages::TEXTURE_BINDING | TextureUsages::COPY_DST | TextureUsages::COPY_SRC | scattered,
            view_formats: &[if plan.shape.is_flat() { format.add_srgb_suffix() } else { format }],
        };
        let usage = BufferUsages::STORAGE | BufferUsages::COPY_DST | BufferUsages::COPY_SRC;
        gpu.allocate(bytes(plan, size), || Self {
            size,
            texture: gpu.device.create_texture(&texture),
            cells: gpu.buffer("cell maxima", Region::whole(size).count() * cell_bytes(plan.shape, plan.texel), usage),
        })
    }

    pub(crate) fn slots(&self) -> u32 {
        self.size.element_product()
    }

    pub(crate) fn bytes(&self, plan: &Plan) -> u64 {
        bytes(plan, self.size)
    }

    /// Moves to a size with at least this many slots, keeping every page in its place.
    pub(crate) fn grow(&mut self, gpu: &Gpu, plan: &Plan, slots: u32) -> Result<(), PagingError> {
        let old = std::mem::replace(self, Self::new(gpu, plan, slots)?);
        // Its own submission, since later uploads must land after the copy.
        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        encoder.copy_texture_to_texture(old.texture.as_image_copy(), self.texture.as_image_copy(), old.texture.size());
        encoder.copy_buffer_to_buffer(&old.cells, 0, &self.cells, 0, None);
        gpu.queue.submit([encoder.finish()]);
        Ok(())
    }

    /// All of it. As `srgb`, 8-bit colours are read as linear light.
    pub(crate) fn view(&self, plan: &Plan, srgb: bool) -> wgpu::TextureView {
        let format = srgb.then(|| self.texture.format().add_srgb_suffix());
        self.texture.create_view(&wgpu::TextureViewDescriptor {
            format,
            dimension: Some(dimension(plan)),
            ..Default::default()
        })
    }

    /// Uploads one page.
    pub(crate) fn write(&self, gpu: &Gpu, plan: &Plan, slot: Slot, page: &PageData) {
        let padded = plan.shape.padded();
        let [x, y, z] = (place(plan, slot) * padded).to_array();
        let target = wgpu::TexelCopyTextureInfo { origin: wgpu::Origin3d { x, y, z }, ..self.texture.as_image_copy() };
        let rows = padded.y / self.texture.format().block_dimensions().1;
        let bytes_per_row = Some(page.texels.as_bytes().len() as u32 / (rows * padded.z));
        let layout = wgpu::TexelCopyBufferLayout { offset: 0, bytes_per_row, rows_per_image: Some(rows) };
        gpu.queue.write_texture(target, page.texels.as_bytes(), layout, extent(padded));
        let cells = page.cells.as_bytes();
        if !cells.is_empty() {
            gpu.queue.write_buffer(&self.cells, u64::from(slot.0) * cells.len() as u64, cells);
        }
    }
}

pub(crate) fn dimension(plan: &Plan) -> wgpu::TextureViewDimension {
    if plan.shape.is_flat() { wgpu::TextureViewDimension::D2Array } else { wgpu::TextureViewDimension::D3 }
}

/// Where a slot lies, in slots along each axis.
pub(crate) fn place(plan: &Plan, Slot(slot): Slot) -> UVec3 {
    let grid = full_grid(plan);
    UVec3::new(slot % grid.x, slot / grid.x % grid.y, slot / (grid.x * grid.y))
}

pub(crate) fn full_grid(plan: &Plan) -> UVec3 {
    plan.atlas_sizes.last().copied().unwrap_or(UVec3::ONE)
}

pub(crate) fn bytes(plan: &Plan, size: UVec3) -> u64 {
    let texels = Region::whole(plan.texels(size)).count() * plan.texel.page_bytes(plan.shape);
    texels / Region::whole(plan.shape.padded()).count()
        + Region::whole(size).count() * cell_bytes(plan.shape, plan.texel)
}

fn extent(size: UVec3) -> wgpu::Extent3d {
    wgpu::Extent3d { width: size.x, height: size.y, depth_or_array_layers: size.z }
}
