//! Keys and objects as readers use them: reads are checked and counted, and errors name the file.

use std::{
    fmt::Display,
    ops::Range,
    path::is_separator,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
};

use brickyard_pyramid::SourceError;

use super::{Entry, Object, Prefetch, Store, local::LocalStore};
use crate::Result;

const MAX_HEAD_BYTES: u64 = 64 << 20;

/// A file or folder in a store.
#[derive(Clone)]
pub struct Location {
    store: Arc<dyn Store>,
    key: String,
    /// Shared by every location that was reached from one input.
    bytes_read: Arc<AtomicU64>,
}

impl Location {
    /// Chooses the store for what the user typed.
    pub fn parse(input: &str) -> Result<Self> {
        if let Some((scheme, _)) = input.split_once("://") {
            // The rest of a URL may hold credentials.
            return Err(SourceError::new(format_args!("{scheme}://"), "only local files and folders can be opened"));
        }
        if input.is_empty() {
            return Err(SourceError::new("input", "its path is empty"));
        }
        let trimmed = input.trim_end_matches(is_separator);
        let key = if trimmed.is_empty() { input } else { trimmed };
        Ok(Self { store: Arc::new(LocalStore), key: key.into(), bytes_read: Arc::default() })
    }

    /// The last part of its key.
    pub fn name(&self) -> &str {
        self.key.rsplit(is_separator).next().unwrap_or_default()
    }

    pub fn parent(&self) -> Self {
        Self { key: self.key[..self.key.len() - self.name().len()].into(), ..self.clone() }
    }

    /// A path below this folder. Paths come from metadata, so one that leads elsewhere is refused.
    pub fn join(&self, path: &str) -> Result<Self> {
        let parts = || path.split(['/', '\\']).filter(|part| !matches!(*part, "" | "."));
        if path.starts_with(['/', '\\']) || parts().any(|part| part == "..") {
            return Err(self.error(format_args!("the path \"{path}\" leads out of this folder")));
        }
        let mut joined = self.clone();
        for part in parts() {
            if !joined.key.is_empty() && !joined.key.ends_with(is_separator) {
                joined.key.push('/');
            }
            joined.key.push_str(part);
        }
        Ok(joined)
    }

    pub fn error(&self, cause: impl Display) -> SourceError {
        SourceError::new(self.store.describe(&self.key), cause)
    }

    pub fn bytes_read(&self) -> u64 {
        self.bytes_read.load(Ordering::Relaxed)
    }

    pub async fn open_if_present(&self, prefetch: Prefetch) -> Result<Option<File>> {
        let object = self.store.open(&self.key, prefetch).await.map_err(|cause| self.error(cause))?;
        Ok(object.map(|object| File { location: self.clone(), object }))
    }

    pub async fn open(&self) -> Result<File> {
        self.open_if_present(Prefetch::HEADER).await?.ok_or_else(|| self.error("the file is missing"))
    }

    /// The folder's content in natural order, without hidden files.
    pub async fn list(&self) -> Result<Vec<Entry>> {
        let mut entries = self.store.list(&self.key).await.map_err(|cause| self.error(cause))?;
        entries.retain(|entry| !entry.name.starts_with('.'));
        entries.sort_by(|a, b| natord::compare_ignore_case(&a.name, &b.name).then_with(|| a.name.cmp(&b.name)));
        Ok(entries)
    }
}

/// An open object.
#[derive(Clone)]
pub struct File {
    pub location: Location,
    object: Arc<dyn Object>,
}

impl File {
    pub fn size(&self) -> u64 {
        self.object.size()
    }

    pub fn error(&self, cause: impl Display) -> SourceError {
        self.location.error(cause)
    }

    /// Other bytes under this file's name, which do not count as fetched from storage.
    pub fn with_content(&self, object: Arc<dyn Object>) -> Self {
        Self { location: Location { bytes_read: Arc::default(), ..self.location.clone() }, object }
    }

    /// The range of `len` bytes from `start`, if the file is long enough.
    pub fn range(&self, start: u64, len: u64) -> Result<Range<u64>> {
        let (end, size) = (start.saturating_add(len), self.size());
        if end > size {
            return Err(self.error(format_args!("it is cut off: it has {size} bytes, but needs {end}")));
        }
        Ok(start..end)
    }

    /// Gathers ranges that are known to lie inside the file.
    pub async fn read_into(&self, ranges: &[Range<u64>], into: &mut [u8]) -> Result<()> {
        self.object.read(ranges, into).await.map_err(|cause| self.error(cause))?;
        self.location.bytes_read.fetch_add(into.len() as u64, Ordering::Relaxed);
        Ok(())
    }

    pub async fn read(&self, start: u64, len: u64) -> Result<Vec<u8>> {
        let range = self.range(start, len)?;
        let mut bytes = vec![0; len as usize];
        self.read_into(&[range], &mut bytes).await?;
        Ok(bytes)
    }

    /// Parses a header of unknown length, from ever longer starts of the file until one is enough.
    pub async fn parse_head<T, E: Display>(&self, parse: impl Fn(&[u8]) -> Result<T, E>) -> Result<T> {
        let mut head = Vec::new();
        loop {
            let known = head.len() as u64;
            head.extend(self.read_up_to(known, (3 * known).max(16 << 10)).await?);
            match parse(&head) {
                Ok(header) => return Ok(header),
                Err(_) if (head.len() as u64) < self.size().min(MAX_HEAD_BYTES) => {}
                Err(cause) => return Err(self.error(cause)),
            }
        }
    }

    /// As `read`, but stops at the end of the file.
    pub async fn read_up_to(&self, start: u64, len: u64) -> Result<Vec<u8>> {
        self.read(start, len.min(self.size().saturating_sub(start))).await
    }
}
