//! Derived levels on disk: one packed, checksummed file for each chunk, named by a hash of what it came from.

use std::{
    fs::{self, File},
    io::{self, Read, Write},
    path::{Path, PathBuf},
    sync::atomic::{AtomicBool, Ordering::Relaxed},
    time::SystemTime,
};

use brickyard_pyramid::BoxFuture;
use lz4_flex::frame::{BlockSize, FrameDecoder, FrameEncoder, FrameInfo};
use parking_lot::Mutex;

use crate::{Error, LevelCache};

/// Its number is the version of the format. Nothing outside it is ever touched.
const FOLDER: &str = "brickyard-levels-1";

/// A [`LevelCache`] in a folder that only its owner can enter. Several programs may share it.
pub struct DiskCache {
    folder: PathBuf,
    capacity: u64,
    /// What may still be written before the folder is measured again.
    allowance: Mutex<u64>,
    /// Once it has filled the disk, it stores nothing more.
    is_full: AtomicBool,
}

impl DiskCache {
    /// The default capacity, in bytes.
    pub const CAPACITY: u64 = 16 << 30;

    /// A cache inside `parent`, or the user's folder for caches. Nothing is created until something is stored.
    ///
    /// # Errors
    /// If no `parent` is given and the user has no home.
    pub fn new(parent: Option<&Path>, capacity: u64) -> Result<Self, Error> {
        let parent = parent.map(PathBuf::from).or_else(dirs::cache_dir);
        let parent = parent.ok_or_else(|| Error::Machine("this user has no folder for caches".into()))?;
        Ok(Self { folder: parent.join(FOLDER), capacity, allowance: Mutex::new(0), is_full: false.into() })
    }

    /// Where its files are.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Makes the folder, for its owner alone.
    ///
    /// # Errors
    /// If it cannot be made, or is someone else's.
    pub fn create(&self) -> io::Result<()> {
        fs::create_dir_all(&self.folder)?;
        self.claim()
    }

    /// The bytes that it holds.
    ///
    /// # Errors
    /// If the folder cannot be listed.
    pub fn size(&self) -> io::Result<u64> {
        Ok(self.files()?.iter().map(|&(_, len, _)| len).sum())
    }

    /// Deletes all that it holds.
    ///
    /// # Errors
    /// If a file cannot be deleted.
    pub fn clear(&self) -> io::Result<()> {
        // Another program may have been quicker.
        let remove = |path| fs::remove_file(path).or_else(|error| if fs::exists(path)? { Err(error) } else { Ok(()) });
        self.files()?.iter().try_for_each(|(.., path)| remove(path))
    }

    fn claim(&self) -> io::Result<()> {
        if !fs::symlink_metadata(&self.folder)?.is_dir() {
            return Err(io::Error::other("it is a link or a file, not a folder"));
        }
        // Only the owner may set permissions, so this also refuses a folder that someone else has prepared.
        #[cfg(unix)]
        fs::set_permissions(&self.folder, std::os::unix::fs::PermissionsExt::from_mode(0o700))?;
        Ok(())
    }

    /// Least recently used first.
    fn files(&self) -> io::Result<Vec<(SystemTime, u64, PathBuf)>> {
        if !self.folder.exists() {
            return Ok(Vec::new());
        }
        self.claim()?;
        // Another program may delete a file at any moment.
        let describe = |entry: fs::DirEntry| {
            let found = entry.metadata().ok()?;
            Some((found.modified().ok()?, found.len(), entry.path()))
        };
        let mut files: Vec<_> = fs::read_dir(&self.folder)?.flatten().filter_map(describe).collect();
        files.sort_unstable();
        Ok(files)
    }

    fn path(&self, key: u128) -> PathBuf {
        self.folder.join(format!("{key:032x}"))
    }

    fn read(&self, key: u128, into: &mut [u8]) -> io::Result<()> {
        let file = File::open(self.path(key))?;
        self.claim()?;
        let mut decoder = FrameDecoder::new(&file);
        decoder.read_exact(into)?;
        // The checksum is at the end.
        if decoder.read(&mut [0])? != 0 {
            return Err(io::Error::other("it is too long"));
        }
        file.set_modified(SystemTime::now()).or(Ok(()))
    }

    fn write(&self, key: u128, bytes: &[u8]) -> io::Result<()> {
        let frame = FrameInfo::new().content_checksum(true).block_checksums(true).block_size(BlockSize::Max256KB);
        let mut encoder = FrameEncoder::with_frame_info(frame, Vec::new());
        encoder.write_all(bytes)?;
        let packed = encoder.finish()?;
        self.make_room(packed.len() as u64)?;
        let mut draft = tempfile::NamedTempFile::new_in(&self.folder)?;
        draft.write_all(&packed)?;
        Ok(draft.persist(self.path(key)).map(drop)?)
    }

    /// Room is made a sixteenth at a time, so that the folder is seldom listed.
    fn make_room(&self, len: u64) -> io::Result<()> {
        let mut allowance = self.allowance.lock();
        if *allowance < len {
            let wanted = len.max(self.capacity / 16);
            let most = self.capacity.checked_sub(wanted).ok_or(io::ErrorKind::FileTooLarge)?;
            self.create()?;
            self.shrink(|_| most)?;
            *allowance = wanted;
        }
        *allowance -= len;
        Ok(())
    }

    /// `most` is given the present size.
    fn shrink(&self, most: impl FnOnce(u64) -> u64) -> io::Result<()> {
        let files = self.files()?;
        let mut size: u64 = files.iter().map(|&(_, len, _)| len).sum();
        let most = most(size);
        for (_, len, path) in files {
            if size > most {
                fs::remove_file(path).ok();
                size -= len;
            }
        }
        Ok(())
    }
}

impl LevelCache for DiskCache {
    fn capacity(&self) -> u64 {
        self.capacity
    }

    fn load<'a>(&'a self, key: u128, into: &'a mut [u8]) -> BoxFuture<'a, bool> {
        Box::pin(async move { self.read(key, into).is_ok() })
    }

    fn store<'a>(&'a self, key: u128, bytes: &'a [u8]) -> BoxFuture<'a, ()> {
        // A failure costs time at the next run, and nothing else.
        Box::pin(async move {
            let filled =
                |error: io::Error| matches!(error.kind(), io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded);
            if !self.is_full.load(Relaxed)
                && self.write(key, bytes).is_err_and(filled)
                && !self.is_full.swap(true, Relaxed)
            {
                // The picture, and whatever else is written to this disk, needs the room more.
                self.shrink(|size| size / 2).ok();
            }
        })
    }
}
