//! Decoding libraries panic on some damaged files, and wgpu on some faults of a device. Those are errors to report.

use std::{
    cell::Cell,
    future::poll_fn,
    panic::{AssertUnwindSafe, catch_unwind},
    pin::pin,
    task::Poll,
};

use crate::SourceError;

thread_local! {
    static IS_CONTAINED: Cell<bool> = const { Cell::new(false) };
}

/// Runs `work`, and turns a panic in it into an error about `place`.
///
/// # Errors
/// If it fails or panics.
pub async fn contain<T>(
    place: impl Fn() -> String,
    work: impl Future<Output = Result<T, SourceError>>,
) -> Result<T, SourceError> {
    let mut work = pin!(work);
    poll_fn(move |context| {
        catch(|| work.as_mut().poll(context)).unwrap_or_else(|text| {
            let cause = format!("its decoder failed, so it may be damaged: {text}");
            Poll::Ready(Err(SourceError::new(place(), cause)))
        })
    })
    .await
}

/// Runs `work`, for a caller who will report a panic in it.
///
/// # Errors
/// What the panic said.
pub fn catch<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    let outer = IS_CONTAINED.replace(true);
    let outcome = catch_unwind(AssertUnwindSafe(work));
    IS_CONTAINED.set(outer);
    outcome.map_err(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref().copied());
        text.unwrap_or("no cause was given").into()
    })
}

/// Keeps the program's panic hook from printing the panics that are caught here. It is for a program to call, once.
pub fn hush() {
    let usual = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        if !IS_CONTAINED.get() {
            usual(panic);
        }
    }));
}
