//! Hashes of where values come from. They are kept on disk, so they depend on neither the run nor the platform.

use std::collections::HashMap;

use twox_hash::XxHash3_128;

/// The state of an object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Version {
    /// There is no such object.
    Absent,
    /// It exists, but its store does not tell when it changes.
    Unknown,
    /// A hash that changes whenever its content may have.
    Known(u128),
}

impl Version {
    /// Whether the two cannot be of the same content.
    pub(super) fn contradicts(self, other: Self) -> bool {
        self != other && (![self, other].contains(&Self::Unknown) || [self, other].contains(&Self::Absent))
    }
}

/// A running hash of fields. Each is hashed on its own, so no two sequences run together.
#[derive(Clone, Copy, Default)]
pub struct Digest(pub u128);

impl Digest {
    pub fn bytes(self, field: impl AsRef<[u8]>) -> Self {
        let pair = [self.0, XxHash3_128::oneshot(field.as_ref())].map(u128::to_le_bytes);
        Self(XxHash3_128::oneshot(pair.as_flattened()))
    }

    pub fn number(self, field: impl Into<u128>) -> Self {
        self.bytes(field.into().to_le_bytes())
    }

    pub fn numbers(self, fields: impl IntoIterator<Item = u64>) -> Self {
        self.number(fields.into_iter().fold(Self::default(), Self::number).0)
    }

    pub fn version(self, version: Version) -> Option<Self> {
        match version {
            Version::Absent => Some(self.bytes([])),
            Version::Unknown => None,
            Version::Known(hash) => Some(self.number(hash)),
        }
    }
}

/// The version in which each object was first seen, by the hash of its path.
///
/// Readers keep headers and open files, and the engine keeps chunks, so this is what may still be in use after an
/// object has changed.
#[derive(Default)]
pub struct Ledger(HashMap<u128, Version>);

impl Ledger {
    /// Gives the version that was noted first.
    pub fn note(&mut self, path: &str, version: Version) -> Version {
        *self.0.entry(Digest::default().bytes(path).0).or_insert(version)
    }

    pub fn first(&self, path: &str) -> Option<Version> {
        self.0.get(&Digest::default().bytes(path).0).copied()
    }

    /// Adds every object that was opened so far.
    pub fn add_all(&self, digest: Digest) -> Option<Digest> {
        let mut all: Vec<_> = self.0.iter().collect();
        all.sort_unstable_by_key(|&(path, _)| path);
        all.into_iter().try_fold(digest, |digest, (&path, &version)| digest.number(path).version(version))
    }

    /// Adds an object's present state. Values from a stale reader get a stamp that no fresh one gives.
    pub fn add(&mut self, digest: Digest, path: &str, present: Version) -> Option<Digest> {
        digest.bytes(path).version(self.note(path, present))?.version(present)
    }
}
