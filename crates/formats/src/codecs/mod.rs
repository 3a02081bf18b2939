//! Picture compressions that several formats use.

pub mod jpeg;
pub mod jpeg2000;
pub mod packbits;

/// Why bytes could not be decoded.
#[cfg(not(target_family = "wasm"))]
pub type Failure = Box<dyn std::error::Error + Send + Sync>;
#[cfg(target_family = "wasm")]
pub type Failure = Box<dyn std::error::Error>;
