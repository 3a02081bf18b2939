//! `brickyard pick`.

use anyhow::Result;
use brickyard::texture;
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
        let (drawing, explain) = (&self.drawing, |error| self.drawing.explain(error));
        let (opened, gpu) = (drawing.open(drawing.scene()?).await?, drawing.gpu().await?);
        let (pick, channels) = if opened.scene.is_flat(opened.datasets[0].metadata()) {
            let (image, options) = (&opened.datasets[0], drawing.options(&gpu, 0)?);
            let view = opened.scene.image_view(image, &options, opened.size).await.map_err(explain)?;
            (texture::pick_in_image(image, &options, &view, self.at).await, view.channels)
        } else {
            let Volume { mut renderer, view, .. } = Volume::new(drawing, &gpu, opened, false).await?;
            (renderer.pick(&view, self.at).await, view.channels)
        };
        output::print(json!(pick.map_err(explain)?.map(|pick| {
            let values = pick.values.into_iter().enumerate().map(|(place, found)| {
                // A picture in its own colours lists no channels.
                let (volume, index) =
                    channels.get(place).map_or((0, place as u32), |channel| (channel.volume, channel.index));
                let (voxel, value) = found.unzip();
                json!({"volume": volume, "index": index, "voxel": voxel, "value": value})
            });
            json!({"position": pick.position, "channels": values.collect::<Vec<_>>(), "label": pick.label})
        })))
    }
}
