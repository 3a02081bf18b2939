//! The local file system as a store.

use std::{
    fs, io,
    ops::Range,
    sync::Arc,
    time::{Duration, SystemTime},
};

use brickyard_pyramid::BoxFuture;
use positioned_io::ReadAt;

use super::{Digest, Entry, Object, Prefetch, Store, Version};

/// How long a file system's clock may stand still: a kernel's tick, or two seconds where it keeps no fractions.
const FINE_TICK: Duration = Duration::from_millis(20);
const COARSE_TICK: Duration = Duration::from_secs(2);

/// Its keys are paths.
pub struct LocalStore;

impl Store for LocalStore {
    fn open<'a>(&'a self, key: &'a str, _: Prefetch) -> BoxFuture<'a, io::Result<Option<Arc<dyn Object>>>> {
        Box::pin(async move {
            let Some(_) = find(key)? else { return Ok(None) };
            Ok(Some(Arc::new(LocalObject::new(fs::File::open(key)?)?) as _))
        })
    }

    fn list<'a>(&'a self, key: &'a str) -> BoxFuture<'a, io::Result<Vec<Entry>>> {
        let entry = |entry: io::Result<fs::DirEntry>| {
            let entry = entry?;
            let kind = entry.file_type()?;
            let is_folder = kind.is_dir() || (kind.is_symlink() && entry.path().is_dir());
            Ok(Entry { name: entry.file_name().to_string_lossy().into_owned(), is_folder })
        };
        Box::pin(async move { fs::read_dir(if key.is_empty() { "." } else { key })?.map(entry).collect() })
    }

    fn version<'a>(&'a self, key: &'a str) -> BoxFuture<'a, io::Result<Version>> {
        Box::pin(async move {
            let Some(found) = find(key)? else { return Ok(Version::Absent) };
            // A second edit within the tick of the first would leave the times as they are.
            if let Some(changed) = changed(&found)
                && let Ok(age) = (SystemTime::UNIX_EPOCH + changed).elapsed()
            {
                let tick = if changed.subsec_nanos() == 0 { COARSE_TICK } else { FINE_TICK };
                std::thread::sleep(tick.saturating_sub(age));
            }
            Ok(version(&found))
        })
    }

    fn identity(&self, key: &str) -> io::Result<Vec<u8>> {
        Ok(fs::canonicalize(key)?.into_os_string().into_encoded_bytes())
    }

    fn describe(&self, key: &str) -> String {
        if key.is_empty() { "." } else { key }.into()
    }
}

fn find(key: &str) -> io::Result<Option<fs::Metadata>> {
    match fs::metadata(key) {
        Ok(found) if found.is_file() => Ok(Some(found)),
        Ok(found) if found.is_dir() => Ok(None),
        Ok(_) => Err(io::Error::other("it is not a regular file")),
        Err(error) if error.kind() != io::ErrorKind::NotFound => Err(error),
        // git-annex leaves such links for content that was not fetched, which is not the same as absent.
        Err(_) if fs::symlink_metadata(key).is_ok() => Err(io::Error::other("it is a link to a missing file")),
        Err(_) => Ok(None),
    }
}

fn version(file: &fs::Metadata) -> Version {
    let times = [modified(file), changed(file)];
    if times == [None; 2] {
        return Version::Unknown;
    }
    let nanoseconds = times.into_iter().map(|time| time.unwrap_or_default().as_nanos());
    Version::Known(nanoseconds.fold(Digest::default().number(file.len()), Digest::number).0)
}

fn modified(file: &fs::Metadata) -> Option<Duration> {
    file.modified().ok()?.duration_since(SystemTime::UNIX_EPOCH).ok()
}

/// Copying tools set the modification time as they like, but cannot set this one.
#[cfg(unix)]
fn changed(file: &fs::Metadata) -> Option<Duration> {
    use std::os::unix::fs::MetadataExt;
    Some(Duration::new(file.ctime().try_into().ok()?, file.ctime_nsec().try_into().ok()?))
}

#[cfg(not(unix))]
use modified as changed;

/// Holds what does not fit in RAM, until it is dropped.
pub type Scratch = fs::File;

pub fn scratch() -> io::Result<Scratch> {
    tempfile::tempfile()
}

pub struct LocalObject {
    file: fs::File,
    size: u64,
    version: Version,
}

impl LocalObject {
    pub fn new(file: fs::File) -> io::Result<Self> {
        let found = file.metadata()?;
        Ok(Self { file, size: found.len(), version: version(&found) })
    }
}

impl Object for LocalObject {
    fn size(&self) -> u64 {
        self.size
    }

    fn version(&self) -> Version {
        self.version
    }

    fn read<'a>(&'a self, ranges: &'a [Range<u64>], mut into: &'a mut [u8]) -> BoxFuture<'a, io::Result<()>> {
        Box::pin(async move {
            for range in ranges {
                let (part, rest) = into.split_at_mut((range.end - range.start) as usize);
                self.file.read_exact_at(range.start, part)?;
                into = rest;
            }
            Ok(())
        })
    }
}
