//! `brickyard render`.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;

use crate::{drawing::Drawing, output, subject::Rendered};

#[derive(Args)]
pub struct Render {
    /// Where to write the picture. It carries its scene, so --scene OUT.png makes it again
    #[arg(short, long, value_name = "OUT.png")]
    output: PathBuf,
    /// Also write the distance along each ray to the first surface, or inf, as float32
    #[arg(long, value_name = "OUT.npy")]
    depth: Option<PathBuf>,
    /// Also write the scene, with every choice made
    #[arg(long, value_name = "OUT.json")]
    save_scene: Option<PathBuf>,
    #[command(flatten)]
    drawing: Drawing,
}

impl Render {
    pub async fn run(self) -> Result<()> {
        let file = self.drawing.output(&self.output, "png")?;
        let optional =
            |path: &Option<PathBuf>, kind| path.as_ref().map(|path| self.drawing.output(path, kind)).transpose();
        let (depth_file, scene_file) = (optional(&self.depth, "npy")?, optional(&self.save_scene, "json")?);

        let mut subject = self.drawing.subject(None).await?;
        let Rendered { picture, depths, scene } =
            subject.render(depth_file.is_some(), &mut output::progress("rendering")?).await?;
        file.write_png(&picture, Some(&scene))?;
        depth_file.map_or(Ok(()), |file| file.write_npy(&depths, picture.size.x as usize))?;
        scene_file.map_or(Ok(()), |file| file.write(|file| writeln!(file, "{scene}")))
    }
}
