//! Uploads many pages of a volume at once.
//!
//! One by one, a driver takes longer over each copy into a 3D texture than over its bytes, and a single core writes
//! slowly to a card's memory. So all cores fill one buffer, and a shader moves its pages to their slots.
//! The filling is waited for, since wgpu frees mapped memory at any moment after a device is lost.

use brickyard_pyramid::{PageShape, Region};
use brickyard_residency::Slot;
use brickyard_streaming::{PageData, TexelFormat, TexelType};
use glam::UVec2;
use wgpu::{BindingResource, BufferSize, BufferUsages, WriteOnly, util::StagingBelt};

use crate::{
    Gpu, PagingError, Shader,
    atlas::{self, Atlas},
    dispatch_workgroups, parallel,
    plan::{Plan, cell_bytes},
};

const GROUP: u32 = 256;
const HEADER: usize = 16;
/// Records are whole pieces, since only a slice of a fixed length can be handed to another thread.
const PIECE: usize = 4096;

/// A page's size in a batch.
pub(crate) fn record_bytes(shape: PageShape, texel: TexelFormat) -> u64 {
    (HEADER as u64 + cell_bytes(shape, texel) + texel.page_bytes(shape)).next_multiple_of(PIECE as u64)
}

/// The shader `paging::scatter`, for such pages.
pub fn scatter_shader(shape: PageShape, texel: TexelFormat) -> Shader {
    Shader::paging(shape, texel, wgpu::Features::empty())
        .module("paging::scatter", include_str!("shader/scatter.wgsl"))
        .constant("SCATTER_GROUP", GROUP)
        .constant("CELL_WORDS", format_args!("{}u", cell_bytes(shape, texel) / 4))
        .constant("RECORD_WORDS", format_args!("{}u", record_bytes(shape, texel) / 4))
        .constant("TEXEL_BITS", format_args!("{}u", 8 * texel.part.bytes() as u32 * texel.lanes))
        .flag("BYTES", texel.part == TexelType::Unorm8)
        .flag("SHORTS", texel.part == TexelType::Unorm16)
}

pub(crate) struct Scatter {
    layout: wgpu::BindGroupLayout,
    pipeline: wgpu::ComputePipeline,
    records: wgpu::Buffer,
    belt: StagingBelt,
}

impl Scatter {
    pub(crate) fn new(gpu: &Gpu, plan: &Plan) -> Result<Self, PagingError> {
        let (format, _) = atlas::format(plan.texel, gpu.device.features());
        let (access, view_dimension) = (wgpu::StorageTextureAccess::WriteOnly, wgpu::TextureViewDimension::D3);
        let atlas = wgpu::BindingType::StorageTexture { access, format, view_dimension };
        let (layout, bytes) = (gpu.layout("scatter pages", [Gpu::READ_ONLY, Gpu::STORAGE, atlas]), plan.batch_bytes());
        let usage = BufferUsages::STORAGE | BufferUsages::COPY_DST;
        Ok(Self {
            pipeline: scatter_shader(plan.shape, plan.texel).pipeline(gpu, "paging::scatter", &[&layout])?,
            layout,
            records: gpu.allocate(bytes, || gpu.buffer("page uploads", bytes, usage))?,
            belt: StagingBelt::new(gpu.device.clone(), bytes),
        })
    }

    pub(crate) fn bytes(&self) -> u64 {
        self.records.size()
    }

    /// Submits at most a batch of pages, each for another slot.
    pub(crate) fn send(
        &mut self,
        gpu: &Gpu,
        plan: &Plan,
        atlas: &Atlas,
        pages: Vec<(Slot, PageData)>,
    ) -> Result<(), PagingError> {
        let (record, count) = (record_bytes(plan.shape, plan.texel), pages.len() as u32);
        let Some(size) = BufferSize::new(record * u64::from(count)) else { return Ok(()) };
        let staged = gpu.allocate(size.get(), || {
            let slice = self.belt.allocate(size, BufferSize::MIN);
            (slice.get_mapped_range_mut(), slice.buffer().clone(), slice.offset())
        })?;
        let (Ok(mut view), buffer, offset) = staged else { return Err(PagingError::Lost) };
        let mut pieces = view.slice(..).into_chunks::<PIECE>().0.into_iter();
        let rooms = pages.into_iter().map(|page| (page, pieces.by_ref().take(record as usize / PIECE).collect()));
        parallel::map(rooms.collect(), |((slot, page), room)| {
            let header = atlas::place(plan, slot).extend(slot.0);
            fill(room, [bytemuck::bytes_of(&header), page.cells.as_bytes(), page.texels.as_bytes()]);
        });
        drop(view);

        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        encoder.copy_buffer_to_buffer(&buffer, offset, &self.records, 0, size.get());
        self.belt.finish_and_recall_on_submit(&encoder);
        let texture = atlas.view(plan, false);
        let buffers = [&self.records, &atlas.cells].map(wgpu::Buffer::as_entire_binding);
        let group = gpu.bind(&self.layout, buffers.into_iter().chain([BindingResource::TextureView(&texture)]));
        let workgroups = UVec2::new((Region::whole(plan.shape.padded()).count() as u32).div_ceil(GROUP), count);
        dispatch_workgroups(&mut encoder, "scatter pages", &self.pipeline, &[&group], workgroups);
        gpu.queue.submit([encoder.finish()]);
        Ok(())
    }
}

/// Writes the parts back to back.
fn fill(room: Vec<WriteOnly<'_, [u8; PIECE]>>, mut parts: [&[u8]; 3]) {
    for mut piece in room.into_iter().map(WriteOnly::<[u8]>::from) {
        for part in &mut parts {
            let (now, later) = part.split_at(part.len().min(piece.len()));
            let (mut target, rest) = piece.split_at(now.len());
            target.copy_from_slice(now);
            (piece, *part) = (rest, later);
        }
    }
}
