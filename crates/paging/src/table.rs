//! The GPU's copy of the page table.

use std::ops::Range;

use brickyard_residency::{Entry, Link};
use wgpu::BufferUsages;

use crate::{Gpu, PagingError, atlas, plan::Plan};

/// Bounds, link and stamp, as `table.wgsl` reads them.
type Packed = [u32; 4];
/// An entry and its count of votes.
pub(crate) const ENTRY_BYTES: u64 = (size_of::<Packed>() + size_of::<u32>()) as u64;
/// The other bits of the link are the index of the node's first entry.
pub(crate) const NODE_BIT: u32 = 1 << 31;
/// The other bits of the link are the slot's place, ten for each axis.
pub(crate) const SLOT_BIT: u32 = 1 << 30;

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
        gpu.allocate(len * ENTRY_BYTES, || Self {
            entries: gpu.buffer(
                "page table",
                len * size_of::<Packed>() as u64,
                BufferUsages::STORAGE | BufferUsages::COPY_DST,
            ),
            votes: gpu.buffer("page votes", len * size_of::<u32>() as u64, BufferUsages::STORAGE),
        })
    }

    pub(crate) fn len(&self) -> usize {
        self.votes.size() as usize / size_of::<u32>()
    }

    pub(crate) fn bytes(&self) -> u64 {
        self.len() as u64 * ENTRY_BYTES
    }

    pub(crate) fn write(&self, gpu: &Gpu, plan: &Plan, entries: &[Entry], run: Range<u32>) {
        let pack = |entry: &Entry| -> Packed {
            let link = match entry.link {
                Link::Absent => 0,
                Link::Node(node) => NODE_BIT | node << plan.config.fan.element_sum(),
                Link::Slot(slot) => {
                    let place = atlas::place(plan, slot);
                    SLOT_BIT | place.z << 20 | place.y << 10 | place.x
                }
            };
            [entry.bounds.min.to_bits(), entry.bounds.max.to_bits(), link, 0]
        };
        let packed: Vec<_> = entries[run.start as usize..run.end as usize].iter().map(pack).collect();
        gpu.queue.write_buffer(
            &self.entries,
            u64::from(run.start) * size_of::<Packed>() as u64,
            bytemuck::cast_slice(&packed),
        );
    }
}
