//! The fuzzer's seeds, and inputs that were once mishandled, through the code that it runs.

use std::fs;

use crate::parsers::{PARSERS, samples};

/// Each file in `fuzz/findings`, which is named for its parser, and what is said of it now. Nothing, if it is read.
const FINDINGS: &[(&str, &str)] = &[("nrrd-bare-cr", ""), ("save-block-listed-twice", "names one twice")];

#[test]
fn every_seed_is_read() {
    for parser in &PARSERS {
        for (number, seed) in (parser.seeds)().iter().enumerate() {
            (parser.run)(seed).unwrap_or_else(|error| panic!("seed {number} of {}: {error}", parser.name));
        }
    }
}

#[test]
fn every_finding_stays_mended() {
    let folder = samples::repository().join("fuzz/findings");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), FINDINGS.len());
    for (name, words) in FINDINGS {
        let parser = PARSERS.iter().find(|parser| name.split('-').next() == Some(parser.name)).unwrap();
        let said = (parser.run)(&fs::read(folder.join(name)).unwrap()).err().map(|error| error.to_string());
        assert!(
            said.as_ref().map_or(words.is_empty(), |said| !words.is_empty() && said.contains(words)),
            "{name}: {said:?}"
        );
    }
}
