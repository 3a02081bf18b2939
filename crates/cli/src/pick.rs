//! `brickyard pick`.

use anyhow::Result;
use clap::Args;
use serde_json::json;

use crate::{drawing::Drawing, output, parse, volume::Volume};

#[derive(Args)]
pub struct Pick {
    /// The pixel, from the top left corner
    #[arg(long, value_name = "X,Y", value_parser = parse::numbers::<u32, 2>)]
    at: [u32; 2],
    #[command(flatten)]
    drawing: Drawing,
}

impl Pick {
    pub async fn run(self) -> Result<()> {
        let Volume { mut renderer, view, .. } = Volume::open(&self.drawing, self.drawing.scene()?).await?;
        let pick = renderer.pick(&view, self.at).await.map_err(|error| self.drawing.explain(error))?;
        output::print(json!(pick.map(|pick| {
            let channels = view.channels.iter().zip(pick.values).map(|(channel, found)| {
                let (voxel, value) = found.unzip();
                json!({"volume": channel.volume, "index": channel.index, "voxel": voxel, "value": value})
            });
            json!({"position": pick.position, "channels": channels.collect::<Vec<_>>(), "label": pick.label})
        })))
    }
}
