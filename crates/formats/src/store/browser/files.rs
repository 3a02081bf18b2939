//! The files of a browser, which are those that the user has handed to the page.

use std::{cell::RefCell, collections::BTreeMap, io, ops::Range, sync::Arc};

use brickyard_pyramid::BoxFuture;
use js_sys::Uint8Array;
use wasm_bindgen_futures::JsFuture;
use web_sys::Blob;

use super::{Entry, Object, Prefetch, Store, Version};

thread_local! {
    static FILES: RefCell<BTreeMap<String, Blob>> = const { RefCell::new(BTreeMap::new()) };
}

/// Makes a file readable under a path.
pub fn hand_over(path: String, file: Blob) {
    FILES.with_borrow_mut(|files| files.insert(path, file));
}

pub struct LocalStore;

impl LocalStore {
    pub fn new() -> Self {
        Self
    }
}

impl Store for LocalStore {
    fn open<'a>(&'a self, key: &'a str, _: Prefetch) -> BoxFuture<'a, io::Result<Option<Arc<dyn Object>>>> {
        let file = FILES.with_borrow(|files| files.get(key).cloned());
        Box::pin(async { Ok(file.map(|file| Arc::new(LocalObject(file)) as _)) })
    }

    fn list<'a>(&'a self, key: &'a str) -> BoxFuture<'a, io::Result<Vec<Entry>>> {
        let folder = if key.is_empty() || key.ends_with('/') { key.into() } else { format!("{key}/") };
        let mut entries: Vec<_> = FILES.with_borrow(|files| {
            let below = files.range(folder.clone()..).map_while(|(path, _)| path.strip_prefix(&folder));
            below
                .map(|path| Entry {
                    name: path.split('/').next().unwrap_or(path).into(),
                    is_folder: path.contains('/'),
                })
                .collect()
        });
        entries.dedup();
        let missing = || io::Error::other("a browser opens only addresses, and files that are dropped on it or chosen");
        Box::pin(async move { if entries.is_empty() { Err(missing()) } else { Ok(entries) } })
    }

    fn version<'a>(&'a self, _: &'a str) -> BoxFuture<'a, io::Result<Version>> {
        Box::pin(async { Ok(Version::Unknown) })
    }

    fn identity(&self, key: &str) -> io::Result<Vec<u8>> {
        Ok(key.into())
    }

    fn describe(&self, key: &str) -> String {
        key.into()
    }
}

pub type Scratch = Vec<u8>;

pub fn scratch() -> io::Result<Scratch> {
    Ok(Vec::new())
}

pub struct LocalObject(Blob);

impl LocalObject {
    pub fn new(bytes: Scratch) -> io::Result<Self> {
        let blob = Blob::new_with_u8_array_sequence(&js_sys::Array::of1(&Uint8Array::from(&bytes[..])));
        blob.map(Self).map_err(|_| io::Error::other("the browser has no room for it"))
    }
}

impl Object for LocalObject {
    fn size(&self) -> u64 {
        self.0.size() as u64
    }

    fn version(&self) -> Version {
        Version::Unknown
    }

    fn read<'a>(&'a self, ranges: &'a [Range<u64>], into: &'a mut [u8]) -> BoxFuture<'a, io::Result<()>> {
        Box::pin(super::remote::gather(ranges, into, async |range| {
            let gone = |_| io::Error::other("it has changed or gone since it was opened");
            let part = self.0.slice_with_f64_and_f64(range.start as f64, range.end as f64).map_err(gone)?;
            Ok(Uint8Array::new(&JsFuture::from(part.array_buffer()).await.map_err(gone)?).to_vec())
        }))
    }
}
