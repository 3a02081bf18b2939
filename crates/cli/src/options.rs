//! The options of whatever reads.

use std::{num::NonZero, sync::Arc};

use anyhow::{Result, bail};
use brickyard::{Dataset, Executor, formats::display_name, native, texture, world};
use bytesize::ByteSize;
use clap::Args;

use crate::input::InputOptions;

/// For whatever reads.
#[derive(Args)]
pub struct Reading {
    /// A file, folder or URL, or computed data such as demo:coral, demo:vessels:65536, demo:map, demo:terrain or demo:forest
    pub input: String,
    /// The most decoded data to hold, such as 2GiB [default: a quarter of RAM, up to 4GiB]
    #[arg(long, value_name = "SIZE", help_heading = "Machine")]
    ram: Option<ByteSize>,
    /// The threads that read and decode [default: one for each core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024), help_heading = "Machine")]
    pub threads: Option<u16>,
    #[command(flatten)]
    pub options: InputOptions,
}

impl Reading {
    pub async fn open(&self) -> Result<Dataset> {
        self.require_pixels()?;
        self.options.open(&self.input).await
    }

    pub fn require_pixels(&self) -> Result<()> {
        let kinds = [("world", world::is_world(&self.input)), ("mesh", texture::is_mesh(&self.input))];
        match kinds.into_iter().find(|kind| kind.1) {
            Some((kind, _)) => bail!("{}: it is a {kind}, which this command does not take", display_name(&self.input)),
            None => Ok(()),
        }
    }

    pub fn ram(&self) -> u64 {
        self.ram.map_or_else(native::default_ram, |ram| ram.as_u64())
    }

    pub fn executor(&self) -> Result<Arc<dyn Executor>> {
        Ok(native::threads(self.threads.map(usize::from).and_then(NonZero::new))?)
    }
}
