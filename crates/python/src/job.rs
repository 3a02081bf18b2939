//! Runs work on a thread of its own, while the caller's thread, without the GIL, shows progress and heeds Ctrl-C.

use std::{
    cell::Cell,
    panic::{AssertUnwindSafe, catch_unwind},
    pin::pin,
    sync::{
        Arc, OnceLock,
        atomic::{AtomicBool, Ordering},
        mpsc::{self, Sender},
    },
    task::Poll,
    time::Duration,
};

use brickyard::native;
use futures::task::AtomicWaker;
use parking_lot::{Condvar, Mutex};
use pyo3::{
    exceptions::{PyKeyboardInterrupt, PyRuntimeError},
    prelude::*,
};

const TICK: Duration = Duration::from_millis(50);
/// How long interrupted work is given to let go of its files. What is stuck in a read is left to end by itself.
const GRACE: Duration = Duration::from_millis(500);

/// A callable that is told the fraction done, or `None`.
pub type Progress<'py> = Option<Bound<'py, PyAny>>;

/// What the two threads share.
#[derive(Default)]
pub struct Job {
    pub stop: Arc<AtomicBool>,
    done: Mutex<f64>,
    waker: AtomicWaker,
}

impl Job {
    pub fn report(&self, done: f64) {
        *self.done.lock() = done;
    }

    /// Polls a future to its end, or drops it when the job is stopped.
    pub fn block_on<T>(&self, future: impl Future<Output = PyResult<T>>) -> PyResult<T> {
        let mut future = pin!(future);
        native::block_on(std::future::poll_fn(|context| {
            self.waker.register(context.waker());
            match self.stop.load(Ordering::SeqCst) {
                true => Poll::Ready(Err(PyKeyboardInterrupt::new_err(()))),
                false => future.as_mut().poll(context),
            }
        }))
    }
}

/// A thread that serves one of Python's from call to call, since starting one takes longer than a small picture.
struct Worker {
    tasks: Sender<Box<dyn FnOnce() + Send>>,
    process: u32,
}

thread_local! {
    /// One that was interrupted does not come back here, since it may still be busy.
    static IDLE: Cell<Option<Worker>> = const { Cell::new(None) };
}

impl Worker {
    fn take() -> PyResult<Self> {
        let process = std::process::id();
        match IDLE.take() {
            Some(idle) if idle.process == process => return Ok(idle),
            // A fork has its channel but not its thread.
            inherited => std::mem::forget(inherited),
        }
        let (tasks, queue) = mpsc::channel::<Box<dyn FnOnce() + Send>>();
        // Composing shaders recurses deeply, so it gets what a main thread has.
        let thread = std::thread::Builder::new().name("brickyard".into()).stack_size(8 << 20);
        thread.spawn(move || queue.into_iter().for_each(|task| task()))?;
        Ok(Self { tasks, process })
    }
}

pub fn run<T: Send + 'static>(
    py: Python<'_>,
    progress: Progress<'_>,
    work: impl FnOnce(&Job) -> PyResult<T> + Send + 'static,
) -> PyResult<T> {
    let shared = Arc::new((Job::default(), Mutex::new(None), Condvar::new()));
    let theirs = shared.clone();
    let worker = Worker::take()?;
    let task = Box::new(move || {
        let (job, outcome, ended) = &*theirs;
        let result = catch_unwind(AssertUnwindSafe(|| work(job))).unwrap_or_else(|panic| {
            let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref().copied());
            Err(PyRuntimeError::new_err(format!("brickyard failed: {}", text.unwrap_or("for no stated reason"))))
        });
        *outcome.lock() = Some(result);
        ended.notify_one();
    });
    worker.tasks.send(task).map_err(|_| PyRuntimeError::new_err("brickyard's thread has ended"))?;
    let (job, outcome, ended) = &*shared;
    let wait = |time| {
        py.detach(|| {
            let mut outcome = outcome.lock();
            ended.wait_while_for(&mut outcome, |outcome| outcome.is_none(), time);
            outcome.take()
        })
    };
    loop {
        if let Some(result) = wait(TICK) {
            IDLE.set(Some(worker));
            return result;
        }
        let done = *job.done.lock();
        let tell = |()| progress.as_ref().map(|progress| progress.call1((done,))).transpose();
        if let Err(interruption) = py.check_signals().and_then(tell) {
            job.stop.store(true, Ordering::SeqCst);
            job.waker.wake();
            wait(GRACE);
            return Err(interruption);
        }
    }
}

/// Comes before whatever needs threads that outlive a call: a device's, the network's, or those that edit worlds.
/// A fork has none of them, and would wait for them for ever.
pub fn refuse_fork() -> PyResult<()> {
    static OWNER: OnceLock<u32> = OnceLock::new();
    let problem = "this process was forked after brickyard had started its threads; use the start method \"spawn\"";
    let is_owner = *OWNER.get_or_init(std::process::id) == std::process::id();
    is_owner.then_some(()).ok_or_else(|| PyRuntimeError::new_err(problem))
}
