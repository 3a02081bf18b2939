//! Web servers and buckets as a store, through `object_store`.

mod clients;
mod object;
mod transport;

use std::{
    io,
    sync::{Arc, LazyLock, atomic::Ordering},
};

use brickyard_pyramid::BoxFuture;
use futures::FutureExt;
use object_store::{Attribute, GetOptions, GetRange, ObjectMeta, ObjectStore, path::Path};
use tokio::{
    runtime::Runtime,
    sync::{OnceCell, Semaphore},
};

use self::{clients::Address, object::RemoteObject, transport::Traffic};
use super::{Digest, Entry, Object, Prefetch, RemoteOptions, Store, Version, cannot_list, refuse_page};

/// Enough to fill a fast link at a long distance, and few enough for a small server.
const MOST_REQUESTS: usize = 32;

/// Sockets need a reactor, which the host's executor may not have.
static RUNTIME: LazyLock<io::Result<Runtime>> = LazyLock::new(|| {
    tokio::runtime::Builder::new_multi_thread().worker_threads(2).thread_name("brickyard-net").enable_all().build()
});

pub struct RemoteStore(Arc<Server>);

struct Server {
    address: Address,
    /// Made at the first request, since a bucket may have to be asked for its region.
    client: OnceCell<Arc<dyn ObjectStore>>,
    requests: Semaphore,
    traffic: Arc<Traffic>,
}

impl RemoteStore {
    /// The store behind a URL, and the URL's key in it.
    pub fn new(input: &str, options: &RemoteOptions) -> Result<(Self, String), String> {
        let address = Address::parse(input, options)?;
        let (key, requests) = (address.key.clone(), Semaphore::new(MOST_REQUESTS));
        Ok((Self(Arc::new(Server { address, client: OnceCell::new(), requests, traffic: Arc::default() })), key))
    }

    /// Runs a request on the network's threads, until it ends or the future is dropped.
    fn request<'a, T: Send + 'static, F: Future<Output = io::Result<T>> + Send + 'static>(
        &self,
        key: &str,
        send: impl FnOnce(Arc<Server>, Path) -> F + Send + 'static,
    ) -> BoxFuture<'a, io::Result<T>> {
        let (server, path) = (self.0.clone(), Path::parse(key));
        Box::pin(async move {
            let (task, result) = async move {
                let _permit = server.requests.acquire().await;
                send(server.clone(), path.map_err(|_| io::Error::other("it is not a valid name on a server"))?).await
            }
            .remote_handle();
            runtime()?.spawn(task);
            result.await
        })
    }
}

fn runtime() -> io::Result<&'static Runtime> {
    RUNTIME.as_ref().map_err(|error| io::Error::other(format!("the network's threads did not start: {error}")))
}

impl Server {
    async fn client(&self) -> io::Result<&dyn ObjectStore> {
        Ok(&**self.client.get_or_try_init(|| self.address.client(&self.traffic)).await?)
    }

    async fn get(&self, path: &Path, options: GetOptions) -> io::Result<Option<object_store::GetResult>> {
        // The top of a bucket is a folder.
        if path.as_ref().is_empty() {
            return Ok(None);
        }
        match self.client().await?.get_opts(path, options).await {
            Err(object_store::Error::NotFound { .. }) => Ok(None),
            result => result.map(Some).map_err(explain),
        }
    }
}

impl Store for RemoteStore {
    fn open<'a>(&'a self, key: &'a str, prefetch: Prefetch) -> BoxFuture<'a, io::Result<Option<Arc<dyn Object>>>> {
        self.request(key, move |server, path| async move {
            let range = match prefetch {
                Prefetch::Head(len) => Some(GetRange::Bounded(0..len)),
                Prefetch::Tail(len) => Some(GetRange::Suffix(len)),
                Prefetch::Whole => None,
            };
            let Some(found) = server.get(&path, GetOptions { range, ..Default::default() }).await? else {
                return Ok(None);
            };
            let (meta, start) = (found.meta.clone(), found.range.start);
            let content_type = found.attributes.get(&Attribute::ContentType).map(|kind| kind.to_string());
            let bytes = found.bytes().await.map_err(explain)?;
            refuse_page(content_type.as_deref(), &bytes)?;
            Ok(Some(Arc::new(RemoteObject::new(server, meta, start, bytes)) as _))
        })
    }

    fn list<'a>(&'a self, key: &'a str) -> BoxFuture<'a, io::Result<Vec<Entry>>> {
        self.request(key, |server, path| async move {
            if !server.address.can_list() {
                return Err(cannot_list());
            }
            let listed = server.client().await?.list_with_delimiter(Some(&path)).await.map_err(explain)?;
            let entry = |path: &Path, is_folder| Some(Entry { name: path.filename()?.into(), is_folder });
            let files = listed.objects.iter().filter(|object| object.location != path);
            let entries: Vec<_> = (listed.common_prefixes.iter().filter_map(|folder| entry(folder, true)))
                .chain(files.filter_map(|object| entry(&object.location, false)))
                .collect();
            if entries.is_empty() { Err(io::Error::other("there is no such file or folder")) } else { Ok(entries) }
        })
    }

    fn version<'a>(&'a self, key: &'a str) -> BoxFuture<'a, io::Result<Version>> {
        self.request(key, |server, path| async move {
            let found = server.get(&path, GetOptions { head: true, ..Default::default() }).await?;
            Ok(found.map_or(Version::Absent, |found| version(&found.meta)))
        })
    }

    fn identity(&self, key: &str) -> io::Result<Vec<u8>> {
        Ok(self.0.address.identity(key))
    }

    fn describe(&self, key: &str) -> String {
        format!("{}/{key}", self.0.address.origin)
    }

    fn bytes_fetched(&self) -> Option<u64> {
        Some(self.0.traffic.bytes.load(Ordering::Relaxed))
    }
}

fn version(meta: &ObjectMeta) -> Version {
    let modified = meta.last_modified.timestamp().unsigned_abs();
    // A compressing server weakens the tag of the same content.
    let tag = meta.e_tag.as_deref().map(|tag| tag.trim_start_matches("W/"));
    if tag.is_none() && modified == 0 {
        return Version::Unknown;
    }
    Version::Known(Digest::default().numbers([meta.size, modified]).bytes(tag.unwrap_or_default()).0)
}

/// Only the root cause, since the layers above it repeat the address at length.
fn explain(error: object_store::Error) -> io::Error {
    let causes = std::iter::successors(Some(&error as &dyn std::error::Error), |error| error.source());
    let cause = causes.last().map(ToString::to_string).unwrap_or_default();
    let cause = cause.replace("Server returned non-2xx status code:", "the server answered");
    io::Error::other(cause.trim_end_matches([':', ' ']).to_string())
}
