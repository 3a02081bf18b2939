//! The viewer, for the desktop and the browser. `docs/viewer.md` is the manual.
//!
//! The interface edits a [`Scene`](brickyard::Scene) and paints finished pictures. An engine beside it, which has a thread
//! of its own where there are threads, turns the scenes into those pictures. Only `platform` knows where it runs.

mod action;
mod app;
mod bars;
mod choices;
mod controls;
mod dialogs;
mod document;
mod engine;
mod faults;
mod inspector;
mod opening;
mod panes;
#[cfg_attr(target_family = "wasm", path = "platform/browser/mod.rs")]
#[cfg_attr(not(target_family = "wasm"), path = "platform/desktop/mod.rs")]
mod platform;
#[cfg(not(target_family = "wasm"))]
pub mod serve;
mod start;
mod style;
mod task;

pub use app::Viewer;
use brickyard_wire as wire;
pub use opening::Opening;
pub use platform::Machine;
#[cfg(not(target_family = "wasm"))]
pub use platform::{device_descriptor, run};
