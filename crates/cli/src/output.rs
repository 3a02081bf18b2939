//! What reaches the terminal and the disk.

use std::{
    io::{BufWriter, Write},
    path::{Path, PathBuf},
    process::ExitCode,
    time::Duration,
};

use anyhow::{Context, Result, ensure};
use brickyard::Picture;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use tempfile::NamedTempFile;

const PROGRESS_STEPS: f64 = 1000.0;

pub fn fail(error: &anyhow::Error) -> ExitCode {
    eprintln!("error: {}", printable(&format!("{error:#}")));
    ExitCode::FAILURE
}

pub fn note(text: impl std::fmt::Display) {
    eprintln!("note: {}", printable(&text.to_string()));
}

/// Text from a file must not steer the terminal.
pub fn printable(text: &str) -> String {
    text.replace(char::is_control, " ")
}

/// Prints a result. Unlike `println!`, it does not panic on a closed pipe.
pub fn print(text: impl std::fmt::Display) -> Result<()> {
    writeln!(std::io::stdout(), "{text}").context("standard output")
}

/// A bar on stderr, if that is a terminal, to be told the fraction done. It goes when it is dropped.
pub fn progress(task: &'static str) -> Result<impl FnMut(f64)> {
    let style = ProgressStyle::with_template("{spinner} {msg} {wide_bar} {percent:>3}% {elapsed}")?;
    let bar = ProgressBar::new(PROGRESS_STEPS as u64)
        .with_style(style)
        .with_message(task)
        .with_finish(ProgressFinish::AndClear);
    bar.enable_steady_tick(Duration::from_millis(100));
    Ok(move |done: f64| bar.set_position((done * PROGRESS_STEPS) as u64))
}

/// A picture's place on disk. It is checked before the work starts, and replaced only by a whole file.
pub struct PngFile(PathBuf);

impl PngFile {
    pub fn new(path: &Path, input: &str) -> Result<Self> {
        let is_png = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("png"));
        ensure!(is_png, "{}: the picture's name must end in .png", path.display());
        // A link is written through, as other programs do.
        let file = Self(path.canonicalize().unwrap_or_else(|_| path.into()));
        ensure!(!file.0.is_dir(), "{}: it is a folder", path.display());
        ensure!(Path::new(input).canonicalize().ok().as_ref() != Some(&file.0), "{}: it is the input", path.display());
        file.draft().map_err(|error| anyhow::anyhow!("{}: it cannot be written: {}", path.display(), error.kind()))?;
        Ok(file)
    }

    pub fn write(&self, picture: &Picture) -> Result<()> {
        let write = || -> Result<()> {
            let mut draft = BufWriter::new(self.draft()?);
            let mut encoder = png::Encoder::new(&mut draft, picture.size.x, picture.size.y);
            encoder.set_color(png::ColorType::Rgb);
            encoder.set_compression(png::Compression::Fast);
            let rgb: Vec<[u8; 3]> =
                picture.rgba.as_chunks().0.iter().map(|&[red, green, blue, _]| [red, green, blue]).collect();
            let mut writer = encoder.write_header()?;
            writer.write_image_data(rgb.as_flattened())?;
            writer.finish()?;
            draft.into_inner()?.persist(&self.0)?;
            Ok(())
        };
        write().with_context(|| self.0.display().to_string())
    }

    fn draft(&self) -> std::io::Result<NamedTempFile> {
        // Created like any other file, so that it gets the usual permissions.
        tempfile::Builder::new()
            .make_in(self.0.parent().unwrap_or(Path::new(".")), |path| std::fs::File::create_new(path))
    }
}
