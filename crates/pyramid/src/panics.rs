//! Decoding libraries panic on some damaged files. That is an error of the file, not of the program.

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
        let outer = IS_CONTAINED.replace(true);
        let polled = catch_unwind(AssertUnwindSafe(|| work.as_mut().poll(context)));
        IS_CONTAINED.set(outer);
        polled.unwrap_or_else(|panic| {
            let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref().copied());
            let cause = format!("its decoder failed, so it may be damaged: {}", text.unwrap_or("no cause was given"));
            Poll::Ready(Err(SourceError::new(place(), cause)))
        })
    })
    .await
}

/// For a program's panic hook: whether a panic on this thread will be reported as an error, and so needs no message.
pub fn is_contained() -> bool {
    IS_CONTAINED.get()
}
