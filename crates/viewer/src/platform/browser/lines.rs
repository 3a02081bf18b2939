//! The two ways in which a page reaches an input.

use brickyard::{formats::fetch, source::BoxFuture};
use js_sys::Uint8Array;
use wasm_bindgen::prelude::*;

use crate::wire::client::Line;

#[wasm_bindgen(raw_module = "./host.js")]
extern "C" {
    type Pool;
    #[wasm_bindgen(constructor)]
    fn new(input: &str, scene: &str) -> Pool;
    #[wasm_bindgen(method)]
    fn send(this: &Pool, request: &[u8], affinity: u32) -> u32;
    #[wasm_bindgen(method, catch)]
    async fn receive(this: &Pool, id: u32) -> Result<JsValue, JsValue>;
    #[wasm_bindgen(method)]
    fn forget(this: &Pool, id: u32);
    #[wasm_bindgen(method)]
    fn close(this: &Pool);
}

/// `brickyard serve`, from which the page came.
pub struct Server;

impl Line for Server {
    fn send(&self, request: Vec<u8>, _: u32) -> BoxFuture<'_, Result<Vec<u8>, String>> {
        Box::pin(async move {
            match fetch(gloo_net::http::Request::post("input"), Some(&request)).await {
                Ok((response, answer)) if response.ok() => Ok(answer),
                Ok((response, _)) => Err(format!(
                    "the server answered {}; if it was started again, open its new address",
                    response.status()
                )),
                Err(_) => Err("the server does not answer; it may have stopped, or its tunnel may have closed".into()),
            }
        })
    }

    fn is_distant(&self) -> bool {
        true
    }
}

/// They fetch and decode one input, and end when this is dropped.
pub struct Workers(Pool);

impl Workers {
    pub fn new(input: &str, scene: &str) -> Self {
        Self(Pool::new(input, scene))
    }
}

impl Drop for Workers {
    fn drop(&mut self) {
        self.0.close();
    }
}

impl Line for Workers {
    fn send(&self, request: Vec<u8>, affinity: u32) -> BoxFuture<'_, Result<Vec<u8>, String>> {
        /// A request that is dropped is abandoned in its worker too.
        struct Sent<'a>(&'a Pool, u32);
        impl Drop for Sent<'_> {
            fn drop(&mut self) {
                self.0.forget(self.1);
            }
        }
        Box::pin(async move {
            let sent = Sent(&self.0, self.0.send(&request, affinity));
            let answer = self.0.receive(sent.1).await.map_err(|problem| problem.as_string().unwrap_or_default())?;
            Ok(answer.unchecked_into::<Uint8Array>().to_vec())
        })
    }

    fn is_distant(&self) -> bool {
        false
    }
}
