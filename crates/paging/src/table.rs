//! The GPU's copy of the page table.

use std::ops::Range;

use brickyard_residency::{Entry, Link};
use brickyard_streaming::TexelFormat;
use wgpu::BufferUsages;

use crate::{Gpu, PagingError, atlas, plan::Plan};

/// The other bits of the link are the index of the node's first entry.
pub(crate) const NODE_BIT: u32 = 1 << 31;
/// The other bits of the link are the slot's place, ten for each axis.
pub(crate) const SLOT_BIT: u32 = 1 << 30;

/// The words of an entry, as `table.wgsl` reads it.
fn entry_words(texel: TexelFormat) -> usize {
    if texel.lanes == 1 { 4 } else { 12 }
}

/// An entry and its count of votes.
pub(crate) fn entry_bytes(texel: TexelFormat) -> u64 {
    4 * (entry_words(texel) as u64 + 1)
}

pub(crate) struct Table {
    pub(crate) entries: wgpu::Buffer,
    pub(crate) votes: wgpu::Buffer,
}

impl Table {
    /// The smallest of the planned sizes that has this many entries.
    pub(crate) fn new(gpu: &Gpu, plan: &Plan, entries: usize) -> Result<Self, PagingError> {
        let mut sizes = plan.table_sizes.iter().map(|&nodes| u64::from(nodes) << plan.config.fan.element_sum());
        let len = sizes.find(|&len| len >= entries as u64);
        let len = len.ok_or_else(|| PagingError::Device(format!("entry {entries} is outside the page table")))?;
        gpu.allocate(len * entry_bytes(plan.texel), || Self {
            entries: gpu.buffer(
                "page table",
                len * 4 * entry_words(plan.texel) as u64,
                BufferUsages::STORAGE | BufferUsages::COPY_DST,
            ),
            votes: gpu.buffer("page votes", len * size_of::<u32>() as u64, BufferUsages::STORAGE),
        })
    }

    pub(crate) fn len(&self) -> usize {
        self.votes.size() as usize / size_of::<u32>()
    }

    pub(crate) fn bytes(&self) -> u64 {
        self.entries.size() + self.votes.size()
    }

    pub(crate) fn write(&self, gpu: &Gpu, plan: &Plan, entries: &[Entry], run: Range<u32>) {
        let pack = |entry: &Entry| {
            let link = match entry.link {
                Link::Absent => 0,
                Link::Node(node) => NODE_BIT | node << plan.config.fan.element_sum(),
                Link::Slot(slot) => {
                    let place = atlas::place(plan, slot);
                    SLOT_BIT | place.z << 20 | place.y << 10 | place.x
                }
            };
            let [min, max] = [entry.bounds.min, entry.bounds.max].map(|lanes| lanes.to_array().map(f32::to_bits));
            [[min[0], max[0], link, 0], min, max].into_iter().take(entry_words(plan.texel) / 4)
        };
        let packed: Vec<_> = entries[run.start as usize..run.end as usize].iter().flat_map(pack).collect();
        let offset = u64::from(run.start) * 4 * entry_words(plan.texel) as u64;
        gpu.queue.write_buffer(&self.entries, offset, bytemuck::cast_slice(&packed));
    }
}
