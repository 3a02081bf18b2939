//! Storage on disk.

use std::{
    fs::File,
    io::{self, Read, Seek, SeekFrom, Write},
    path::{Path, PathBuf},
};

use parking_lot::Mutex;

use super::Storage;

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
