//! Decides which pages to load and which to evict, from what rays report.
//!
//! It keeps the master copy of the page table. It knows nothing of GPUs, files, threads or clocks, so all of its
//! promises are tested by simulation.

mod census;
mod coarsening;
mod exact;
mod loads;
mod policy;
mod pool;
mod table;

pub use brickyard_pyramid::Bounds;
pub use census::PageState;
pub use exact::Batch;
pub use policy::{Admission, Config, Feedback, Readiness, Request, Residency};
pub use table::{Block, Content, Entry, Full, Link, Root, Slot};
