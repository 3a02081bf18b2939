//! Draws data far larger than GPU memory through a page table and a fixed cache.
