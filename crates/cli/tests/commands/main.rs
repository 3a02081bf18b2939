//! The command as users run it.

mod basics;
mod converted;
mod corpus;
mod damaged;
#[cfg(target_os = "linux")]
mod faults;
mod figures;
mod films;
mod fuzzed;
mod images;
mod inputs;
mod levels;
mod limits;
mod meshes;
#[path = "../../../../fuzz/src/parsers/mod.rs"]
mod parsers;
mod s3;
mod servers;
mod support;
mod untrusted;
mod web;
mod worlds;
