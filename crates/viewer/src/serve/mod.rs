//! Gives one input, and the viewer, to a browser.
//!
//! Every path starts with a random token, since other users of a machine can reach its loopback too.

mod bundle;

use std::{
    io::Read,
    net::{IpAddr, Ipv4Addr, SocketAddr, TcpListener},
    sync::Arc,
};

use axum::{
    Router,
    body::Bytes,
    extract::{DefaultBodyLimit, State},
    http::{HeaderMap, Method, StatusCode, Uri, header, uri::Authority},
    response::{IntoResponse, Redirect, Response},
};
use brickyard::{Error, Input, Options, Scene};
use flate2::{Compression, read::GzEncoder};
use tokio::runtime::Runtime;

pub use self::bundle::Bundle;
use crate::wire::host::Host;

/// The longest request is a scene with colours for many labels.
const MOST_REQUEST_BYTES: usize = 16 << 20;
const HEADERS: [(header::HeaderName, &str); 3] = [
    (header::CACHE_CONTROL, "no-store"),
    (header::REFERRER_POLICY, "no-referrer"),
    (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
];

/// Where to listen.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Listening {
    /// By default, loopback and any free port.
    pub address: SocketAddr,
    /// The names by which a browser may ask for it, other than `localhost` and its addresses.
    pub names: Vec<String>,
}

impl Default for Listening {
    fn default() -> Self {
        Self { address: (Ipv4Addr::LOCALHOST, 0).into(), names: Vec::new() }
    }
}

/// It serves on threads of its own, until it is dropped.
pub struct Server {
    url: String,
    runtime: Option<Runtime>,
}

struct Site {
    listening: Listening,
    token: String,
    bundle: Bundle,
    host: Host,
}

impl Server {
    /// Serves an input that the user calls `name`, to be shown as `scene` at first. The GPU budget does not count.
    ///
    /// # Errors
    /// If the input cannot be read, or the address cannot be listened on.
    pub async fn start(
        name: &str,
        input: Input,
        scene: &Scene,
        options: &Options,
        bundle: Bundle,
        listening: Listening,
    ) -> Result<Self, Error> {
        let failed = |error: &dyn std::fmt::Display| {
            Error::Machine(format!("{} cannot be served on: {error}", listening.address))
        };
        let (host, mut random) = (Host::new(name, input, scene, options).await?, [0; 16]);
        getrandom::fill(&mut random).map_err(|error| failed(&error))?;
        let bind = || {
            let runtime =
                tokio::runtime::Builder::new_multi_thread().thread_name("brickyard-serve").enable_all().build()?;
            let listener = TcpListener::bind(listening.address)?;
            listener.set_nonblocking(true)?;
            let listener = runtime.block_on(async { tokio::net::TcpListener::from_std(listener) })?;
            std::io::Result::Ok((listener.local_addr()?, listener, runtime))
        };
        let (mut address, listener, runtime) = bind().map_err(|error| failed(&error))?;
        if address.ip().is_unspecified() {
            address.set_ip(Ipv4Addr::LOCALHOST.into());
        }
        let token = format!("{:032x}", u128::from_le_bytes(random));
        let url = format!("http://{address}/{token}/");
        let routes = Router::new().fallback(respond).layer(DefaultBodyLimit::max(MOST_REQUEST_BYTES));
        let listener = axum::serve::ListenerExt::tap_io(listener, |stream| stream.set_nodelay(true).unwrap_or(()));
        runtime.spawn(
            axum::serve(listener, routes.with_state(Arc::new(Site { listening, token, bundle, host }))).into_future(),
        );
        Ok(Self { url, runtime: Some(runtime) })
    }

    /// With its token.
    pub fn url(&self) -> &str {
        &self.url
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.runtime.take().into_iter().for_each(Runtime::shutdown_background);
    }
}

impl Listening {
    /// Any other name could be another site's, made to point here. The port is free, since a tunnel changes it.
    fn answers_to(&self, headers: &HeaderMap) -> bool {
        let Some(host) = headers.get(header::HOST).and_then(|host| Authority::try_from(host.as_bytes()).ok()) else {
            return false;
        };
        let (own, name) = (self.address.ip(), host.host());
        match name.trim_matches(['[', ']']).parse::<IpAddr>() {
            Ok(address) if address.is_loopback() || address == own || own.is_unspecified() => true,
            _ => {
                self.names.iter().map(String::as_str).chain(["localhost"]).any(|known| known.eq_ignore_ascii_case(name))
            }
        }
    }
}

fn gzip(bytes: &[u8], level: Compression) -> Bytes {
    let mut packed = Vec::new();
    GzEncoder::new(bytes, level).read_to_end(&mut packed).map(|_| packed.into()).unwrap_or_default()
}

async fn respond(State(site): State<Arc<Site>>, method: Method, uri: Uri, headers: HeaderMap, body: Bytes) -> Response {
    let path = uri.path().trim_start_matches('/');
    let (token, name) = path.split_once('/').map_or((path, None), |(token, name)| (token, Some(name)));
    if !site.listening.answers_to(&headers) {
        return (StatusCode::FORBIDDEN, HEADERS, "This server does not answer to that name; --allow-host adds one.\n")
            .into_response();
    }
    if !constant_time_eq::constant_time_eq(token.as_bytes(), site.token.as_bytes()) {
        return (StatusCode::FORBIDDEN, HEADERS, "Open the whole address that brickyard printed.\n").into_response();
    }
    // A browser unpacks it on a thread of its own.
    let packs = headers
        .get(header::ACCEPT_ENCODING)
        .and_then(|known| known.to_str().ok())
        .is_some_and(|known| known.contains("gzip"));
    let (content_type, bytes) = match (method, name, name.and_then(|name| site.bundle.get(name))) {
        (Method::GET, None, _) => return (HEADERS, Redirect::temporary(&format!("{token}/"))).into_response(),
        (Method::GET, _, Some(file)) if packs => {
            (file.content_type, file.gzipped.get_or_init(|| gzip(&file.bytes, Compression::default())).clone())
        }
        (Method::GET, _, Some(file)) => (file.content_type, file.bytes.clone()),
        (Method::POST, Some("input"), _) => {
            let answer = site.host.answer(&body).await;
            ("application/octet-stream", if packs { gzip(&answer, Compression::fast()) } else { answer.into() })
        }
        _ => return (StatusCode::NOT_FOUND, HEADERS).into_response(),
    };
    (HEADERS, [(header::CONTENT_TYPE, content_type)], packs.then_some([(header::CONTENT_ENCODING, "gzip")]), bytes)
        .into_response()
}
