//! Tells threads whether to read or to use what has been read, so that only a few reads are held at once.

use std::collections::VecDeque;

use parking_lot::{Condvar, Mutex};

pub struct Queue<T> {
    state: Mutex<State<T>>,
    changed: Condvar,
    max_held: usize,
}

struct State<T> {
    tasks: VecDeque<T>,
    held: usize,
    is_exhausted: bool,
    is_stopped: bool,
}

pub enum Turn<T> {
    /// Read something, which counts as held until it is [released](Queue::release).
    Read,
    Run(T),
}

impl<T> Queue<T> {
    pub fn new(max_held: usize) -> Self {
        let state = State { tasks: VecDeque::new(), held: 0, is_exhausted: false, is_stopped: false };
        Self { state: Mutex::new(state), changed: Condvar::new(), max_held }
    }

    /// Waits for something to do. `None` means that there will be nothing more.
    pub fn next(&self) -> Option<Turn<T>> {
        let mut state = self.state.lock();
        loop {
            if state.is_stopped || (state.is_exhausted && state.held == 0) {
                return None;
            }
            if let Some(task) = state.tasks.pop_front() {
                return Some(Turn::Run(task));
            }
            if !state.is_exhausted && state.held < self.max_held {
                state.held += 1;
                return Some(Turn::Read);
            }
            self.changed.wait(&mut state);
        }
    }

    pub fn push(&self, tasks: Vec<T>) {
        self.change(|state| state.tasks.extend(tasks));
    }

    pub fn release(&self) {
        self.change(|state| state.held -= 1);
    }

    /// Answers a turn to read: there is nothing left.
    pub fn exhaust(&self) {
        self.change(|state| (state.is_exhausted, state.held) = (true, state.held - 1));
    }

    /// Stops all threads when it is dropped, so that none waits for one that failed or panicked.
    pub fn stop_on_drop(&self) -> impl Drop {
        struct Guard<'a, T>(&'a Queue<T>);
        impl<T> Drop for Guard<'_, T> {
            fn drop(&mut self) {
                self.0.change(|state| state.is_stopped = true);
            }
        }
        Guard(self)
    }

    fn change(&self, change: impl FnOnce(&mut State<T>)) {
        change(&mut self.state.lock());
        self.changed.notify_all();
    }
}
