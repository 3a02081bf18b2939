//! Results on disk.

use std::{
    fmt::Display,
    io::{self, Write},
    path::{Path, PathBuf},
};

use crate::{
    Error, World,
    world::{WorldError, draft_beside, replace_file, vox},
};

/// A result's place on disk. It is checked before the work starts, and replaced only by a whole file.
#[doc(hidden)]
pub struct OutputFile(PathBuf);

pub(super) fn failure(path: &Path, cause: impl Display) -> Error {
    Error::Output(format!("{}: {cause}", path.display()))
}

impl OutputFile {
    /// # Errors
    /// If the path has another extension, cannot be written, or is part of one of the inputs.
    pub fn new(path: &Path, extension: &str, inputs: &[&str]) -> Result<Self, Error> {
        // A link is written through, as other programs do.
        let file = Self(path.canonicalize().unwrap_or_else(|_| path.into()));
        let is_input = |input: &&str| Path::new(input).canonicalize().is_ok_and(|input| file.0.starts_with(input));
        let problem = match () {
            () if !path.extension().is_some_and(|own| own.eq_ignore_ascii_case(extension)) => {
                format!("its name must end in .{extension}")
            }
            () if file.0.is_dir() => "it is a folder".into(),
            () if file.0.exists() && inputs.iter().any(is_input) => "it is the input, or part of it".into(),
            () => match draft_beside(&file.0) {
                Ok(_) => return Ok(file),
                Err(error) => format!("it cannot be written: {}", error.kind()),
            },
        };
        Err(failure(path, problem))
    }

    /// With links followed.
    pub fn path(&self) -> &Path {
        &self.0
    }

    /// # Errors
    /// If writing fails. What was there before is then unchanged.
    pub fn write(&self, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), Error> {
        replace_file(&self.0, |draft| write(draft)).map_err(|error| failure(&self.0, error))
    }

    /// The place for a world, which is a save unless its name ends in `.vox`. Also gives whether it does.
    ///
    /// # Errors
    /// As for [`Self::new`].
    pub fn for_world(path: &Path, inputs: &[&str]) -> Result<(Self, bool), Error> {
        let is_vox = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("vox"));
        Self::new(path, if is_vox { "vox" } else { "bricks" }, inputs).map(|file| (file, is_vox))
    }

    /// Writes a world's save or its `.vox` file, and gives what that had to leave out.
    ///
    /// # Errors
    /// If the world cannot be read, or writing fails.
    pub fn write_world(&self, world: &mut World, as_vox: bool) -> Result<Vec<vox::Dropped>, WorldError> {
        match as_vox {
            true => replace_file(&self.0, |draft| vox::write(world, world.bounds(), draft)),
            false => world.save(&self.0).map(|()| Vec::new()),
        }
    }

    /// Writes a PNG that carries its scene.
    ///
    /// # Errors
    /// As for [`Self::write`].
    #[cfg(all(feature = "figures", feature = "formats"))]
    pub fn write_png(&self, rendered: &crate::Rendered) -> Result<(), Error> {
        self.write(|file| crate::figure::write_png(file, &rendered.picture, Some(&rendered.scene.to_json())))
    }
}
