//! Storage on disk.

use std::{
    fs::File,
    io::{self, BufWriter, Read, Seek, SeekFrom, Write},
    path::{Path, PathBuf},
};

use parking_lot::Mutex;
use tempfile::NamedTempFile;

use super::Storage;

/// Writes a draft beside `path`, syncs it and renames it. Whenever the process or the machine stops, or the disk
/// fills, the path holds the old file or the new one, whole. The old one's permissions are kept.
///
/// # Errors
/// If `write` or the disk fails. The draft is then removed.
#[doc(hidden)]
pub fn replace_file<T, E: From<io::Error>>(
    path: &Path,
    write: impl FnOnce(&mut BufWriter<&File>) -> Result<T, E>,
) -> Result<T, E> {
    let draft = draft_beside(path)?;
    if let Ok(old) = path.metadata() {
        draft.as_file().set_permissions(old.permissions())?;
    }
    let mut file = BufWriter::new(draft.as_file());
    let written = write(&mut file)?;
    // Network file systems report a full disk only now.
    file.into_inner().map_err(io::Error::from)?.sync_all()?;
    draft.persist(path).map_err(io::Error::from)?;
    Ok(written)
}

/// A new, hidden file in the same folder, which is removed when it is dropped.
///
/// # Errors
/// If that folder cannot be written.
#[doc(hidden)]
pub fn draft_beside(path: &Path) -> io::Result<NamedTempFile> {
    // Created like any other file, so that it gets the usual permissions.
    let folder = path.parent().unwrap_or(Path::new("."));
    tempfile::Builder::new().prefix(".brickyard-draft-").make_in(folder, |path| File::create_new(path))
}

/// A file on disk.
pub struct FileStorage {
    file: Mutex<Option<File>>,
    /// Where to make the file, once it is needed.
    folder: PathBuf,
}

impl FileStorage {
    /// Opens a file for reading.
    ///
    /// # Errors
    /// If it does not open.
    pub fn open(path: impl AsRef<Path>) -> io::Result<Self> {
        Ok(Self { file: Mutex::new(Some(File::open(path)?)), folder: PathBuf::new() })
    }

    /// A file without a name, which is made in this folder on first use and goes with the process.
    pub fn temporary(folder: impl Into<PathBuf>) -> Self {
        Self { file: Mutex::new(None), folder: folder.into() }
    }

    fn at<T>(&self, place: SeekFrom, act: impl FnOnce(&mut File, u64) -> io::Result<T>) -> io::Result<T> {
        let mut held = self.file.lock();
        let file = match &mut *held {
            Some(file) => file,
            none => none.insert(tempfile::tempfile_in(&self.folder)?),
        };
        let offset = file.seek(place)?;
        act(file, offset)
    }
}

impl Storage for FileStorage {
    fn size(&self) -> io::Result<u64> {
        self.at(SeekFrom::End(0), |_, offset| Ok(offset))
    }

    fn read_at(&self, offset: u64, bytes: &mut [u8]) -> io::Result<()> {
        self.at(SeekFrom::Start(offset), |file, _| file.read_exact(bytes))
    }

    fn write_at(&self, offset: u64, bytes: &[u8]) -> io::Result<()> {
        self.at(SeekFrom::Start(offset), |file, _| file.write_all(bytes))
    }
}
