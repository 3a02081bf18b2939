//! Work that the interface starts, and does not wait for.

use brickyard::source::Shareable;
use eframe::egui;
use futures::{
    channel::oneshot,
    future::{Either, select},
};

use crate::platform;

const STOPPED: &str = "the work stopped unexpectedly";

/// A result on its way. Dropping it abandons the work.
pub struct Task<T>(oneshot::Receiver<Result<T, String>>);

/// Where a [`Task`]'s result is put.
pub struct Reply<T>(oneshot::Sender<Result<T, String>>, egui::Context);

impl<T> Task<T> {
    pub fn channel(ctx: &egui::Context) -> (Reply<T>, Self) {
        let (sender, receiver) = oneshot::channel();
        (Reply(sender, ctx.clone()), Self(receiver))
    }

    pub fn spawn<E: ToString>(
        ctx: &egui::Context,
        work: impl AsyncFnOnce() -> Result<T, E> + Shareable + 'static,
    ) -> Self
    where
        T: Shareable + 'static,
    {
        let (reply, task) = Self::channel(ctx);
        platform::spawn(async move || reply.answer(work()).await);
        task
    }

    #[cfg(not(target_family = "wasm"))]
    pub async fn wait(self) -> Result<T, String> {
        self.0.await.unwrap_or_else(|_| Err(STOPPED.into()))
    }

    /// Takes the result, and empties the slot, once there is one.
    pub fn take(slot: &mut Option<Self>) -> Option<Result<T, String>> {
        let result = slot.as_mut()?.0.try_recv().unwrap_or_else(|_| Some(Err(STOPPED.into())))?;
        *slot = None;
        Some(result)
    }
}

impl<T> Reply<T> {
    /// Does the work, for as long as its result is wanted.
    pub async fn answer<E: ToString>(mut self, work: impl Future<Output = Result<T, E>>) {
        let Either::Right((result, _)) = select(self.0.cancellation(), std::pin::pin!(work)).await else { return };
        self.0.send(result.map_err(|error| error.to_string())).ok();
        self.1.request_repaint();
    }
}
