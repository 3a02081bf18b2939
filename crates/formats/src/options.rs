//! What the caller can say about an input.

use crate::RawLayout;

/// How to open an input. The default takes the file at its word.
#[derive(Clone, Debug, Default)]
pub struct OpenOptions {
    /// Reads the file as bare values, whatever its format.
    pub raw: Option<RawLayout>,
}
