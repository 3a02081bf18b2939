//! `brickyard render`.

use std::{
    io::{self, Write},
    path::PathBuf,
};

use anyhow::Result;
use clap::Args;

use crate::{drawing::Drawing, output};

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

        let (mut scene, explain) = (self.drawing.scene()?, |error| self.drawing.explain(error));
        let mut stage = self.drawing.stage(&mut scene, None).await?;
        let view = stage.final_view(&scene, self.drawing.size(&scene), depth_file.is_some()).await.map_err(explain)?;
        let rendered =
            stage.render(&scene, &view, depth_file.is_some(), output::progress("rendering")?).await.map_err(explain)?;
        Drawing::note_recoveries(&stage);
        file.write_png(&rendered)?;
        depth_file
            .map_or(Ok(()), |file| file.write(|file| write_npy(file, &rendered.depths, view.size().x as usize)))?;
        Ok(scene_file.map_or(Ok(()), |file| file.write(|file| writeln!(file, "{}", rendered.scene.to_json())))?)
    }
}

/// As NumPy saves an array of this width.
fn write_npy(file: &mut dyn Write, values: &[f32], width: usize) -> io::Result<()> {
    let order = if cfg!(target_endian = "big") { '>' } else { '<' };
    let header =
        format!("{{'descr': '{order}f4', 'fortran_order': False, 'shape': ({}, {width})}}", values.len() / width);
    // With the ten bytes before it, the header fills 128.
    file.write_all(b"\x93NUMPY\x01\x00\x76\x00")?;
    writeln!(file, "{header:117}")?;
    file.write_all(bytemuck::cast_slice(values))
}
