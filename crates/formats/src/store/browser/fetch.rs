//! Web servers and public buckets as a store, through a browser's `fetch`.
//!
//! It sends only what needs no permission beyond `Access-Control-Allow-Origin`.

use std::{cell::Cell, io, ops::Range, rc::Rc, sync::Arc};

use brickyard_pyramid::BoxFuture;
use futures::future::try_join_all;
use gloo_net::http::{Method, Request, RequestBuilder, Response};
use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, utf8_percent_encode};
use web_sys::AbortController;

use super::{Entry, Object, Prefetch, RemoteOptions, Store, Version, cannot_list, display_name, refuse_page};

const ESCAPED: &AsciiSet = &CONTROLS.add(b' ').add(b'%').add(b'?').add(b'#').add(b'\\');
/// Between the ranges of one read, fetching this much in vain is cheaper than another request.
const MOST_GAP: u64 = 64 << 10;

pub struct RemoteStore {
    origin: String,
    /// With its question mark. It may be a signature, so it goes with every request.
    query: String,
    bytes: Rc<Cell<u64>>,
}

struct RemoteObject {
    url: String,
    size: u64,
    /// What came with the opening.
    head: Vec<u8>,
    bytes: Rc<Cell<u64>>,
}

/// Sends a request, and gives the answer with its body. Dropping the future abandons it.
///
/// # Errors
/// If there is no answer.
pub async fn fetch(request: RequestBuilder, body: Option<&[u8]>) -> io::Result<(Response, Vec<u8>)> {
    struct Abandon(Option<AbortController>);
    impl Drop for Abandon {
        fn drop(&mut self) {
            self.0.iter().for_each(AbortController::abort);
        }
    }
    let abandon = Abandon(AbortController::new().ok());
    let request = request.abort_signal(abandon.0.as_ref().map(AbortController::signal).as_ref());
    let answer = async {
        let response = request.body(body.map(js_sys::Uint8Array::from))?.send().await?;
        response.binary().await.map(|bytes| (response, bytes))
    };
    // A browser does not tell a page which it was.
    let silent =
        |_| io::Error::other("the server did not answer, or does not allow other sites to read from it (CORS)");
    answer.await.map_err(silent)
}

async fn get(url: &str, range: Option<Range<u64>>, count: &Cell<u64>) -> io::Result<(Response, Vec<u8>)> {
    let ranged = |request: RequestBuilder, range: Range<u64>| {
        request.header("Range", &format!("bytes={}-{}", range.start, range.end - 1))
    };
    let (response, bytes) = fetch(range.into_iter().fold(Request::get(url), ranged), None).await?;
    count.set(count.get() + bytes.len() as u64);
    match response.status() {
        200 | 206 | 404 | 416 => Ok((response, bytes)),
        status => Err(io::Error::other(format!("the server answered {status} {}", response.status_text()))),
    }
}

/// Fills `into` with ranges, getting those that lie close together at once.
pub(super) async fn gather(
    ranges: &[Range<u64>],
    mut into: &mut [u8],
    get: impl AsyncFn(Range<u64>) -> io::Result<Vec<u8>>,
) -> io::Result<()> {
    let groups = || ranges.chunk_by(|a, b| (a.end..=a.end + MOST_GAP).contains(&b.start));
    let spans = try_join_all(groups().map(|group| get(group[0].start..group[group.len() - 1].end))).await?;
    for (group, span) in groups().zip(spans) {
        for range in group {
            let piece = span.get((range.start - group[0].start) as usize..(range.end - group[0].start) as usize);
            io::Write::write_all(
                &mut into,
                piece.ok_or_else(|| io::Error::other("it changed while it was being read"))?,
            )?;
        }
    }
    Ok(())
}

impl RemoteStore {
    /// The store behind a URL, and the URL's key in it.
    pub fn new(input: &str, _: &RemoteOptions) -> Result<(Self, String), String> {
        let input = input.split('#').next().unwrap_or_default();
        let (address, query) = input.split_at(input.find('?').unwrap_or(input.len()));
        let (scheme, rest) = address.split_once("://").unwrap_or_default();
        let (host, path) = rest.split_once('/').unwrap_or((rest, ""));
        let origin = match scheme.to_lowercase().as_str() {
            "http" | "https" => format!("{scheme}://{host}"),
            "s3" => format!("https://{host}.s3.amazonaws.com"),
            "gs" => format!("https://storage.googleapis.com/{host}"),
            _ => return Err("an address must start with http, https, s3 or gs".into()),
        };
        let key = percent_decode_str(path.trim_end_matches('/')).decode_utf8_lossy().into();
        Ok((Self { origin, query: query.into(), bytes: Rc::default() }, key))
    }
}

impl Store for RemoteStore {
    fn open<'a>(&'a self, key: &'a str, prefetch: Prefetch) -> BoxFuture<'a, io::Result<Option<Arc<dyn Object>>>> {
        Box::pin(async move {
            let url = format!("{}/{}{}", self.origin, utf8_percent_encode(key, ESCAPED), self.query);
            let range = match prefetch {
                Prefetch::Head(len) => Some(0..len),
                // A range from the end needs the server's permission, so this only finds the size.
                Prefetch::Tail(_) => Some(0..1),
                Prefetch::Whole => None,
            };
            let (response, mut head) = get(&url, range, &self.bytes).await?;
            let number = |text: Option<String>| text?.rsplit('/').next()?.parse().ok();
            let size = match (response.status(), number(response.headers().get("Content-Range"))) {
                (404, _) => return Ok(None),
                (416, _) => Some(0),
                (200, _) => Some(head.len() as u64),
                (_, Some(size)) => Some(size),
                (_, None) => number(
                    fetch(Request::get(&url).method(Method::HEAD), None).await?.0.headers().get("Content-Length"),
                ),
            };
            let size = size.ok_or_else(|| io::Error::other("the server does not tell its size"))?;
            head.truncate(size.min(head.len() as u64) as usize);
            refuse_page(response.headers().get("Content-Type").as_deref(), &head)?;
            Ok(Some(Arc::new(RemoteObject { url, size, head, bytes: self.bytes.clone() }) as _))
        })
    }

    fn list<'a>(&'a self, _: &'a str) -> BoxFuture<'a, io::Result<Vec<Entry>>> {
        Box::pin(async { Err(cannot_list()) })
    }

    fn version<'a>(&'a self, _: &'a str) -> BoxFuture<'a, io::Result<Version>> {
        Box::pin(async { Ok(Version::Unknown) })
    }

    fn identity(&self, key: &str) -> io::Result<Vec<u8>> {
        Ok(self.describe(key).into())
    }

    fn describe(&self, key: &str) -> String {
        display_name(&format!("{}/{key}", self.origin))
    }

    fn bytes_fetched(&self) -> Option<u64> {
        Some(self.bytes.get())
    }
}

impl Object for RemoteObject {
    fn size(&self) -> u64 {
        self.size
    }

    fn version(&self) -> Version {
        Version::Unknown
    }

    fn read<'a>(&'a self, ranges: &'a [Range<u64>], into: &'a mut [u8]) -> BoxFuture<'a, io::Result<()>> {
        Box::pin(gather(ranges, into, async |range| {
            if range.is_empty() || range.end <= self.head.len() as u64 {
                return Ok(self.head.get(range.start as usize..range.end as usize).unwrap_or_default().into());
            }
            let (response, bytes) = get(&self.url, Some(range), &self.bytes).await?;
            (response.status() == 206)
                .then_some(bytes)
                .ok_or_else(|| io::Error::other("it changed while it was being read"))
        }))
    }
}
