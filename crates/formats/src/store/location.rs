//! Keys and objects as readers use them: reads are checked and counted, and errors name the file.

use std::{
    fmt::Display,
    ops::Range,
    path::{Component, Path, is_separator},
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
};

use brickyard_pyramid::SourceError;
use futures::future::try_join_all;
use parking_lot::Mutex;

use super::{
    Digest, Entry, Object, Prefetch, RemoteOptions, Store, Version, display_name, local::LocalStore, stale,
    stamp::Ledger, witness::Witness,
};
use crate::{
    Result,
    limits::{self, Limit},
    panics,
};

const VERSIONS_AT_ONCE: usize = 256;

/// Locations that are worked out as they are needed, since a level can have millions.
#[cfg(not(target_family = "wasm"))]
pub type Locations<'a> = Box<dyn Iterator<Item = Result<Location>> + Send + 'a>;
#[cfg(target_family = "wasm")]
pub type Locations<'a> = Box<dyn Iterator<Item = Result<Location>> + 'a>;

/// A file or folder in a store.
#[derive(Clone)]
pub struct Location {
    store: Arc<dyn Store>,
    key: String,
    input: Arc<Input>,
    witness: Option<Arc<Witness>>,
}

/// Shared by every location that was reached from one input.
#[derive(Default)]
struct Input {
    key: String,
    bytes_read: AtomicU64,
    ledger: Mutex<Ledger>,
}

impl Location {
    /// Chooses the store for what the user typed.
    pub fn parse(input: &str, options: &RemoteOptions) -> Result<Self> {
        if input.contains("://") {
            return Self::remote(input, options).map_err(|cause| SourceError::new(display_name(input), cause));
        }
        if input.is_empty() {
            return Err(SourceError::new("input", "its path is empty"));
        }
        let trimmed = input.trim_end_matches(is_separator);
        let key = if trimmed.is_empty() { input } else { trimmed };
        Ok(Self::new(Arc::new(LocalStore::new()), key.into()))
    }

    #[cfg(any(feature = "remote", target_family = "wasm"))]
    fn remote(input: &str, options: &RemoteOptions) -> Result<Self, String> {
        super::remote::RemoteStore::new(input, options).map(|(store, key)| Self::new(Arc::new(store), key))
    }

    #[cfg(not(any(feature = "remote", target_family = "wasm")))]
    fn remote(_: &str, _: &RemoteOptions) -> Result<Self, String> {
        Err("opening an address needs the feature `remote`".into())
    }

    /// For errors about data that is in no store.
    pub(crate) fn nowhere(name: &str) -> Self {
        Self::new(Arc::new(LocalStore::new()), name.into())
    }

    fn new(store: Arc<dyn Store>, key: String) -> Self {
        Self { store, input: Arc::new(Input { key: key.clone(), ..Input::default() }), key, witness: None }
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
        // On Windows, a drive's letter is no plain name either.
        let is_name = |part: &str| Path::new(part).components().all(|part| matches!(part, Component::Normal(_)));
        if path.starts_with(['/', '\\']) || path.contains("://") || !parts().all(is_name) {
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

    /// The same folder, in which files are opened only for as long as `file`, which has been read, is unchanged.
    pub fn witnessed_by(&self, file: Self) -> Self {
        Self { witness: Some(Arc::new(Witness::new(file))), ..self.clone() }
    }

    pub fn error(&self, cause: impl Display) -> SourceError {
        SourceError::new(self.store.describe(&self.key), cause)
    }

    /// Runs something in which a library might panic over this input's content.
    pub async fn contain<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        panics::contain(|| self.store.describe(&self.key), work).await
    }

    /// The same for all paths and links that lead to it. What is missing may have none.
    pub fn identity(&self) -> Option<Digest> {
        self.store.identity(&self.key).ok().map(|identity| Digest::default().bytes(identity))
    }

    pub fn bytes_read(&self) -> u64 {
        self.store.bytes_fetched().unwrap_or_else(|| self.input.bytes_read.load(Ordering::Relaxed))
    }

    pub fn is_remote(&self) -> bool {
        self.store.bytes_fetched().is_some()
    }

    /// Its path from the input, or from the input's folder. It is the same however the input was spelled.
    fn relative_path(&self) -> &str {
        let input = &self.input.key;
        let below = self.key.strip_prefix(input).filter(|rest| rest.is_empty() || rest.starts_with(is_separator));
        let beside = self.key.strip_prefix(input.trim_end_matches(|c| !is_separator(c)));
        below.or(beside.map(|rest| if rest.is_empty() { ".." } else { rest })).unwrap_or(&self.key)
    }

    /// A hash of this input's identity and of all that was opened so far, if each has a version.
    pub fn digest_of_opened(&self) -> Result<Option<Digest>> {
        let identity = self.store.identity(&self.key).map_err(|cause| self.error(cause))?;
        Ok(self.input.ledger.lock().add_all(Digest::default().bytes(identity)))
    }

    /// Adds the present state of some objects of this input, if each has a version.
    pub async fn stamp(&self, mut digest: Digest, mut objects: Locations<'_>) -> Result<Option<u128>> {
        loop {
            let batch = objects.by_ref().take(VERSIONS_AT_ONCE).collect::<Result<Vec<_>>>()?;
            if batch.is_empty() {
                return Ok(Some(digest.0));
            }
            let versions = try_join_all(batch.iter().map(Self::version)).await?;
            let mut ledger = self.input.ledger.lock();
            for (object, version) in batch.iter().zip(versions) {
                let Some(longer) = ledger.add(digest, object.relative_path(), version) else { return Ok(None) };
                digest = longer;
            }
        }
    }

    async fn version(&self) -> Result<Version> {
        // A server is asked only once. If the object changes later, no source that is opened then gives the same stamp.
        if let Some(first) = self.input.ledger.lock().first(self.relative_path()).filter(|_| self.is_remote()) {
            return Ok(first);
        }
        self.store.version(&self.key).await.map_err(|cause| self.error(cause))
    }

    pub async fn open_if_present(&self, prefetch: Prefetch) -> Result<Option<File>> {
        let file = self.open_unchanged(prefetch).await?;
        let Some(witness) = &self.witness else { return Ok(file) };
        witness.confirm(file.is_some()).await?;
        if file.is_none() && self.store.may_have_lost(&self.key) {
            return Err(self.error("it is missing, and its folder has changed since the input was opened"));
        }
        Ok(file)
    }

    /// It fails unless the file is as it was when it was first seen.
    pub(super) async fn open_unchanged(&self, prefetch: Prefetch) -> Result<Option<File>> {
        let object = self.store.open(&self.key, prefetch).await.map_err(|cause| self.error(cause))?;
        let version = object.as_ref().map_or(Version::Absent, |object| object.version());
        if self.input.ledger.lock().note(self.relative_path(), version).contradicts(version) {
            return Err(if object.is_some() {
                self.error(stale())
            } else {
                self.error("it has vanished since the input was opened")
            });
        }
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
        Self { location: Location { input: Arc::default(), ..self.location.clone() }, object }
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
        self.location.input.bytes_read.fetch_add(into.len() as u64, Ordering::Relaxed);
        Ok(())
    }

    pub async fn read(&self, start: u64, len: u64) -> Result<Vec<u8>> {
        let range = self.range(start, len)?;
        let mut bytes = vec![0; len as usize];
        self.read_into(&[range], &mut bytes).await?;
        Ok(bytes)
    }

    /// As `read_up_to`, for the first of several small reads that tend to lie close together.
    pub async fn read_ahead(&self, start: u64, len: u64) -> Result<Vec<u8>> {
        let range = start.min(self.size())..start.saturating_add(len).min(self.size());
        self.object.read_ahead(range).await.map_err(|cause| self.error(cause))?;
        self.read_up_to(start, len).await
    }

    /// Parses a header of unknown length, from ever longer starts of the file until one is enough.
    pub async fn parse_head<T, E: Display>(&self, parse: impl Fn(&[u8]) -> Result<T, E>) -> Result<T> {
        let mut head = Vec::new();
        loop {
            let known = head.len() as u64;
            head.extend(self.read_up_to(known, (3 * known).max(16 << 10)).await?);
            match parse(&head) {
                Ok(header) => return Ok(header),
                Err(cause) if head.len() as u64 == self.size() => return Err(self.error(cause)),
                Err(_) if (head.len() as u64) < limits::HEADER_BYTES.most => {}
                Err(cause) => return Err(self.error(format_args!("{cause}, or {}", limits::HEADER_BYTES.refusal()))),
            }
        }
    }

    pub async fn read_all(&self, limit: Limit) -> Result<Vec<u8>> {
        limit.check(self.size()).map_err(|cause| self.error(cause))?;
        self.read(0, self.size()).await
    }

    /// As `read`, but stops at the end of the file.
    pub async fn read_up_to(&self, start: u64, len: u64) -> Result<Vec<u8>> {
        self.read(start, len.min(self.size().saturating_sub(start))).await
    }
}
