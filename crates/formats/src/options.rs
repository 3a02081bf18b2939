//! What the caller can say about an input.

/// How to open an input. The default takes the file at its word.
#[derive(Clone, Debug, Default)]
pub struct OpenOptions {}
