//! The command on a machine that fails. `tests/faults` has the libraries that make it do so.

mod devices;
mod disks;
mod servers;

use std::{
    path::{Path, PathBuf},
    process::{Command, Output},
};

/// Builds one of those libraries in a folder.
fn library(name: &str, folder: &Path) -> PathBuf {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("../../tests/faults/{name}.c"));
    let built = folder.join(format!("{name}.so"));
    let compiled = Command::new("cc").args(["-shared", "-fPIC", "-o"]).args([&built, &source]).status();
    assert!(compiled.expect("there is a C compiler").success());
    built
}

/// Whether the fault came about. Its announcement is taken out of the output.
fn has_struck(output: &mut Output) -> bool {
    let all = String::from_utf8_lossy(&output.stdout).into_owned();
    output.stdout = all.replace("fault\n", "").into();
    output.stdout.len() < all.len()
}
