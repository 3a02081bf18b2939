//! What lies between `object_store` and the wire.
//!
//! A web address's secrets are added here, so that nothing above can put them in a message. Answers are read whole, so
//! that one that breaks off is retried like any other failure.

use std::{
    sync::{
        Arc, OnceLock,
        atomic::{AtomicBool, AtomicU64, Ordering::Relaxed},
    },
    time::{Duration, SystemTime},
};

use base64::Engine;
use bytes::Bytes;
use futures::TryStreamExt;
use http::{HeaderMap, HeaderValue, Method, StatusCode, header};
use object_store::{
    ClientOptions,
    client::{
        HttpClient, HttpConnector, HttpError, HttpErrorKind, HttpRequest, HttpResponse, HttpService, ReqwestConnector,
    },
};
use url::Url;

use super::clients::decoded;
use crate::{limits, store::stale};

/// A server that ignores ranges sends the whole file for each. That will do for small ones.
const MOST_UNRANGED: u64 = 16 << 20;

#[derive(Debug, Default)]
pub struct Traffic {
    pub bytes: AtomicU64,
    answered: AtomicBool,
    /// When the server first answered, by its own clock.
    began: OnceLock<SystemTime>,
}

impl Traffic {
    /// Whether an answer is of a file that was written after the first answer.
    fn is_too_new(&self, headers: &HeaderMap) -> Option<bool> {
        let text = |name| headers.get(name)?.to_str().ok();
        let time = |name| httpdate::parse_http_date(text(name)?).ok();
        let age = text(header::AGE).and_then(|age| age.parse().ok()).map_or(Duration::ZERO, Duration::from_secs);
        let sent = time(header::DATE)?;
        let now = sent.checked_add(age)?;
        let (began, modified) = (*self.began.get_or_init(|| now), time(header::LAST_MODIFIED)?);
        // A server that computes its answers dates them as it sends them.
        Some(modified > began && modified + Duration::from_secs(1) < sent)
    }
}

#[derive(Clone)]
pub struct Connector {
    /// A web address as the user gave it.
    pub given: Option<Url>,
    pub traffic: Arc<Traffic>,
}

impl std::fmt::Debug for Connector {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("Connector")
    }
}

impl HttpConnector for Connector {
    fn connect(&self, options: &ClientOptions) -> object_store::Result<HttpClient> {
        let plain = ReqwestConnector::default().connect(&options.clone().with_no_system_certificates(true))?;
        Ok(HttpClient::new(Transport {
            plain,
            trusting: OnceLock::new(),
            options: options.clone(),
            settings: self.clone(),
        }))
    }
}

#[derive(Debug)]
struct Transport {
    /// It trusts no certificate. Reading the system's takes as long as a round trip, so that waits until TLS is met.
    plain: HttpClient,
    trusting: OnceLock<Result<HttpClient, String>>,
    options: ClientOptions,
    settings: Connector,
}

impl Transport {
    async fn execute(&self, request: HttpRequest) -> Result<HttpResponse, HttpError> {
        if request.uri().scheme_str() == Some("http") && self.trusting.get().is_none() {
            match self.plain.execute(request.clone()).await {
                // It may have been redirected.
                Err(error) if error.kind() == HttpErrorKind::Connect => {}
                answer => return answer,
            }
        }
        let connect = || ReqwestConnector::default().connect(&self.options).map_err(|error| error.to_string());
        self.trusting.get_or_init(connect).as_ref().map_err(|cause| fatal(cause))?.execute(request).await
    }
}

#[async_trait::async_trait]
impl HttpService for Transport {
    async fn call(&self, mut request: HttpRequest) -> Result<HttpResponse, HttpError> {
        let Connector { given, traffic } = &self.settings;
        if let Some(given) = given {
            sign(&mut request, given).ok_or_else(|| fatal("the address is not valid"))?;
        }
        let (is_head, range) = (request.method() == Method::HEAD, request.headers().get(header::RANGE).cloned());
        let response = self.execute(request).await.map_err(|error| match error.kind() {
            // A server that never answered is more likely mistyped than busy.
            HttpErrorKind::Connect if !traffic.answered.load(Relaxed) => HttpError::new(HttpErrorKind::Unknown, error),
            _ => error,
        })?;
        traffic.answered.store(true, Relaxed);
        let (mut parts, body) = response.into_parts();
        match parts.status {
            // `object_store` would take it for a missing file.
            StatusCode::METHOD_NOT_ALLOWED => return Err(fatal("the server answered 405 Method Not Allowed")),
            StatusCode::RANGE_NOT_SATISFIABLE => return Err(fatal("it is empty, or shorter than it was")),
            status if status.is_success() && traffic.is_too_new(&parts.headers) == Some(true) => {
                return Err(fatal(&stale().to_string()));
            }
            _ if is_head => return Ok(HttpResponse::from_parts(parts, body)),
            _ => {}
        }

        let ignored = range.filter(|_| parts.status == StatusCode::OK);
        let (most, too_long) = match ignored {
            Some(_) => (MOST_UNRANGED, "the server does not support range requests, which a file this large needs"),
            None => (limits::CHUNK_BYTES.most, "it is larger than the limit of 2 GiB for one piece"),
        };
        let stated = parts.headers.get(header::CONTENT_LENGTH).and_then(|len| len.to_str().ok()?.parse().ok());
        let mut body = body.bytes_stream().map_err(|error| HttpError::new(HttpErrorKind::Interrupted, error));
        let mut bytes = Vec::with_capacity(stated.unwrap_or(0).min(MOST_UNRANGED) as usize);
        while let Some(piece) = body.try_next().await? {
            traffic.bytes.fetch_add(piece.len() as u64, Relaxed);
            bytes.extend_from_slice(&piece);
            if stated.unwrap_or(bytes.len() as u64) > most {
                return Err(fatal(too_long));
            }
        }

        let mut bytes = Bytes::from(bytes);
        if !parts.status.is_success() {
            bytes = error_code(&bytes).unwrap_or_default().into();
        } else if let Some(range) = ignored {
            let (first, last) =
                within(&range, bytes.len()).ok_or_else(|| fatal("it is empty, or shorter than it was"))?;
            let stated = format!("bytes {first}-{last}/{}", bytes.len());
            parts.headers.insert(header::CONTENT_RANGE, stated.try_into().map_err(|_| fatal("a range is not valid"))?);
            (parts.status, bytes) = (StatusCode::PARTIAL_CONTENT, Bytes::copy_from_slice(&bytes[first..=last]));
        }
        parts.headers.insert(header::CONTENT_LENGTH, bytes.len().into());
        Ok(HttpResponse::from_parts(parts, bytes.into()))
    }
}

/// A failure that is not retried.
fn fatal(cause: &str) -> HttpError {
    HttpError::new_boxed(HttpErrorKind::Unknown, cause.into())
}

/// Gives a request the query and the password of the address that it was reached from.
fn sign(request: &mut HttpRequest, given: &Url) -> Option<()> {
    let uri = request.uri();
    // A signature covers the path as it was spelled.
    let path = if decoded(uri.path()) == decoded(given.path()) { given.path() } else { uri.path() };
    let query = given.query().map(|query| format!("?{query}")).unwrap_or_default();
    *request.uri_mut() = format!("{}://{}{path}{query}", uri.scheme()?, uri.authority()?).parse().ok()?;
    if !given.username().is_empty() || given.password().is_some() {
        let pair = format!("{}:{}", decoded(given.username()), decoded(given.password().unwrap_or_default()));
        let mut value =
            HeaderValue::try_from(format!("Basic {}", base64::prelude::BASE64_STANDARD.encode(pair))).ok()?;
        value.set_sensitive(true);
        request.headers_mut().insert(header::AUTHORIZATION, value);
    }
    Some(())
}

/// All that is kept of an error's body, in which servers repeat keys and signatures.
fn error_code(body: &[u8]) -> Option<String> {
    let (_, rest) = std::str::from_utf8(body).ok()?.split_once("<Code>")?;
    Some(rest.chars().take_while(char::is_ascii_alphabetic).take(40).collect())
}

/// The first and last byte that a `Range` header of ours asks of a file of this length.
fn within(range: &HeaderValue, len: usize) -> Option<(usize, usize)> {
    let (first, last) = range.to_str().ok()?.strip_prefix("bytes=")?.split_once('-')?;
    let (last, end): (usize, _) = (last.parse().ok()?, len.checked_sub(1)?);
    let (first, last) =
        if first.is_empty() { (len.saturating_sub(last), end) } else { (first.parse().ok()?, last.min(end)) };
    (first <= last).then_some((first, last))
}
