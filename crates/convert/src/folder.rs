//! The folder beside the output in which a store is built, and the move that puts it in place.

use std::{
    fs::{self, File, TryLockError},
    io,
    path::{Path, PathBuf},
};

use walkdir::{DirEntry, WalkDir};

use crate::{
    ConvertError, ConvertOptions, Result, Work,
    error::{At, if_present},
    plan::Plan,
};

const SUFFIX: &str = "brickyard-partial";
const LOCK: &str = "lock";
/// Of the folder's layout and its journal. A release never resumes from another version.
const VERSION: u32 = 1;
/// The files that mark a folder as Zarr. Given as an input, each stands for its folder.
const ZARR_FILES: [&str; 4] = ["zarr.json", ".zgroup", ".zarray", ".zattrs"];

pub struct WorkFolder {
    output: PathBuf,
    overwrite: bool,
    root: PathBuf,
    /// Each plan has its own folder, so runs with other options cannot mix their shards.
    own: PathBuf,
    /// Shared among parts, and exclusive otherwise.
    lock: File,
}

impl WorkFolder {
    pub fn open(input: &str, output: &Path, plan: &Plan, options: &ConvertOptions) -> Result<Self> {
        let name = output.file_name().filter(|_| output.to_str().is_some());
        let name = name.ok_or_else(|| io::Error::other("it must end in a name, and be valid Unicode")).at(output)?;
        // This drops a trailing slash, with which a link would be taken for its target.
        let mut output = output.with_file_name(name);
        if output.is_symlink() {
            output = fs::canonicalize(&output).at(&output)?;
        }
        let root = output.with_added_extension(SUFFIX);
        if overlaps(input.as_ref(), &output).at(&output)? || overlaps(input.as_ref(), &root).at(&root)? {
            return Err(ConvertError::OverlapsInput { output, input: input.into() });
        }
        check_replaceable(&output, options.overwrite)?;
        if links_into(input.as_ref(), &output) {
            return Err(ConvertError::OverlapsInput { output, input: input.into() });
        }

        let own = root.join(format!("v{VERSION}-{:016x}", plan.fingerprint()));
        if options.work == Work::Finish && !own.is_dir() {
            return Err(ConvertError::NoParts(output));
        }
        fs::create_dir_all(&root).at(&root)?;
        check_movable(&output, &root).at(&output)?;
        let how = if matches!(options.work, Work::Part(_)) { File::try_lock_shared } else { File::try_lock };
        let lock = locked(&root.join(LOCK), how, &output)?;
        if options.work == Work::Whole {
            remove_other_plans(&root, &own).at(&root)?;
        }
        Ok(Self { output, overwrite: options.overwrite, root, own, lock })
    }

    pub fn store(&self) -> PathBuf {
        self.own.join("store")
    }

    pub fn journal(&self) -> PathBuf {
        self.own.join("journal")
    }

    pub fn publish(self) -> Result<()> {
        // The conversion may have taken hours.
        check_replaceable(&self.output, self.overwrite)?;
        let replaced = tempfile::tempdir_in(&self.own).at(&self.own)?.keep().join("replaced");
        let was_there = if_present(fs::rename(&self.output, &replaced)).at(&self.output)?.is_some();
        if let Err(cause) = fs::rename(self.store(), &self.output) {
            if was_there {
                fs::rename(&replaced, &self.output).at(&replaced)?;
            }
            return Err(cause).at(&self.output);
        }
        // Whoever takes the lock next must find nothing that is still being removed.
        remove_other_plans(&self.root, &self.output).at(&self.root)?;
        fs::remove_file(self.root.join(LOCK)).at(&self.root)?;
        drop(self.lock);
        // It stays if another run has begun in it.
        fs::remove_dir(&self.root).or(Ok(()))
    }
}

/// Opens a file and locks it until it is closed. If it is taken, the error is about `guarded`.
pub fn locked(path: &Path, lock: fn(&File) -> Result<(), TryLockError>, guarded: &Path) -> Result<File> {
    let file = File::options().read(true).write(true).create(true).truncate(false).open(path).at(path)?;
    match lock(&file) {
        Ok(()) => Ok(file),
        Err(TryLockError::WouldBlock) => Err(ConvertError::Busy(guarded.into())),
        Err(TryLockError::Error(cause)) => Err(cause).at(path),
    }
}

/// Whether one lies in the other, once links are followed. An input that is not on this machine overlaps nothing.
fn overlaps(input: &Path, written: &Path) -> io::Result<bool> {
    let Ok(input) = fs::canonicalize(whole_input(input)) else { return Ok(false) };
    let written = std::path::absolute(written)?;
    // Its last parts may not exist yet.
    let existing = written.ancestors().find_map(|path| Some((path, fs::canonicalize(path).ok()?)));
    Ok(existing.is_some_and(|(path, real)| real.starts_with(&input) || (path == written && input.starts_with(real))))
}

/// Whether the input is a folder that holds a link to something that replacing the output would delete.
fn links_into(input: &Path, output: &Path) -> bool {
    let Ok(output) = fs::canonicalize(output) else { return false };
    let mut links = WalkDir::new(whole_input(input)).into_iter().flatten().filter(DirEntry::path_is_symlink);
    links.any(|link| fs::canonicalize(link.path()).is_ok_and(|target| target.starts_with(&output)))
}

fn whole_input(input: &Path) -> PathBuf {
    if ZARR_FILES.iter().any(|name| input.ends_with(name)) { input.with_file_name(".") } else { input.into() }
}

/// A mount point cannot be replaced, which is better found out before the work than after it.
#[cfg(unix)]
fn check_movable(output: &Path, root: &Path) -> io::Result<()> {
    use std::os::unix::fs::MetadataExt;
    match if_present(fs::metadata(output))? {
        Some(found) if found.dev() != fs::metadata(root)?.dev() => {
            Err(io::Error::other("it is a mount point, so name a folder inside it"))
        }
        _ => Ok(()),
    }
}

#[cfg(not(unix))]
fn check_movable(_output: &Path, _root: &Path) -> io::Result<()> {
    Ok(())
}

fn check_replaceable(output: &Path, overwrite: bool) -> Result<()> {
    let is_absent = if_present(fs::symlink_metadata(output)).at(output)?.is_none();
    if is_absent || fs::read_dir(output).is_ok_and(|mut entries| entries.next().is_none()) {
        Ok(())
    } else if !overwrite {
        Err(ConvertError::Exists(output.into()))
    } else if ZARR_FILES.iter().any(|name| output.join(name).is_file()) {
        Ok(())
    } else {
        Err(ConvertError::NotZarr(output.into()))
    }
}

/// Frees the space that runs with another source or other options left.
fn remove_other_plans(root: &Path, own: &Path) -> io::Result<()> {
    for entry in fs::read_dir(root)? {
        let entry = entry?;
        if entry.file_type()?.is_dir() && entry.path() != own {
            fs::remove_dir_all(entry.path())?;
        }
    }
    Ok(())
}
