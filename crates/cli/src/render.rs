//! `brickyard render`.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;

use crate::{
    options::Drawing,
    output::{self, PngFile},
};

#[derive(Args)]
pub struct Render {
    /// Where to write the picture
    #[arg(short, long, value_name = "OUT.png")]
    output: PathBuf,
    #[command(flatten)]
    drawing: Drawing,
}

impl Render {
    pub async fn run(self) -> Result<()> {
        let Self { output, drawing } = self;
        let file = PngFile::new(&output, &drawing.reading.input)?;
        let (scene, dataset) = (drawing.scene()?, drawing.reading.open().await?);
        let gpu = drawing.gpu().await?;
        let mut renderer = drawing.renderer(&gpu, &dataset, &scene)?;
        let view = renderer.view(&scene, drawing.size).await.map_err(|error| drawing.explain(error))?;
        let picture = renderer.render(&view, output::progress("rendering")?).await;
        file.write(&picture.map_err(|error| drawing.explain(error))?)
    }
}
