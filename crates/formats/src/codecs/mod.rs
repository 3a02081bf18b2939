//! Picture compressions that several formats use.

pub mod jpeg;

/// Why bytes could not be decoded.
pub type Failure = Box<dyn std::error::Error + Send + Sync>;
