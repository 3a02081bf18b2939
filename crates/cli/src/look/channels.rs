//! The options that choose channels and say how each is shown.

use anyhow::{Result, ensure};
use brickyard::{
    Scene,
    scene::{Color, SceneChannel, SceneColorMap},
    source::Metadata,
};
use clap::Args;
use serde::Deserialize;

use crate::parse::numbers;

#[derive(Args, Default, Deserialize)]
#[serde(default)]
#[command(next_help_heading = "Channels (give each once for all, or once for each)")]
pub(super) struct ChannelOptions {
    /// The input's channels to show, from 0
    #[arg(long, value_name = "0,2", value_delimiter = ',')]
    pub(super) channels: Vec<u32>,
    /// The real values that are transparent and fully bright
    #[arg(long, value_name = "LOW,HIGH", value_parser = numbers::<f64, 2>, allow_hyphen_values = true)]
    window: Vec<[f64; 2]>,
    /// A name or #rrggbb
    #[arg(long)]
    color: Vec<Color>,
    /// viridis, magma, inferno, gray and others; _r reverses one
    #[arg(long, value_name = "NAME")]
    colormap: Vec<SceneColorMap>,
    /// The power to which windowed values are raised
    #[arg(long)]
    gamma: Vec<f32>,
    /// The extinction at full brightness, per voxel
    #[arg(long)]
    density: Vec<f32>,
    /// Show the isosurface at this real value
    #[arg(long, value_name = "VALUE", allow_hyphen_values = true)]
    pub(super) iso: Vec<f64>,
}

impl ChannelOptions {
    pub(super) fn apply(&self, scene: &mut Scene, datasets: &[&Metadata]) -> Result<()> {
        if !self.channels.is_empty() {
            let listed = scene.channels.take().unwrap_or_default();
            let chosen = |&index: &u32| {
                let own = listed.iter().zip(0..).find(|(channel, place)| channel.index.unwrap_or(*place) == index);
                let mut channel = own.map(|(channel, _)| channel.clone()).unwrap_or_default();
                (channel.index, channel.visible) = (Some(index), None);
                channel
            };
            scene.channels = Some(self.channels.iter().map(chosen).collect());
        }
        scene.list_channels(datasets);
        let mut shown: Vec<_> =
            scene.channel_lists().flatten().flatten().filter(|channel| channel.visible != Some(false)).collect();
        each(&mut shown, "window", &self.window, |channel, window| channel.window = window)?;
        each(&mut shown, "color", &self.color, |channel, color| (channel.color, channel.colormap) = (color, None))?;
        each(&mut shown, "colormap", &self.colormap, |channel, map| channel.colormap = map)?;
        each(&mut shown, "gamma", &self.gamma, |channel, gamma| channel.gamma = gamma)?;
        each(&mut shown, "density", &self.density, |channel, density| channel.density = density)?;
        each(&mut shown, "iso", &self.iso, |channel, value| channel.iso_value = value)
    }
}

fn each<T: Clone>(
    channels: &mut [&mut SceneChannel],
    name: &str,
    values: &[T],
    set: impl Fn(&mut SceneChannel, Option<T>),
) -> Result<()> {
    let (given, shown) = (values.len(), channels.len());
    ensure!(given <= 1 || given == shown, "--{name} is given {given} times, but {shown} channels are shown");
    channels.iter_mut().zip(values.iter().cycle()).for_each(|(channel, value)| set(channel, Some(value.clone())));
    Ok(())
}
