//! `brickyard pick`.

use anyhow::Result;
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
        let mut stage = drawing.stage(&mut scene, None).await?;
        let view = stage.view(&scene, drawing.size(&scene)).await.map_err(explain)?;
        let pick = stage.pick(&view, self.at).await.map_err(explain)?;
        output::print(json!(pick.map(|pick| pick.to_json(view.channels()))))
    }
}
