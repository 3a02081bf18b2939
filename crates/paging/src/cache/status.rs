//! What a cache tells about itself.

use super::PageCache;
use crate::Census;

/// How far a cache has got with the current view.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct CacheStatus {
    /// Whether every ray has something to draw, however coarse.
    pub has_floor: bool,
    /// Whether the view has been drawn with every page that it wants. Nothing more is loaded until it changes.
    pub settled: bool,
    /// The levels of detail given up to fit the budget.
    pub coarsening: f32,
    /// The pages in the atlas.
    pub resident_pages: u32,
    /// The pages that are queued or loading.
    pub pending_pages: usize,
    /// The pages loaded so far.
    pub loaded_pages: u64,
    /// All that counts against the GPU memory budget.
    pub gpu_bytes: u64,
    /// The page table's part of that.
    pub table_bytes: u64,
}

impl PageCache {
    /// How far it has got.
    pub fn status(&self) -> CacheStatus {
        CacheStatus {
            has_floor: self.residency.has_floor(),
            settled: self.residency.is_settled(),
            coarsening: self.residency.coarsening(),
            resident_pages: self.residency.resident(),
            pending_pages: self.residency.pending(),
            loaded_pages: self.loaded,
            gpu_bytes: self.atlas.bytes(&self.plan)
                + self.uploads.bytes()
                + self.table.bytes()
                + self.reports.bytes()
                + self.directory.as_ref().map_or(0, wgpu::Buffer::size)
                + self.palettes.buffer.size(),
            table_bytes: self.table.bytes(),
        }
    }

    /// Which pages it holds and wants.
    pub fn census(&self) -> Census {
        Census { slots: Some(self.slots()), layers: self.layers.census(), pages: self.residency.pages().collect() }
    }

    /// What the readers of its layers hold in RAM.
    pub fn cached_bytes(&self) -> u64 {
        let mut readers: Vec<_> = self.layers.shown.values().map(|shown| &shown.layer.reader).collect();
        readers.sort_by_key(|reader| std::ptr::from_ref(reader.dataset()));
        readers.dedup();
        readers.iter().map(|reader| reader.cached_bytes()).sum()
    }
}
