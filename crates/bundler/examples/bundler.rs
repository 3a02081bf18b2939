//! `bundler MODULE.wasm FOLDER` writes the module's JavaScript bindings, for `scripts/web`.
//!
//! wasm-bindgen's own command must be of exactly the library's version. Here the lock file sees to that.

use anyhow::{Result, bail};
use wasm_bindgen_cli_support::Bindgen;

fn main() -> Result<()> {
    let [_, module, folder] = &std::env::args_os().collect::<Vec<_>>()[..] else {
        bail!("usage: bundler MODULE.wasm FOLDER")
    };
    Bindgen::new().input_path(module).out_name("viewer").web(true)?.remove_name_section(true).generate(folder)
}
