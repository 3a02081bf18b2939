//! What runs in a worker: one input, open and answering requests.

use std::{rc::Rc, sync::Arc};

use brickyard::{
    Error, Input, Options, Scene,
    formats::{self, display_name},
    world::{self, MemoryStorage, WorldOptions},
};
use futures::future::select;
use js_sys::{Promise, Uint8Array};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::{JsFuture, future_to_promise};

use super::executor::Sliced;
use crate::wire::{MOST_BYTES, host::Host};

/// It has to hold the largest chunk, which can be a whole picture. Only what is read takes memory.
const RAM: u64 = 768 << 20;

/// An input, or why it did not open.
#[wasm_bindgen]
pub struct Reader(Rc<Result<Host, Error>>);

/// Makes a file that the user gave the page readable under a path.
#[wasm_bindgen(js_name = handOver)]
pub fn hand_over(path: String, file: web_sys::Blob) {
    formats::hand_over(path, file);
}

async fn host(name: &str, scene: &str) -> Result<Host, Error> {
    let (mut scene, remote) = (Scene::from_json(scene)?, Default::default());
    let input = if world::is_world(&display_name(name)) {
        let file = Arc::new(MemoryStorage::from(formats::read_whole(name, &remote, MOST_BYTES).await?));
        let world = world::from_storage(&display_name(name), file, &WorldOptions::with_ram(RAM));
        Input::World(world.map_err(|error| Error::of_world(&display_name(name), error))?.into())
    } else {
        Input::open_paged(name, &mut scene, &remote).await?
    };
    Host::new(name, input, &scene, &Options::new(0, RAM, Arc::new(Sliced))).await
}

#[wasm_bindgen]
impl Reader {
    /// Opens an input, with the other datasets of its scene.
    pub async fn open(input: String, scene: String) -> Self {
        Self(host(&input, &scene).await.into())
    }

    /// Gives the answer, or nothing if `abandoned` settles first.
    pub fn answer(&self, request: Vec<u8>, abandoned: Promise) -> Promise {
        let host = self.0.clone();
        let answer = async move {
            let answer = match &*host {
                Ok(host) => host.answer(&request).await,
                Err(error) => Host::refusal(error),
            };
            Ok(Uint8Array::from(&answer[..]).into())
        };
        future_to_promise(async { select(Box::pin(answer), JsFuture::from(abandoned)).await.factor_first().0 })
    }
}
