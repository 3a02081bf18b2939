//! Replaces a buffer with a larger one. A driver can take tens of milliseconds to allocate or free a large buffer,
//! so both are left to the executor. Some drivers still hold up submissions from other threads meanwhile.

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering},
};

use brickyard_paging::{Gpu, PagingError};
use brickyard_streaming::Executor;
use parking_lot::Mutex;
use wgpu::BufferUsages;

pub(super) fn pool_buffer(gpu: &Gpu, bytes: u64) -> Result<wgpu::Buffer, PagingError> {
    let usage = BufferUsages::STORAGE | BufferUsages::COPY_SRC | BufferUsages::COPY_DST;
    gpu.allocate(bytes, || gpu.buffer("world", bytes, usage))
}

/// Whoever locks it first makes the buffer, so there is never more than one.
enum Successor {
    Wanted,
    Made(Result<wgpu::Buffer, PagingError>),
    Taken,
}

pub(super) struct Growth {
    gpu: Gpu,
    executor: Arc<dyn Executor>,
    /// With its size.
    successor: Option<(u64, Arc<Mutex<Successor>>)>,
    /// With whether the GPU is done with it.
    retired: Option<(wgpu::Buffer, Arc<AtomicBool>)>,
}

impl Growth {
    pub(super) fn new(gpu: &Gpu, executor: Arc<dyn Executor>) -> Self {
        Self { gpu: gpu.clone(), executor, successor: None, retired: None }
    }

    /// What it holds beside the buffer in use.
    pub(super) fn bytes(&self) -> u64 {
        self.successor.as_ref().map_or(0, |(bytes, _)| *bytes) + self.retired.as_ref().map_or(0, |(old, _)| old.size())
    }

    /// Asks for a buffer of this size, unless one is on its way. A request that `can_wait` lets the last step end first.
    pub(super) fn start(&mut self, bytes: u64, can_wait: bool) {
        if self.successor.is_some() || (can_wait && self.retired.is_some()) {
            return;
        }
        self.retired = None;
        let (gpu, successor) = (self.gpu.clone(), Arc::new(Mutex::new(Successor::Wanted)));
        self.successor = Some((bytes, successor.clone()));
        if can_wait {
            self.executor.spawn(Box::pin(async move {
                let mut successor = successor.lock();
                if matches!(*successor, Successor::Wanted) {
                    *successor = Successor::Made(pool_buffer(&gpu, bytes));
                }
            }));
        }
    }

    /// Copies `buffer` into its successor on the GPU and swaps them, if that is ready or `is_urgent`. Says if it did.
    pub(super) fn finish(&mut self, buffer: &mut wgpu::Buffer, is_urgent: bool) -> Result<bool, PagingError> {
        if let Some((old, _)) = self.retired.take_if(|(_, is_done)| is_done.load(Ordering::Acquire)) {
            self.executor.spawn(Box::pin(async move { drop(old) }));
        }
        let is_made =
            |successor: &Mutex<_>| successor.try_lock().is_some_and(|held| matches!(*held, Successor::Made(_)));
        let Some((bytes, successor)) = self.successor.take_if(|(_, successor)| is_urgent || is_made(successor)) else {
            return Ok(false);
        };
        let larger = match std::mem::replace(&mut *successor.lock(), Successor::Taken) {
            Successor::Made(made) => made?,
            _ => pool_buffer(&self.gpu, bytes)?,
        };
        let (mut encoder, is_done) =
            (self.gpu.device.create_command_encoder(&Default::default()), Arc::new(AtomicBool::new(false)));
        encoder.copy_buffer_to_buffer(buffer, 0, &larger, 0, None);
        self.retired = Some((std::mem::replace(buffer, larger), is_done.clone()));
        encoder.on_submitted_work_done(move || is_done.store(true, Ordering::Release));
        self.gpu.queue.submit([encoder.finish()]);
        Ok(true)
    }
}
