//! The command as users run it.

mod basics;
mod corpus;
mod inputs;
mod levels;
mod s3;
mod servers;
mod support;
mod web;
