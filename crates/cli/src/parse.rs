//! The values of options, as people type them.

use std::str::FromStr;

/// Numbers between commas, or between the crosses of a size.
pub fn list<T: FromStr>(text: &str) -> Result<Vec<T>, String> {
    let number = |part: &str| part.trim().parse().map_err(|_| format!("\"{part}\" is not a number of the right kind"));
    text.split([',', 'x', 'X', '×']).map(number).collect()
}

pub fn size(text: &str) -> Result<[u32; 2], String> {
    let size = list(text).ok().and_then(|sides| <[u32; 2]>::try_from(sides).ok());
    size.filter(|size| size.iter().all(|side| (1..=brickyard::MAX_PICTURE_SIDE).contains(side))).ok_or_else(|| {
        format!("expected a size such as 1920x1080, with 1 to {} pixels a side", brickyard::MAX_PICTURE_SIDE)
    })
}
