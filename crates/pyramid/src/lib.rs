//! The vocabulary that every other layer shares: samples, regions, levels, page keys and the [`Source`] trait.
//!
//! Vectors are `(x, y, z)` and samples are stored with x fastest; readers fix the axis order once.
//! This crate depends on no other part of brickyard, and does no I/O.

pub mod boxes;
mod downsample;
mod levels;
pub mod limits;
mod memory;
pub mod mesh;
mod metadata;
mod page;
pub mod panics;
mod picture;
mod region;
mod sample;
mod source;
pub mod srgb;
pub mod text;
pub mod units;

pub use downsample::{Reduction, downsample};
pub use levels::{Grid, Level, Pyramid};
pub use memory::MemorySource;
pub use metadata::{ChannelInfo, Colors, Metadata, Rescale, Space, StoredLevel};
pub use page::{Bounds, LayerId, PageKey, PageShape, ValueRange};
pub use region::Region;
pub use sample::{Sample, SampleType, Samples};
pub use source::{BoxFuture, Read, Shareable, Source, SourceError};
