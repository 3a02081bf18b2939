//! One fuzzer for all the parsers, so that it links once. `PARSER` names one, and its seeds are written to `SEEDS`.
//!
//! No test compiles this file, so it must use brickyard only through `parsers`.

#![no_main]

mod extremes;
mod parsers;

use std::{env, fs, panic, path::Path, sync::LazyLock};

use parsers::{PARSERS, Parser};

/// A panic in one of these may unwind, to be reported as an error of the file. If nothing catches it, it is a finding.
const DECODERS: [&str; 8] = ["dicom-", "gltf-", "hayro-", "image-", "jpeg-decoder-", "png-", "zarrs", "zune-"];

static PARSER: LazyLock<&Parser> = LazyLock::new(|| {
    let name = env::var("PARSER").unwrap_or_default();
    let names = PARSERS.map(|parser| parser.name);
    PARSERS.iter().find(|parser| parser.name == name).unwrap_or_else(|| panic!("PARSER must be one of {names:?}"))
});

fn start() {
    let folder = env::var("SEEDS").expect("SEEDS names a folder");
    for (number, seed) in (PARSER.seeds)().into_iter().enumerate() {
        fs::write(Path::new(&folder).join(format!("seed-{number}")), seed).expect("the folder can be written");
    }
    let abort = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        let is_decoder = |file: &str| file.split('/').any(|part| DECODERS.iter().any(|name| part.starts_with(name)));
        if !panic.location().is_some_and(|at| is_decoder(at.file())) {
            abort(panic);
        }
    }));
}

libfuzzer_sys::fuzz_target!(init: start(), |bytes: &[u8]| drop((PARSER.run)(bytes)));

libfuzzer_sys::fuzz_mutator!(|bytes: &mut [u8], len: usize, most: usize, seed: u32| {
    let extreme = seed.is_multiple_of(2).then(|| extremes::with_extreme(&bytes[..len], seed)).flatten();
    match extreme.filter(|changed| changed.len() <= most) {
        Some(changed) => {
            bytes[..changed.len()].copy_from_slice(&changed);
            changed.len()
        }
        None => libfuzzer_sys::fuzzer_mutate(bytes, len, most),
    }
});
