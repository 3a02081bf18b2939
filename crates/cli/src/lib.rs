//! The `brickyard` command: a thin front end to the crate of that name.
//!
//! Results go to stdout and progress to stderr. Exit code 1 is bad input or a failure, and 2 is bad usage.

#![expect(clippy::print_stderr, reason = "messages for the user are this crate's job")]

mod bench;
mod cache;
mod convert;
mod drawing;
mod film;
mod info;
mod input;
mod look;
mod mesh;
mod options;
mod output;
mod parse;
mod pick;
mod render;
mod view;
mod world;

use std::ffi::OsString;

use clap::Parser;

// For the Python package, whose keyword arguments are these options.
pub use crate::{
    cache::CacheOptions, drawing::PICTURE_SIZE, info::pixels_info, input::Remote, look::Look, mesh::mesh_info,
};

/// Draws data far larger than GPU memory.
#[derive(Parser)]
#[command(name = "brickyard", version)]
enum Command {
    /// Open the viewer in a window
    View(view::View),
    /// Give the viewer and an input to a browser
    Serve(view::Serve),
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

/// Runs a command line, which starts with the program's name, and gives its exit code.
pub fn run(arguments: impl IntoIterator<Item: Into<OsString> + Clone>) -> u8 {
    let command = match Command::try_parse_from(arguments) {
        Ok(command) => command,
        Err(usage) => return usage.print().map_or(1, |()| usage.exit_code() as u8),
    };
    brickyard::source::panics::hush();
    let run = async {
        match command {
            Command::View(view) => view.run(),
            Command::Serve(serve) => serve.run().await,
            Command::Render(render) => render.run().await,
            Command::Film(film) => film.run().await,
            Command::Pick(pick) => pick.run().await,
            Command::Info(info) => info.run().await,
            Command::Convert(convert) => convert.run().await,
            Command::Bench(bench) => bench.run().await,
            Command::Cache(cache) => cache.run(),
        }
    };
    brickyard::native::block_on(run).map_or_else(|error| output::fail(&error), |()| 0)
}
