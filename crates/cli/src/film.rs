//! `brickyard film`.

use std::path::PathBuf;

use anyhow::Result;
use brickyard::native::Reel;
use brickyard_convert::Part;
use clap::Args;

use crate::{drawing::Drawing, output};

#[derive(Args)]
pub struct Film {
    /// A folder for PNG frames, or an MP4 file. The same command resumes a run that was stopped
    #[arg(short, long, value_name = "FOLDER|OUT.mp4")]
    output: PathBuf,
    /// Go round the subject, once or by these degrees
    #[arg(long, value_name = "DEGREES", num_args = 0..=1, require_equals = true, default_missing_value = "360")]
    turntable: Option<f64>,
    /// Run through the time points
    #[arg(long)]
    play: bool,
    /// The number of frames [default: as the keyframes last, 8 seconds for a turntable, or one for each time point]
    #[arg(long, value_name = "N")]
    frames: Option<u32>,
    /// Frames a second [default: 30]
    #[arg(long)]
    fps: Option<f64>,
    /// Discard the frames of another film that are in the way
    #[arg(long)]
    overwrite: bool,
    /// Draw only part I of N of the frames, counted from 1; afterwards, the same command without it ends the film
    #[arg(long, value_name = "I/N", conflicts_with = "overwrite", help_heading = "Cluster")]
    part: Option<Part>,
    #[command(flatten)]
    drawing: Drawing,
}

impl Film {
    pub async fn run(self) -> Result<()> {
        let (drawing, mut scene) = (&self.drawing, self.drawing.scene()?);
        let asked = scene.film.get_or_insert_default();
        (asked.turntable, asked.play) = (self.turntable.or(asked.turntable), self.play || asked.play);
        (asked.frames, asked.fps) = (self.frames.or(asked.frames), self.fps.or(asked.fps));
        let (mut stage, explain) = (drawing.stage(&mut scene, None).await?, |error| drawing.explain(error));
        let reel =
            Reel::new(&mut stage, &scene, drawing.size(&scene), &self.output, self.overwrite).await.map_err(explain)?;
        let (own, mut missing) =
            (self.part.map_or(0..reel.frames(), |part| part.share_of(reel.frames())), reel.missing());
        missing.retain(|frame| own.contains(frame));
        if missing.len() < own.len() {
            output::note(format_args!("resuming: {} of {} frames are left", missing.len(), own.len()));
        }
        reel.shoot(&mut stage, &missing, output::progress("filming")?).await.map_err(explain)?;
        Drawing::note_recoveries(&stage);
        if self.part.is_some() { Ok(()) } else { Ok(reel.finish()?) }
    }
}
