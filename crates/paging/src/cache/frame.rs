//! What a frame's shaders are given, and what they leave behind.

use bytemuck::{Pod, Zeroable};
use glam::Vec3;
use wgpu::BindingResource;

use super::PageCache;
use crate::{PagingError, atlas, table::Table};

/// `Cache` in `table.wgsl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Uniform {
    pub(crate) texel_size: Vec3,
    pub(crate) frame: u32,
    pub(crate) slots_per_row: u32,
    pub(crate) slots_per_layer: u32,
    pub(crate) nodes_at: u32,
    pub(crate) requests_at: u32,
    pub(crate) request_room: u32,
    pub(crate) entries: u32,
    padding: [u32; 2],
}

impl PageCache {
    /// Uploads the entries that changed.
    ///
    /// # Errors
    /// If the device is out of memory.
    pub fn begin_frame(&mut self) -> Result<(), PagingError> {
        let (frame, mut runs) = self.residency.commit();
        let entries = self.residency.entries();
        if entries.len() > self.table.len() {
            self.table = Table::new(&self.gpu, &self.plan, entries.len())?;
            self.bind_group = None;
            runs = std::iter::once(0..entries.len() as u32).collect();
        }
        runs.into_iter().for_each(|run| self.table.write(&self.gpu, &self.plan, entries, run));
        self.uploads.flush((&self.gpu, &self.plan, &self.atlas))?;
        (self.frame, self.uploaded_bytes, self.moves) = (frame, 0, false);

        let (grid, size) = (atlas::full_grid(&self.plan), self.atlas.texture.size());
        let uniform = Uniform {
            texel_size: 1.0 / Vec3::new(size.width as f32, size.height as f32, size.depth_or_array_layers as f32),
            // Never 0, which is the stamp of a fresh entry.
            frame: frame as u32 | 1 << 31,
            slots_per_row: grid.x,
            slots_per_layer: grid.x * grid.y,
            nodes_at: self.reports.offsets[0],
            requests_at: self.reports.offsets[1],
            request_room: self.reports.room,
            entries: entries.len() as u32,
            padding: [0; 2],
        };
        self.gpu.queue.write_buffer(&self.uniform, 0, bytemuck::bytes_of(&uniform));
        Ok(())
    }

    /// What the paging modules expect as their group. It may differ from frame to frame.
    pub fn bind_group(&mut self) -> wgpu::BindGroup {
        let create = || {
            let [view, last_view] = [false, self.plan.shape.is_flat()].map(|srgb| self.atlas.view(&self.plan, srgb));
            let buffers = [
                &self.uniform,
                &self.table.entries,
                &self.table.votes,
                self.directory.as_ref().unwrap_or(&self.atlas.cells),
            ];
            let mut resources = buffers.map(wgpu::Buffer::as_entire_binding).to_vec();
            resources.extend([BindingResource::TextureView(&view), BindingResource::Sampler(&self.sampler)]);
            resources.push(match self.plan.shape.is_flat() {
                true => BindingResource::TextureView(&last_view),
                false => self.palettes.buffer.as_entire_binding(),
            });
            resources.extend(self.ruler.as_ref().map(BindingResource::TextureView));
            self.gpu.bind(&self.layout, resources)
        };
        self.bind_group.get_or_insert_with(create).clone()
    }

    /// Gathers the feedback of the passes encoded since [`Self::begin_frame`].
    pub fn end_frame(&mut self, encoder: &mut wgpu::CommandEncoder) {
        let bind_group = self.bind_group();
        self.reports.gather(encoder, &bind_group, self.frame, self.residency.entries().len() as u32);
    }
}
