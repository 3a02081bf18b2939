//! The values of options, as people type them.

use std::str::FromStr;

use serde::de::DeserializeOwned;

/// Numbers between commas, or between the crosses of a size.
pub fn list<T: FromStr>(text: &str) -> Result<Vec<T>, String> {
    let number = |part: &str| part.trim().parse().map_err(|_| format!("\"{part}\" is not a number of the right kind"));
    text.split([',', 'x', 'X', '×']).map(number).collect()
}

pub fn size(text: &str) -> Result<[u32; 2], String> {
    let size = numbers::<u32, 2>(text).ok();
    size.filter(|size| size.iter().all(|side| (1..=brickyard::view::MAX_PICTURE_SIDE).contains(side))).ok_or_else(
        || format!("expected a size such as 1920x1080, with 1 to {} pixels a side", brickyard::view::MAX_PICTURE_SIDE),
    )
}

/// Exactly so many numbers.
pub fn numbers<T: FromStr, const N: usize>(text: &str) -> Result<[T; N], String> {
    list(text)?.try_into().map_err(|_| format!("expected {N} numbers with commas between them"))
}

/// One of the words that a scene allows.
pub fn word<T: DeserializeOwned>(text: &str) -> Result<T, serde_json::Error> {
    serde_json::from_value(text.to_lowercase().into())
}
