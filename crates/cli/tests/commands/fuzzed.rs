//! The fuzzer's seeds and findings, through the code that it runs.

use crate::parsers::PARSERS;

#[test]
fn every_seed_is_read() {
    for parser in &PARSERS {
        for (number, seed) in (parser.seeds)().iter().enumerate() {
            (parser.run)(seed).unwrap_or_else(|error| panic!("seed {number} of {}: {error}", parser.name));
        }
    }
}
