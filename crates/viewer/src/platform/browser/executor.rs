//! Runs tasks on a page's one thread, a few milliseconds at a time, so that it still takes input and paints.

use std::{
    cell::RefCell,
    task::{Poll, Waker},
    time::Duration,
};

use brickyard::{Executor, source::BoxFuture};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::spawn_local;
use web_time::Instant;

const SLICE: Duration = Duration::from_millis(3);

thread_local! {
    /// When the present slice began, and the tasks that wait for the next.
    static SLICES: RefCell<(Option<Instant>, Vec<Waker>)> = RefCell::default();
}

#[wasm_bindgen(raw_module = "./host.js")]
extern "C" {
    #[wasm_bindgen(js_name = nextTurn)]
    async fn next_turn();
}

pub struct Sliced;

impl Executor for Sliced {
    fn spawn(&self, mut task: BoxFuture<'static, ()>) {
        spawn_local(std::future::poll_fn(move |context| {
            if may_run(context.waker()) { task.as_mut().poll(context) } else { Poll::Pending }
        }));
    }
}

fn may_run(waker: &Waker) -> bool {
    SLICES.with_borrow_mut(|(began, waiting)| {
        let began = began.get_or_insert_with(|| {
            spawn_local(async {
                next_turn().await;
                SLICES.take().1.into_iter().for_each(Waker::wake);
            });
            Instant::now()
        });
        let is_spent = began.elapsed() > SLICE;
        waiting.extend(is_spent.then(|| waker.clone()));
        !is_spent
    })
}
