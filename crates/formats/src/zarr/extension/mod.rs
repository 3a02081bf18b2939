//! What brickyard adds to the OME-Zarr that it writes, in places that other readers ignore.
//!
//! Writing and reading are side by side here, so that they agree. Other tools may edit a store without knowing about
//! these additions, so each one records what it was made from, and is dropped once that has changed.

mod attributes;
mod boxes;
mod maxima;
mod ranges;

use serde_json::{Value, json};

pub use self::{attributes::group_attribute, ranges::RangeLayout};
pub(super) use self::{
    attributes::refine,
    maxima::{is_alike, open_twins},
    ranges::{last_three, widen},
};

/// The key among the attributes of a group or array.
pub const ATTRIBUTE: &str = "brickyard";
/// The version of the attributes and of the tables of ranges.
const VERSION: u8 = 1;

/// The attribute of an array whose shards hold value ranges.
pub fn array_attribute() -> Value {
    json!({"version": VERSION})
}

pub(super) fn announces_ranges(attribute: &Value) -> bool {
    attribute["version"] == VERSION
}
