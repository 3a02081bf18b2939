//! How a stage goes on when its device is lost or runs out of memory.

use super::{AnyRenderer, Stage};
use crate::{Error, Gpu};

/// Below this, it is not the budget that is to blame.
const LEAST_GPU_MEMORY: u64 = 4 << 20;
/// The devices that may be lost over one picture.
#[cfg(feature = "native")]
const MOST_LOSSES: u32 = 4;

#[derive(Default)]
pub(super) struct Faults {
    survived: u32,
    /// Since the last finished picture.
    pub(super) losses: u32,
    #[cfg(feature = "native")]
    replaces_device: bool,
}

impl Stage {
    /// Lets it open another device when its own is lost. That suits a program that shares nothing with it on the GPU.
    #[cfg(feature = "native")]
    pub fn replacing_lost_devices(mut self) -> Self {
        self.faults.replaces_device = true;
        self
    }

    /// The device that it draws with now.
    pub fn gpu(&self) -> &Gpu {
        &self.gpu
    }

    /// Its budget on the GPU, which faults may have lowered.
    pub fn gpu_memory(&self) -> u64 {
        self.options.gpu_memory
    }

    /// How often it has gone on after a lost device or a failed allocation.
    pub fn recoveries(&self) -> u32 {
        self.faults.survived
    }

    /// Drops what it holds on the GPU, which an error may have left incomplete. Views and a world's edits stay good.
    pub fn reset(&mut self) {
        match &mut self.renderer {
            // Its cache in RAM is shared with every survey that was given out.
            Some(AnyRenderer::Volume(renderer)) => renderer.move_to(&self.gpu, self.options.gpu_memory),
            other => *other = None,
        }
    }

    /// Goes on with another device, since its own was lost. A [`Refiner`](crate::Refiner) has to be made anew.
    pub fn move_to(&mut self, gpu: &Gpu) {
        // A device is also lost when it has no memory for an upload, so a second loss halves the budget.
        if self.faults.losses > 0 {
            self.halve_budget();
        }
        (self.faults.losses, self.faults.survived) = (self.faults.losses + 1, self.faults.survived + 1);
        self.gpu = gpu.clone();
        self.reset();
    }

    /// Makes it worth trying again after an error. [`Error::OutOfGpuMemory`] halves the budget, and
    /// [`Error::DeviceLost`] opens another device, if the stage may.
    ///
    /// # Errors
    /// The error itself, if nothing can be done about it.
    pub fn recover(&mut self, error: Error) -> Result<(), Error> {
        match error {
            Error::OutOfGpuMemory(_) if self.halve_budget() => {
                self.faults.survived += 1;
                self.reset();
                // Memory is freed only once all that is queued for it has run. A loss will show at the next frame.
                self.gpu.guard(|| (self.gpu.queue.submit([]), self.gpu.wait()).1).ok();
            }
            #[cfg(feature = "native")]
            Error::DeviceLost if self.faults.replaces_device && self.faults.losses < MOST_LOSSES => {
                self.reset();
                let opened = crate::native::block_on(crate::native::replace_gpu(&self.gpu));
                self.move_to(&opened.map_err(|cause| Error::Machine(format!("{error}, and {cause}")))?);
            }
            _ => return Err(error),
        }
        Ok(())
    }

    fn halve_budget(&mut self) -> bool {
        let has_room = self.options.gpu_memory >= 2 * LEAST_GPU_MEMORY;
        self.options.gpu_memory >>= u32::from(has_room);
        has_room
    }

    /// Repeats some work for as long as the stage recovers from its errors.
    pub(super) async fn persist<T>(
        &mut self,
        mut work: impl AsyncFnMut(&mut Self) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let (budget, mut fault) = (self.options.gpu_memory, None);
        let failure = loop {
            let gpu = self.gpu.clone();
            let error = match gpu.guard_async(work(self)).await {
                Ok(done) => {
                    self.faults.losses = 0;
                    return Ok(done);
                }
                Err(error) => error,
            };
            match self.recover(error.clone()) {
                Ok(()) => fault = Some(error),
                // The user did not choose that budget.
                Err(error @ Error::Budget(_)) => break fault.unwrap_or(error),
                Err(error) => break error,
            }
        };
        (self.options.gpu_memory, self.faults.losses) = (budget, 0);
        if !matches!(failure, Error::Scene(_)) {
            self.reset();
        }
        Err(failure)
    }
}
