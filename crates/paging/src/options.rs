//! The budgets and threads that a renderer is given.

use std::sync::Arc;

use brickyard_streaming::{Executor, LevelCache};

/// What a renderer may use.
#[derive(Clone)]
#[non_exhaustive]
pub struct Options {
    /// A hard ceiling on the bytes of pages, tables and skip data on the GPU. Frame targets are counted apart.
    pub gpu_memory: u64,
    /// A hard ceiling on the bytes of decoded data in RAM.
    pub ram: u64,
    /// Where reading and decoding run.
    pub executor: Arc<dyn Executor>,
    /// Where levels that were slow to derive are kept for later runs. By default, nowhere.
    pub level_cache: Option<Arc<dyn LevelCache>>,
    /// Whether a volume takes at once the GPU memory that it could come to need. Some drivers stop every thread's
    /// frames while they allocate, so a window then pauses once and not at each step of growth.
    pub reserves: bool,
}

impl Options {
    /// Budgets in bytes, and the host's executor.
    pub fn new(gpu_memory: u64, ram: u64, executor: Arc<dyn Executor>) -> Self {
        Self { gpu_memory, ram, executor, level_cache: None, reserves: false }
    }
}
