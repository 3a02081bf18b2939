//! `brickyard pick`.

use anyhow::Result;
use brickyard::{AnyView, Survey};
use clap::Args;
use serde_json::json;

use crate::{drawing::Drawing, output, parse};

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
        let mut scene = drawing.scene()?;
        let (input, size) = (drawing.open(&mut scene).await?, drawing.size(&scene));
        let (pick, view) = match input.datasets() {
            // What is under a pixel of a flat picture is found without drawing, and so without a GPU.
            images @ [image] if scene.is_flat(image.metadata()) => {
                let options = drawing.options(None, &input, &scene)?;
                let view = scene.image_view(image, &options, size).await.map_err(explain)?;
                let survey = Survey::new(images, &options).map_err(explain)?;
                (survey.pick_in_image(&view, self.at).await, AnyView::Image(view))
            }
            _ => {
                let mut stage = drawing.stage_of(input, &scene, None).await?;
                let view = stage.view(&scene, size).await.map_err(explain)?;
                (stage.pick(&view, self.at).await, view)
            }
        };
        output::print(json!(pick.map_err(explain)?.map(|pick| pick.to_json(view.channels()))))
    }
}
