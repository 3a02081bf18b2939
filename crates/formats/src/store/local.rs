//! The local file system as a store.

use std::{fs, io, ops::Range, sync::Arc};

use brickyard_pyramid::BoxFuture;
use positioned_io::ReadAt;

use super::{Entry, Object, Prefetch, Store};

/// Its keys are paths.
pub struct LocalStore;

impl Store for LocalStore {
    fn open<'a>(&'a self, key: &'a str, _: Prefetch) -> BoxFuture<'a, io::Result<Option<Arc<dyn Object>>>> {
        Box::pin(async move {
            match fs::metadata(key) {
                Ok(found) if found.is_file() => Ok(Some(Arc::new(LocalObject::new(fs::File::open(key)?)?) as _)),
                Ok(found) if found.is_dir() => Ok(None),
                Ok(_) => Err(io::Error::other("it is not a regular file")),
                Err(error) if error.kind() != io::ErrorKind::NotFound => Err(error),
                // git-annex leaves such links for content that was not fetched, which is not the same as absent.
                Err(_) if fs::symlink_metadata(key).is_ok() => Err(io::Error::other("it is a link to a missing file")),
                Err(_) => Ok(None),
            }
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

    fn describe(&self, key: &str) -> String {
        if key.is_empty() { "." } else { key }.into()
    }
}

pub struct LocalObject {
    file: fs::File,
    size: u64,
}

impl LocalObject {
    pub fn new(file: fs::File) -> io::Result<Self> {
        Ok(Self { size: file.metadata()?.len(), file })
    }
}

impl Object for LocalObject {
    fn size(&self) -> u64 {
        self.size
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
