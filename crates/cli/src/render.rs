//! `brickyard render`.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;

use crate::{drawing::Drawing, files::OutputFile, output};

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
        let (drawing, scene) = (&self.drawing, self.drawing.scene()?);
        let inputs = drawing.inputs(&scene);
        let file = OutputFile::new(&self.output, "png", &inputs)?;
        let optional =
            |path: &Option<PathBuf>, kind| path.as_ref().map(|path| OutputFile::new(path, kind, &inputs)).transpose();
        let (depth_file, scene_file) = (optional(&self.depth, "npy")?, optional(&self.save_scene, "json")?);

        let (opened, mut renderer, view) = drawing.prepare(scene).await?;
        let progress = output::progress("rendering")?;
        let rendered = match depth_file {
            Some(_) => renderer.render_with_depth(&view, progress).await,
            None => renderer.render(&view, progress).await.map(|picture| (picture, Vec::new())),
        };
        let (mut picture, depths) = rendered.map_err(|error| drawing.explain(error))?;
        let scene = drawing.finish(&mut picture, &opened.scene, &view, &renderer)?;
        file.write_png(&picture, Some(&scene))?;
        depth_file.map_or(Ok(()), |file| file.write_npy(&depths, view.size.x as usize))?;
        scene_file.map_or(Ok(()), |file| file.write(|file| writeln!(file, "{}", scene.to_json())))
    }
}
