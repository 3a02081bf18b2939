//! The local file system as a store.

use std::{
    fs, io,
    ops::Range,
    path::Path,
    sync::Arc,
    time::{Duration, SystemTime},
};

use brickyard_pyramid::BoxFuture;
use positioned_io::ReadAt;

use super::{Digest, Entry, Object, Prefetch, Store, Version, stale};

/// How long a file system's clock may stand still: a kernel's tick, or two seconds where it keeps no fractions.
const FINE_TICK: Duration = Duration::from_millis(20);
const COARSE_TICK: Duration = Duration::from_secs(2);

/// Its keys are paths. It gives out only what was there when it was made, so that no two versions are mixed.
pub struct LocalStore {
    made: Duration,
}

impl LocalStore {
    pub fn new() -> Self {
        Self { made: now() }
    }

    fn has_changed(&self, found: &fs::Metadata) -> bool {
        // A coarse clock may round up, and a time in the future says only that a clock is wrong.
        let rounding = |time: Duration| if time.subsec_nanos() == 0 { COARSE_TICK } else { Duration::ZERO };
        changed(found).is_some_and(|time| time > self.made + rounding(time) && time <= now())
    }
}

fn now() -> Duration {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()
}

impl Store for LocalStore {
    fn open<'a>(&'a self, key: &'a str, _: Prefetch) -> BoxFuture<'a, io::Result<Option<Arc<dyn Object>>>> {
        Box::pin(async move {
            let Some(_) = find(key)? else { return Ok(None) };
            let object = LocalObject::new(fs::File::open(key)?)?;
            if self.has_changed(&object.opened) { Err(stale()) } else { Ok(Some(Arc::new(object) as _)) }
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
            let found = match find(key)? {
                None if !self.may_have_lost(key) => return Ok(Version::Absent),
                Some(found) if !self.has_changed(&found) => found,
                // No other reader gives this, so nothing that one has derived from the new state is used here.
                _ => return Ok(Version::Known(self.made.as_nanos())),
            };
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

    fn may_have_lost(&self, key: &str) -> bool {
        let nearest = Path::new(key).ancestors().skip(1).find_map(|folder| fs::metadata(folder.join(".")).ok());
        nearest.is_some_and(|folder| self.has_changed(&folder))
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

#[cfg(unix)]
fn is_nameless(file: &fs::Metadata) -> bool {
    std::os::unix::fs::MetadataExt::nlink(file) == 0
}

#[cfg(not(unix))]
fn is_nameless(_: &fs::Metadata) -> bool {
    false
}

/// Holds what does not fit in RAM, until it is dropped.
pub type Scratch = fs::File;

pub fn scratch() -> io::Result<Scratch> {
    tempfile::tempfile()
}

pub struct LocalObject {
    file: fs::File,
    opened: fs::Metadata,
}

impl LocalObject {
    pub fn new(file: fs::File) -> io::Result<Self> {
        Ok(Self { opened: file.metadata()?, file })
    }

    /// A write sets the times before it changes a byte, so what was read before this passes is of one version.
    fn check_unchanged(&self) -> io::Result<()> {
        let (then, now) = (&self.opened, &self.file.metadata()?);
        // Deleting or replacing a file counts as a change to it, but leaves the content as it was.
        let is_same = (then.len(), modified(then)) == (now.len(), modified(now))
            && (changed(then) == changed(now) || is_nameless(now));
        if is_same { Ok(()) } else { Err(stale()) }
    }
}

impl Object for LocalObject {
    fn size(&self) -> u64 {
        self.opened.len()
    }

    fn version(&self) -> Version {
        version(&self.opened)
    }

    fn read<'a>(&'a self, ranges: &'a [Range<u64>], mut into: &'a mut [u8]) -> BoxFuture<'a, io::Result<()>> {
        Box::pin(async move {
            let read = ranges.iter().try_for_each(|range| {
                let part;
                (part, into) = std::mem::take(&mut into).split_at_mut((range.end - range.start) as usize);
                self.file.read_exact_at(range.start, part)
            });
            self.check_unchanged().and(read)
        })
    }
}
