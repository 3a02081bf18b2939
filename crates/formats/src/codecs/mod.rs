//! Compressions that several formats use. None decodes more than its caller expects.

pub mod jpeg;
pub mod jpeg2000;
pub mod packbits;

use std::io::{self, Read};

/// Why bytes could not be decoded.
#[cfg(not(target_family = "wasm"))]
pub type Failure = Box<dyn std::error::Error + Send + Sync>;
#[cfg(target_family = "wasm")]
pub type Failure = Box<dyn std::error::Error>;

/// What a container says of a compressed picture.
#[derive(Clone, Copy)]
pub struct Frame {
    pub width: u64,
    pub max_height: u64,
    pub samples: u64,
    pub sample_bytes: u64,
}

/// The first `kept` bytes of a stream, which is read on to its checksum. At most `spare` bytes may follow them.
pub fn read_stream(mut decoder: impl Read, kept: u64, spare: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(kept as usize);
    decoder.by_ref().take(kept).read_to_end(&mut bytes)?;
    if io::copy(&mut decoder.take(spare + 1), &mut io::sink())? > spare {
        return Err(too_long(kept));
    }
    Ok(bytes)
}

pub fn too_long(expected: u64) -> io::Error {
    io::Error::other(format!("it unpacks to more than the {expected} bytes that it should hold"))
}
