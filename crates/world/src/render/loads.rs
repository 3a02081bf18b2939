//! Blocks on their way into RAM.

use std::sync::Arc;

use brickyard_streaming::Executor;
use futures::{FutureExt, channel::oneshot};
use rustc_hash::FxHashMap;

use crate::{
    error::Result,
    store::{Fetched, Store},
    voxels::BlockKey,
};

pub(super) struct Loads {
    executor: Arc<dyn Executor>,
    running: FxHashMap<BlockKey, oneshot::Receiver<Fetched>>,
}

impl Loads {
    pub(super) fn new(executor: Arc<dyn Executor>) -> Self {
        Self { executor, running: FxHashMap::default() }
    }

    pub(super) fn len(&self) -> usize {
        self.running.len()
    }

    /// Starts loading a block, unless it is empty or in RAM. Says whether it has to be waited for.
    pub(super) fn start(&mut self, store: &mut Store, key: BlockKey) -> bool {
        let Some(fetch) = store.fetch(key) else { return false };
        self.running.entry(key).or_insert_with(|| {
            let (sender, receiver) = oneshot::channel();
            self.executor.spawn(Box::pin(async move {
                if !sender.is_canceled() {
                    sender.send(fetch.run(key)).ok();
                }
            }));
            receiver
        });
        true
    }

    pub(super) fn cancel(&mut self, is_unwanted: impl Fn(BlockKey) -> bool) {
        self.running.retain(|&key, _| !is_unwanted(key));
    }

    /// Hands the store what has arrived, and returns which blocks those are.
    pub(super) fn receive(&mut self, store: &mut Store) -> Result<Vec<BlockKey>> {
        let arrived = self.running.iter_mut().filter_map(|(&key, receiver)| Some((key, receiver.now_or_never()?)));
        let arrived: Vec<_> = arrived.collect();
        let accept = |(key, fetched): (_, Result<_, _>)| {
            self.running.remove(&key);
            store.accept(fetched.map_err(abandoned)?).map(|()| key)
        };
        arrived.into_iter().map(accept).collect()
    }

    /// Awaits all that are running.
    pub(super) async fn finish(&mut self, store: &mut Store) -> Result<()> {
        for receiver in std::mem::take(&mut self.running).into_values() {
            store.accept(receiver.await.map_err(abandoned)?)?;
        }
        Ok(())
    }
}

fn abandoned(_: oneshot::Canceled) -> std::io::Error {
    std::io::Error::other("the executor dropped a load, or the generator panicked")
}
