//! Where bytes come from. Readers see only this, so that a new kind of storage needs no change to them.

mod address;
#[cfg_attr(target_family = "wasm", path = "browser/files.rs")]
mod local;
mod location;
#[cfg(any(feature = "remote", target_family = "wasm"))]
#[cfg_attr(target_family = "wasm", path = "browser/fetch.rs")]
mod remote;
mod stamp;
mod witness;

use std::{io, ops::Range, sync::Arc};

use brickyard_pyramid::{BoxFuture, Shareable};

pub use self::{
    address::{Credentials, RemoteOptions, display_name},
    stamp::Version,
};
#[cfg(target_family = "wasm")]
pub use self::{local::hand_over, remote::fetch};
pub(crate) use self::{
    local::{LocalObject, Scratch, scratch},
    location::{File, Location, Locations},
    stamp::Digest,
};

/// Named objects in folders. Keys are separated by `/`.
pub trait Store: Shareable {
    /// The object at `key`, or `None` if there is certainly none. A failure to find out is an error.
    fn open<'a>(&'a self, key: &'a str, prefetch: Prefetch) -> BoxFuture<'a, io::Result<Option<Arc<dyn Object>>>>;

    /// What lies directly inside a folder, in any order.
    fn list<'a>(&'a self, key: &'a str) -> BoxFuture<'a, io::Result<Vec<Entry>>>;

    /// The present state of `key`, found without reading it. Any later change must give another.
    fn version<'a>(&'a self, key: &'a str) -> BoxFuture<'a, io::Result<Version>>;

    /// Whether `key`, which is absent, may have been there when the store was made.
    fn may_have_lost(&self, _key: &str) -> bool {
        false
    }

    /// The one name of `key`, however it was spelled. It must hold no credentials.
    fn identity(&self, key: &str) -> io::Result<Vec<u8>>;

    /// How messages name `key`. It must hold no credentials.
    fn describe(&self, key: &str) -> String;

    /// The bytes that have crossed the network so far, or `None` if the store is local.
    fn bytes_fetched(&self) -> Option<u64> {
        None
    }
}

/// Bytes that can be read in any order, by many readers at once.
pub trait Object: Shareable {
    /// Its length in bytes.
    fn size(&self) -> u64;

    /// Its state when it was opened.
    fn version(&self) -> Version;

    /// Fills `into` with the ranges, one after the other. They lie inside the object and add up to its length.
    fn read<'a>(&'a self, ranges: &'a [Range<u64>], into: &'a mut [u8]) -> BoxFuture<'a, io::Result<()>>;

    /// Says that this range is about to be read, and then small pieces that may lie just after it.
    fn read_ahead(&self, _range: Range<u64>) -> BoxFuture<'_, io::Result<()>> {
        Box::pin(async { Ok(()) })
    }
}

/// What will be read first, so that a distant store can fetch it with the request that opens the object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Prefetch {
    /// Up to this many bytes from the start.
    Head(u64),
    /// Up to this many bytes from the end.
    Tail(u64),
    /// Everything.
    Whole,
}

impl Prefetch {
    pub(crate) const HEADER: Self = Self::Head(1 << 16);
}

/// One item of a folder.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    /// Its name within the folder.
    pub name: String,
    /// Whether it is a folder itself.
    pub is_folder: bool,
}

fn stale() -> io::Error {
    io::Error::other("it has changed since the input was opened; open that again")
}

/// Servers answer for a folder, or for what they do not have, with a page.
#[cfg(any(feature = "remote", target_family = "wasm"))]
fn refuse_page(content_type: Option<&str>, bytes: &[u8]) -> io::Result<()> {
    let is_page =
        content_type.is_some_and(|kind| kind.starts_with("text/html")) && bytes.trim_ascii_start().starts_with(b"<");
    if is_page { Err(io::Error::other("the server sent a web page, not data")) } else { Ok(()) }
}

#[cfg(any(feature = "remote", target_family = "wasm"))]
fn cannot_list() -> io::Error {
    io::Error::other("there is no file or Zarr image at this address, and a web server cannot list a folder")
}
