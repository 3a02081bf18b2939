//! The real shaders on a real device, through the public API.

mod defaults;
mod oracle;
mod paging;
mod support;
mod values;
