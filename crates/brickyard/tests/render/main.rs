//! The real shaders on a real device, through the public API.

mod defaults;
mod faults;
mod features;
mod geometry;
mod interactive;
mod labels;
mod oracle;
mod paging;
mod soak;
mod support;
mod textures;
mod values;
