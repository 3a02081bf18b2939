//! What reaches the disk.

use std::{
    io::{self, BufWriter, Write},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use brickyard::{Picture, figure};
use tempfile::NamedTempFile;

/// A result's place on disk. It is checked before the work starts, and replaced only by a whole file.
pub struct OutputFile(PathBuf);

impl OutputFile {
    pub fn new(path: &Path, extension: &str, inputs: &[&str]) -> Result<Self> {
        let is_named = path.extension().is_some_and(|own| own.eq_ignore_ascii_case(extension));
        ensure!(is_named, "{}: its name must end in .{extension}", path.display());
        // A link is written through, as other programs do.
        let file = Self(path.canonicalize().unwrap_or_else(|_| path.into()));
        ensure!(!file.0.is_dir(), "{}: it is a folder", path.display());
        let is_input = |input: &&str| Path::new(input).canonicalize().is_ok_and(|input| file.0.starts_with(input));
        ensure!(
            !(file.0.exists() && inputs.iter().any(is_input)),
            "{}: it is the input, or part of it",
            path.display()
        );
        file.draft().map_err(|error| anyhow::anyhow!("{}: it cannot be written: {}", path.display(), error.kind()))?;
        Ok(file)
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    pub fn write(&self, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
        let write = || -> Result<()> {
            let mut draft = BufWriter::new(self.draft()?);
            write(&mut draft)?;
            draft.into_inner()?.persist(&self.0)?;
            Ok(())
        };
        write().with_context(|| self.0.display().to_string())
    }

    pub fn write_png(&self, picture: &Picture, scene: Option<&str>) -> Result<()> {
        self.write(|file| figure::write_png(file, picture, scene))
    }

    /// As NumPy saves an array of this width.
    pub fn write_npy(&self, values: &[f32], width: usize) -> Result<()> {
        let order = if cfg!(target_endian = "big") { '>' } else { '<' };
        let header =
            format!("{{'descr': '{order}f4', 'fortran_order': False, 'shape': ({}, {width})}}", values.len() / width);
        // With the ten bytes before it, the header fills 128.
        let parts = [b"\x93NUMPY\x01\x00\x76\x00".to_vec(), format!("{header:117}\n").into()];
        self.write(|file| file.write_all(&parts.concat()).and_then(|()| file.write_all(bytemuck::cast_slice(values))))
    }

    fn draft(&self) -> io::Result<NamedTempFile> {
        // Created like any other file, so that it gets the usual permissions.
        tempfile::Builder::new()
            .make_in(self.0.parent().unwrap_or(Path::new(".")), |path| std::fs::File::create_new(path))
    }
}
