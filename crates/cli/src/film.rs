//! `brickyard film`.

use std::{
    fs,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use anyhow::{Context, Result, ensure};
use brickyard::{
    Dataset,
    glam::UVec3,
    source::{Read, Region},
};
use clap::Args;
use serde_json::json;

use crate::{drawing::Drawing, files::OutputFile, output, volume::Volume};

/// It says which film the frames beside it belong to.
const MANIFEST: &str = "film.json";
const MANIFEST_VERSION: u32 = 1;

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
    #[command(flatten)]
    drawing: Drawing,
}

impl Film {
    pub async fn run(self) -> Result<()> {
        let (drawing, mut scene) = (&self.drawing, self.drawing.scene()?);
        let asked = scene.film.get_or_insert_default();
        (asked.turntable, asked.play) = (self.turntable.or(asked.turntable), self.play || asked.play);
        (asked.frames, asked.fps) = (self.frames.or(asked.frames), self.fps.or(asked.fps));
        let video = self.output.extension().map(|_| drawing.output(&self.output, "mp4"));
        let video = video.filter(|_| !self.output.is_dir()).transpose()?;
        let folder = video.as_ref().map_or(self.output.clone(), |video| video.path().with_added_extension("frames"));
        if video.is_some() {
            ensure!(
                scene.background.is_none_or(|color| color.0[3] == 1.0),
                "an MP4 cannot be transparent; write frames to a folder"
            );
            ffmpeg(Path::new("."), &["-version"])
                .context("an MP4 needs ffmpeg; install it, or write frames to a folder")?;
        }

        let mut volume = Volume::open(drawing, scene).await?;
        let Volume { opened, renderer, view, .. } = &volume;
        let film =
            brickyard::Film::new(&opened.scene, view, &renderer.metadata()).map_err(|error| drawing.explain(error))?;
        let scene = opened.scene.describe(view, opened.datasets[0].metadata()).portable(&drawing.reading.input);
        let manifest = json!({"version": MANIFEST_VERSION, "data": stamps(&opened.datasets).await?, "scene": scene});
        claim(&folder, &format!("{manifest:#}\n"), self.overwrite).with_context(|| folder.display().to_string())?;

        let path = |frame: u32| folder.join(format!("frame_{frame:06}.png"));
        let missing: Vec<_> = (0..film.frames()).filter(|&frame| !path(frame).exists()).collect();
        if missing.len() < film.frames() as usize {
            output::note(format_args!("resuming: {} of {} frames are left", missing.len(), film.frames()));
        }
        let mut progress = output::progress("filming")?;
        for (done, &frame) in missing.iter().enumerate() {
            let (scene, view) = film.frame(frame).map_err(|error| drawing.explain(error))?;
            let rendered = volume
                .figure((&scene, &view), false, |part| progress((done as f64 + part) / missing.len() as f64))
                .await?;
            OutputFile::new(&path(frame), "png", &[])?.write_png(&rendered.picture, Some(&rendered.scene))?;
        }
        drop(progress);
        video.map_or(Ok(()), |video| {
            encode(&folder, film.fps(), video.path()).with_context(|| self.output.display().to_string())
        })
    }
}

/// They tell one input from another of the same name, and notice most changes to it.
async fn stamps(datasets: &[Dataset]) -> Result<Vec<Option<String>>> {
    let corner = Read { level: 0, time: 0, channels: 0..1, region: Region::whole(UVec3::ONE) };
    let stamps =
        futures::future::try_join_all(datasets.iter().map(|dataset| dataset.source().stamp(corner.clone()))).await?;
    Ok(stamps.into_iter().map(|stamp| stamp.map(|stamp| format!("{stamp:032x}"))).collect())
}

fn frames_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let is_frame = |name: &str| {
        name.strip_prefix("frame_")
            .and_then(|rest| rest.strip_suffix(".png"))
            .is_some_and(|number| number.parse::<u32>().is_ok())
    };
    let paths = fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    Ok(paths.into_iter().filter(|path| path.file_name().and_then(|name| name.to_str()).is_some_and(is_frame)).collect())
}

/// Makes sure that any frames in the folder are this film's.
fn claim(folder: &Path, manifest: &str, overwrite: bool) -> Result<()> {
    fs::create_dir_all(folder)?;
    let (path, frames) = (folder.join(MANIFEST), frames_in(folder)?);
    if fs::read(&path).is_ok_and(|found| found == manifest.as_bytes()) {
        return Ok(());
    }
    ensure!(overwrite || (frames.is_empty() && !path.exists()), "it holds another film; --overwrite discards that");
    frames.iter().try_for_each(fs::remove_file)?;
    OutputFile::new(&path, "json", &[])?.write(|file| file.write_all(manifest.as_bytes()))
}

/// It runs in the frames' folder, so that no name of the user's is among its arguments.
fn encode(folder: &Path, fps: f64, video: &Path) -> Result<()> {
    // H.264 needs even sides, and players assume the colours of BT.709.
    let filters = "pad=ceil(iw/2)*2:ceil(ih/2)*2,scale=out_color_matrix=bt709,format=yuv420p";
    let input = ["-y", "-loglevel", "error", "-framerate", &fps.to_string(), "-i", "frame_%06d.png"];
    let quality = ["-vf", filters, "-colorspace", "bt709", "-crf", "17", "-movflags", "+faststart", "film.mp4"];
    ffmpeg(folder, &[&input[..], &quality].concat())?;
    fs::rename(folder.join("film.mp4"), video)?;
    frames_in(folder)?.into_iter().chain([folder.join(MANIFEST)]).try_for_each(fs::remove_file)?;
    // It stays if the user has put something in it.
    fs::remove_dir(folder).or(Ok(()))
}

fn ffmpeg(folder: &Path, arguments: &[&str]) -> Result<()> {
    let run = Command::new("ffmpeg").args(arguments).current_dir(folder).stdin(Stdio::null()).output()?;
    ensure!(run.status.success(), "ffmpeg failed: {}", String::from_utf8_lossy(&run.stderr).trim());
    Ok(())
}
