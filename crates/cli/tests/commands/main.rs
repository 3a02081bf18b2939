//! The command as users run it.

mod basics;
mod converted;
mod corpus;
#[cfg(target_os = "linux")]
mod faults;
mod figures;
mod films;
mod images;
mod inputs;
mod levels;
mod meshes;
mod s3;
mod servers;
mod support;
mod web;
mod worlds;
