//! A film on its way to disk.

use std::{
    fs, io,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use glam::UVec3;
use serde_json::json;
use tempfile::NamedTempFile;

use super::output::{OutputFile, failure};
use crate::{
    Dataset, Error, Film, Scene, Stage,
    source::{Read, Region},
    world::draft_beside,
};

/// It says which film the frames beside it belong to.
const MANIFEST: &str = "film.json";
const MANIFEST_VERSION: u32 = 1;

/// A folder that holds frames of one film and no other. They can be drawn in any order, again, and by several processes.
pub struct Reel {
    folder: PathBuf,
    video: Option<OutputFile>,
    manifest: String,
    film: Film,
    scene: Scene,
    size: [u32; 2],
}

impl Reel {
    /// Claims `output` for a scene's film. It is a folder of PNG frames, or an MP4 whose frames wait beside it.
    ///
    /// # Errors
    /// If the film is not valid, the output cannot be written, or it holds another film that may not be overwritten.
    pub async fn new(
        stage: &mut Stage,
        scene: &Scene,
        size: [u32; 2],
        output: &Path,
        overwrite: bool,
    ) -> Result<Self, Error> {
        let is_video = output.extension().is_some() && !output.is_dir();
        let inputs: Vec<_> = stage.input().datasets().iter().map(Dataset::name).collect();
        let video = is_video.then(|| OutputFile::new(output, "mp4", &inputs)).transpose()?;
        let folder = video.as_ref().map_or(output.into(), |video| video.path().with_added_extension("frames"));
        if is_video && scene.background.is_some_and(|color| color.0[3] != 1.0) {
            return Err(Error::Output("an MP4 cannot be transparent; write frames to a folder".into()));
        }
        if is_video && let Err(error) = ffmpeg(Path::new("."), &["-version"]) {
            return Err(Error::Output(format!(
                "an MP4 needs ffmpeg; install it, or write frames to a folder: {error}"
            )));
        }
        let (film, scene) = stage.film(scene, size).await?;
        let data = stamps(stage.input().datasets()).await?;
        let manifest = json!({"version": MANIFEST_VERSION, "data": data, "scene": stage.portable(&scene)});
        let manifest = format!("{manifest:#}\n");
        claim(&folder, &manifest, overwrite)?;
        Ok(Self { folder, video, manifest, film, scene, size })
    }

    /// With every choice made. A reel of this scene and the same output is the same reel.
    pub fn scene(&self) -> &Scene {
        &self.scene
    }

    /// The number of frames.
    pub fn frames(&self) -> u32 {
        self.film.frames()
    }

    /// Those that are not on disk yet.
    pub fn missing(&self) -> Vec<u32> {
        (0..self.frames()).filter(|&frame| !self.path(frame).exists()).collect()
    }

    fn path(&self, frame: u32) -> PathBuf {
        self.folder.join(format!("frame_{frame:06}.png"))
    }

    /// Draws and writes some frames. `progress` is told the fraction done.
    ///
    /// # Errors
    /// As for [`Stage::render`] and [`OutputFile::write`].
    pub async fn shoot(&self, stage: &mut Stage, frames: &[u32], mut progress: impl FnMut(f64)) -> Result<(), Error> {
        for (done, &frame) in frames.iter().enumerate() {
            let (scene, progress) =
                (self.film.frame(frame)?, |part| progress((done as f64 + part) / frames.len() as f64));
            let view = stage.view(&scene, self.size).await?;
            let rendered = stage.render(&scene, &view, false, progress).await?;
            self.check_claim()?;
            OutputFile::new(&self.path(frame), "png", &[])?.write_png(&rendered)?;
        }
        Ok(())
    }

    /// Writes the MP4, if it is one, and removes its frames.
    ///
    /// # Errors
    /// If a frame is missing, or ffmpeg fails.
    pub fn finish(self) -> Result<(), Error> {
        self.check_whole()?;
        let Some(video) = &self.video else { return Ok(()) };
        let failed = |error| failure(video.path(), error);
        let draft = encode(&self.folder, self.film.fps()).map_err(failed)?;
        // ffmpeg takes a frame that another process has removed meanwhile for the film's end.
        self.check_whole()?;
        draft.persist(video.path()).map_err(io::Error::from).and_then(|_| clear(&self.folder)).map_err(failed)
    }

    fn check_whole(&self) -> Result<(), Error> {
        self.check_claim()?;
        let missing = |frame| Err(failure(&self.folder, format_args!("frame {frame} is missing")));
        self.missing().first().map_or(Ok(()), missing)
    }

    fn check_claim(&self) -> Result<(), Error> {
        let is_own = fs::read(self.folder.join(MANIFEST)).is_ok_and(|found| found == self.manifest.as_bytes());
        is_own.then_some(()).ok_or_else(|| failure(&self.folder, "another process has taken it over, or removed it"))
    }
}

/// They tell one input from another of the same name, and notice most changes to it.
async fn stamps(datasets: &[Dataset]) -> Result<Vec<Option<String>>, Error> {
    let corner = Read { level: 0, time: 0, channels: 0..1, region: Region::whole(UVec3::ONE) };
    let stamps =
        futures::future::try_join_all(datasets.iter().map(|dataset| dataset.source().stamp(corner.clone()))).await?;
    Ok(stamps.into_iter().map(|stamp| stamp.map(|stamp| format!("{stamp:032x}"))).collect())
}

fn frames_in(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let is_frame = |name: &str| {
        name.strip_prefix("frame_")
            .and_then(|rest| rest.strip_suffix(".png"))
            .is_some_and(|number| number.parse::<u32>().is_ok())
    };
    let paths = fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    Ok(paths.into_iter().filter(|path| path.file_name().and_then(|name| name.to_str()).is_some_and(is_frame)).collect())
}

/// Makes sure that any frames in the folder are this film's.
fn claim(folder: &Path, manifest: &str, overwrite: bool) -> Result<(), Error> {
    let (path, failed) = (folder.join(MANIFEST), |error| failure(folder, error));
    let frames = fs::create_dir_all(folder).and_then(|()| frames_in(folder)).map_err(failed)?;
    // It is read once, and after the frames are listed, since another part of this film may be claiming the folder too.
    let found = fs::read(&path);
    if found.as_ref().is_ok_and(|found| found == manifest.as_bytes()) {
        return Ok(());
    }
    if !overwrite && (!frames.is_empty() || !found.is_err_and(|error| error.kind() == io::ErrorKind::NotFound)) {
        return Err(Error::Occupied(format!("{}: it holds another film", folder.display())));
    }
    frames.iter().try_for_each(fs::remove_file).map_err(failed)?;
    OutputFile::new(&path, "json", &[])?.write(|file| file.write_all(manifest.as_bytes()))
}

/// It runs in the frames' folder, so that no name of the user's is among its arguments.
fn encode(folder: &Path, fps: f64) -> io::Result<NamedTempFile> {
    // Its name is its own, since the ffmpeg of a run that was killed may still be writing.
    let draft = draft_beside(&folder.join(MANIFEST))?;
    let name = draft.path().file_name().unwrap_or_default().to_string_lossy().into_owned();
    // H.264 needs even sides, and players assume the colours of BT.709.
    let filters = "pad=ceil(iw/2)*2:ceil(ih/2)*2,scale=out_color_matrix=bt709,format=yuv420p";
    let input = ["-y", "-xerror", "-loglevel", "error", "-framerate", &fps.to_string(), "-i", "frame_%06d.png"];
    let quality = ["-vf", filters, "-colorspace", "bt709", "-crf", "17", "-movflags", "+faststart", "-f", "mp4", &name];
    ffmpeg(folder, &[&input[..], &quality].concat())?;
    draft.as_file().sync_all().map(|()| draft)
}

fn clear(folder: &Path) -> io::Result<()> {
    frames_in(folder)?.into_iter().chain([folder.join(MANIFEST)]).try_for_each(fs::remove_file)?;
    // It stays if the user has put something in it.
    fs::remove_dir(folder).or(Ok(()))
}

fn ffmpeg(folder: &Path, arguments: &[&str]) -> io::Result<()> {
    let run = Command::new("ffmpeg").args(arguments).current_dir(folder).stdin(Stdio::null()).output()?;
    let failed = || io::Error::other(format!("ffmpeg failed: {}", String::from_utf8_lossy(&run.stderr).trim()));
    run.status.success().then_some(()).ok_or_else(failed)
}
