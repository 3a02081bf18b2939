//! `brickyard view` and `brickyard serve`.

use std::{
    net::{IpAddr, Ipv4Addr},
    num::NonZero,
    sync::Arc,
};

use anyhow::Result;
use brickyard_viewer::{
    Machine, Opening,
    serve::{Bundle, Listening, Server},
};
use clap::Args;

use crate::{drawing::Drawing, output};

const WINDOW: [u32; 2] = [1280, 800];

#[derive(Args)]
#[command(mut_arg("input", |input| input.required(false).default_value("").hide_default_value(true)))]
#[command(mut_arg("size", |size| size.help("The window's size [default: 1280x800]")))]
pub struct View {
    #[command(flatten)]
    drawing: Drawing,
}

#[derive(Args)]
#[command(mut_arg("size", |size| size.hide(true)), mut_arg("gpu_memory", |size| size.hide(true)), mut_arg("adapter", |name| name.hide(true)))]
pub struct Serve {
    /// The port to listen on [default: any that is free]
    #[arg(long, value_name = "N", default_value_t = 0, hide_default_value = true)]
    port: u16,
    /// The address to listen on. Nothing is encrypted, so prefer an SSH tunnel to any other
    #[arg(long, value_name = "ADDRESS", default_value_t = Ipv4Addr::LOCALHOST.into())]
    host: IpAddr,
    /// A name other than localhost by which browsers may ask for it, such as a proxy's; may be repeated
    #[arg(long, value_name = "NAME")]
    allow_host: Vec<String>,
    #[command(flatten)]
    drawing: Drawing,
}

impl View {
    pub fn run(self) -> Result<()> {
        let (scene, Drawing { size, gpu_memory, adapter, reading, look, cache, .. }) =
            (self.drawing.scene()?, self.drawing);
        let mut machine = Machine::new(reading.ram(), reading.threads.map(usize::from).and_then(NonZero::new))?;
        (machine.gpu_memory, machine.remote) = (gpu_memory.map(|size| size.as_u64()), reading.options.remote.options());
        machine.level_cache = cache.open_for_later()?;
        let adjust = Arc::new(move |scene: &mut _, datasets: &[&_]| {
            look.apply_to_channels(scene, datasets).map_err(|error| error.to_string())
        });
        let opening = Some(Opening { input: reading.input, scene, adjust: Some(adjust) })
            .filter(|opening| !opening.input.is_empty());
        Ok(brickyard_viewer::run(machine, opening, adapter, size.unwrap_or(WINDOW))?)
    }
}

impl Serve {
    pub async fn run(self) -> Result<()> {
        let (drawing, mut scene, mut listening) = (&self.drawing, self.drawing.scene()?, Listening::default());
        (listening.address, listening.names) = ((self.host, self.port).into(), self.allow_host);
        let (input, reading) = (drawing.open(&mut scene).await?, &drawing.reading);
        let options = drawing.options(None, &input, &scene)?;
        let server = Server::start(&reading.input, input, &scene, &options, Bundle::find()?, listening).await;
        let server = server.map_err(|error| drawing.explain(error))?;
        output::print(server.url())?;
        output::note(
            "open that address in a browser with WebGPU, through an SSH tunnel if it is elsewhere; Ctrl-C stops it",
        );
        std::future::pending().await
    }
}
