//! Waiting for the device, and finding out how it has failed.
//!
//! The device's callbacks are the host's, so nothing here sets one. A browser tells of faults only through them.

use std::{pin::pin, task::Poll};

use brickyard_pyramid::panics;
use bytesize::ByteSize;
use futures::FutureExt;
use wgpu::ErrorFilter;

use crate::{Gpu, PagingError};

const IN_BROWSER: bool = cfg!(target_family = "wasm");

impl Gpu {
    /// Whether the device was lost or destroyed, as far as it has noticed. In a browser it is always `false`.
    pub fn is_lost(&self) -> bool {
        // A lost device raises no errors, not even for a buffer without a usage.
        let refused = || self.buffer("probe", 0, wgpu::BufferUsages::empty());
        !IN_BROWSER && self.catch(ErrorFilter::Validation, refused).1.is_none()
    }

    /// Creates resources of about `bytes`.
    ///
    /// # Errors
    /// If the device has no room.
    #[doc(hidden)]
    pub fn allocate<T>(&self, bytes: u64, create: impl FnOnce() -> T) -> Result<T, PagingError> {
        let (created, error) = self.catch(ErrorFilter::OutOfMemory, create);
        error.map_or(Ok(created), |_| Err(PagingError::OutOfMemory(ByteSize(bytes).to_string())))
    }

    /// Does some work, and returns the errors that it causes on this thread, which wgpu would panic at. After an
    /// error, drop any encoder that the work has used.
    ///
    /// # Errors
    /// The device's, or else the work's own.
    pub fn guard<T, E: From<PagingError>>(&self, work: impl FnOnce() -> Result<T, E>) -> Result<T, E> {
        let ((result, invalid), short) =
            self.catch(ErrorFilter::OutOfMemory, || self.catch(ErrorFilter::Validation, work));
        // Each of these brings about those after it.
        Err(E::from(match (short, invalid) {
            (None, None) if result.is_ok() => return result,
            _ if self.is_lost() => PagingError::Lost,
            (Some(_), _) => PagingError::OutOfMemory("a picture's textures and buffers".into()),
            (_, Some(error)) => PagingError::Device(error.to_string().split_whitespace().collect::<Vec<_>>().join(" ")),
            (None, None) => return result,
        }))
    }

    /// As [`Self::guard`], for work that awaits. It is dropped at the first error.
    ///
    /// # Errors
    /// The device's, or else the work's own.
    pub async fn guard_async<T, E: From<PagingError>>(&self, work: impl Future<Output = Result<T, E>>) -> Result<T, E> {
        // Error scopes belong to a thread, on which other work may run between polls.
        let mut work = pin!(work);
        std::future::poll_fn(|context| self.guard(|| Ok::<_, E>(work.as_mut().poll(context)?))?.map(Ok)).await
    }

    fn catch<T>(&self, filter: ErrorFilter, work: impl FnOnce() -> T) -> (T, Option<wgpu::Error>) {
        let scope = (!IN_BROWSER).then(|| self.device.push_error_scope(filter));
        (work(), scope.and_then(|scope| scope.pop().now_or_never()?))
    }

    /// Lets the device report the work that it has done, and does not wait.
    ///
    /// # Errors
    /// If the device was lost.
    pub fn poll(&self) -> Result<(), PagingError> {
        self.maintain(wgpu::PollType::Poll)
    }

    /// Waits for all submitted work. In a browser it returns at once, and the awaiting is done by
    /// [`Readback`](crate::Readback).
    ///
    /// # Errors
    /// If the device was lost.
    pub fn wait(&self) -> Result<(), PagingError> {
        self.maintain(wgpu::PollType::wait_indefinitely())
    }

    /// As [`Self::wait`], and then yields once, so that a long picture can be cancelled by dropping its future.
    ///
    /// # Errors
    /// If the device was lost.
    #[doc(hidden)]
    pub async fn finish(&self) -> Result<(), PagingError> {
        self.wait()?;
        let mut has_yielded = false;
        std::future::poll_fn(|context| {
            if std::mem::replace(&mut has_yielded, true) {
                return Poll::Ready(Ok(()));
            }
            context.waker().wake_by_ref();
            Poll::Pending
        })
        .await
    }

    fn maintain(&self, how: wgpu::PollType) -> Result<(), PagingError> {
        // wgpu panics if this is where the driver reports a loss.
        match panics::catch(|| self.device.poll(how)) {
            _ if self.is_lost() => Err(PagingError::Lost),
            Ok(polled) => polled.map(drop).map_err(|error| PagingError::Device(error.to_string())),
            Err(panic) => Err(PagingError::Device(panic)),
        }
    }
}
