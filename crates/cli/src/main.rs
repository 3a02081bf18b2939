//! The `brickyard` command: a thin front end to the crate of that name.
//!
//! Results go to stdout and progress to stderr. Exit code 1 is bad input or a failure, and 2 is bad usage.

#![expect(clippy::print_stderr, reason = "messages for the user are this crate's job")]

mod bench;
mod cache;
mod convert;
mod drawing;
mod files;
mod film;
mod image;
mod info;
mod input;
mod look;
mod mesh;
mod options;
mod output;
mod parse;
mod pick;
mod render;
mod subject;
mod timer;
mod volume;
mod world;

use std::process::ExitCode;

use clap::Parser;

/// Decoding allocates and frees chunks on many threads at once.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Draws data far larger than GPU memory.
#[derive(Parser)]
#[command(name = "brickyard", version)]
enum Command {
    /// Write the final picture of an input
    Render(render::Render),
    /// Write a turntable, a keyframed path or a time series, as frames or as an MP4
    Film(film::Film),
    /// Print the position, values and label under a pixel of a picture, as JSON
    Pick(pick::Pick),
    /// Describe an input
    Info(info::Info),
    /// Write any input as sharded OME-Zarr with levels, which opens at once
    Convert(convert::Convert),
    /// Time how a view loads and draws
    Bench(bench::Bench),
    /// Show or clear the cache of derived levels
    Cache(cache::Cache),
}

fn main() -> ExitCode {
    // Mesa's layer for ordering adapters complains on stderr where there is no desktop, and we order them ourselves.
    #[expect(unsafe_code, reason = "the layer has no other switch")]
    // SAFETY: no other thread exists yet.
    unsafe {
        std::env::set_var("NODEVICE_SELECT", "1");
    }
    let run = async {
        match Command::parse() {
            Command::Render(render) => render.run().await,
            Command::Film(film) => film.run().await,
            Command::Pick(pick) => pick.run().await,
            Command::Info(info) => info.run().await,
            Command::Convert(convert) => convert.run().await,
            Command::Bench(bench) => bench.run().await,
            Command::Cache(cache) => cache.run(),
        }
    };
    brickyard::native::block_on(run).map_or_else(|error| output::fail(&error), |()| ExitCode::SUCCESS)
}
