//! Conversions, checked by reading them back.

mod corpus;
mod guards;
mod levels;
mod parts;
mod peers;
mod ranges;
mod resume;
mod support;
mod values;
