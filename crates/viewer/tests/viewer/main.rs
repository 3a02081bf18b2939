//! Drives the real viewer through egui_kittest, and looks at its pixels. `tests/viewer` at the root has the window and the page.

#![expect(clippy::unwrap_used, reason = "a test fails by panicking")]

mod driver;
mod images;
mod screen;
mod volumes;
mod worlds;
