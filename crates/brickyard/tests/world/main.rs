//! Worlds, against a dense array and against what physics says.

#![expect(clippy::unwrap_used, reason = "helpers fail as the tests that call them do")]

mod corpus;
mod host;
mod instances;
mod light;
mod model;
mod paging;
mod rays;
mod saves;
mod storage;
mod support;
mod vox;
