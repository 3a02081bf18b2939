//! The palettes of resident label pages. The GPU has their colours, and the ids stay here to be coloured anew.

use std::{ops::Range, sync::Arc};

use brickyard_residency::{Residency, Slot};
use range_alloc::RangeAllocator;
use rustc_hash::FxHashMap;
use wgpu::BufferUsages;

use crate::{Gpu, plan::Plan};

/// From a label's id to its packed colour, which is 0 if it does not show.
pub type Coloring = Arc<dyn Fn(u64) -> u32 + Send + Sync>;

pub(crate) struct Palettes {
    /// A word for each slot, and then the heap.
    pub(crate) buffer: wgpu::Buffer,
    heap: RangeAllocator<u32>,
    of_slot: FxHashMap<Slot, (Range<u32>, Vec<u64>)>,
    coloring: Coloring,
}

impl Palettes {
    pub(crate) fn new(gpu: &Gpu, plan: &Plan) -> Self {
        let first = if plan.palette_words == 0 { 1 } else { plan.config.slots };
        let end = first + plan.palette_words;
        Self {
            buffer: gpu.buffer("palettes", 4 * u64::from(end), BufferUsages::STORAGE | BufferUsages::COPY_DST),
            heap: RangeAllocator::new(first..end),
            of_slot: FxHashMap::default(),
            coloring: Arc::new(|_| 0),
        }
    }

    /// Room for a palette, made by evicting pages if need be.
    pub(crate) fn reserve(&mut self, len: usize, residency: &mut Residency) -> Option<Range<u32>> {
        if let Ok(room) = self.heap.allocate_range(len as u32) {
            return Some(room);
        }
        for (_, (room, _)) in self.of_slot.extract_if(|&slot, _| !residency.is_occupied(slot)) {
            self.heap.free_range(room);
        }
        loop {
            match self.heap.allocate_range(len as u32) {
                Ok(room) => return Some(room),
                Err(_) => self.vacate(residency.evict()?),
            }
        }
    }

    pub(crate) fn release(&mut self, room: Range<u32>) {
        self.heap.free_range(room);
    }

    /// Frees what a slot's last page held.
    pub(crate) fn vacate(&mut self, slot: Slot) {
        if let Some((room, _)) = self.of_slot.remove(&slot) {
            self.release(room);
        }
    }

    pub(crate) fn upload(&mut self, gpu: &Gpu, slot: Slot, room: Range<u32>, ids: Vec<u64>) {
        let mut colors = vec![0; ids.len()];
        let start = self.paint(room.start, &ids, &mut colors);
        gpu.queue.write_buffer(&self.buffer, 4 * u64::from(room.start), bytemuck::cast_slice(&colors));
        gpu.queue.write_buffer(&self.buffer, 4 * u64::from(slot.0), bytemuck::bytes_of(&start));
        self.of_slot.insert(slot, (room, ids));
    }

    pub(crate) fn recolor(&mut self, gpu: &Gpu, coloring: Coloring) {
        self.coloring = coloring;
        let mut words = vec![0; self.of_slot.values().map(|(room, _)| room.end as usize).fold(0, usize::max)];
        for (&Slot(slot), (room, ids)) in &self.of_slot {
            words[slot as usize] = self.paint(room.start, ids, &mut words[room.start as usize..]);
        }
        gpu.queue.write_buffer(&self.buffer, 0, bytemuck::cast_slice(&words));
    }

    /// Gives `start`, or 0 if no colour shows.
    fn paint(&self, start: u32, ids: &[u64], colors: &mut [u32]) -> u32 {
        colors.iter_mut().zip(ids).for_each(|(color, &id)| *color = (self.coloring)(id));
        if colors[..ids.len()].iter().any(|&color| color != 0) { start } else { 0 }
    }
}
