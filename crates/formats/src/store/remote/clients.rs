//! From a URL and the user's configuration to a client.

use std::{collections::HashMap, env, io, path::PathBuf, sync::Arc, time::Duration};

use object_store::{
    BackoffConfig, ClientOptions, ObjectStore, RetryConfig,
    aws::{AmazonS3Builder, AmazonS3ConfigKey as S3, resolve_bucket_region},
    gcp::{GoogleCloudStorageBuilder, GoogleConfigKey as Google},
    http::HttpBuilder,
};
use url::Url;

use super::{
    explain,
    transport::{Connector, Traffic},
};
use crate::store::{Credentials, Digest, RemoteOptions};

/// For each part of an answer, so that a slow link is not taken for a stalled one.
const SILENCE: Duration = Duration::from_secs(20);
const SILENCE_VARIABLE: &str = "BRICKYARD_TIMEOUT";
const BACKOFF: BackoffConfig =
    BackoffConfig { init_backoff: Duration::from_millis(20), max_backoff: Duration::from_secs(2), base: 3.0 };

/// How long a server may say nothing.
fn silence() -> io::Result<Duration> {
    let Ok(given) = std::env::var(SILENCE_VARIABLE) else { return Ok(SILENCE) };
    let seconds = given.parse().ok().filter(|seconds| (0.1..=86400.0).contains(seconds));
    let invalid = || io::Error::other(format!("{SILENCE_VARIABLE} must be from 0.1 to 86400 seconds"));
    seconds.map(Duration::from_secs_f64).ok_or_else(invalid)
}

pub struct Address {
    /// The scheme, and the host or bucket. It holds no credentials.
    pub origin: String,
    pub key: String,
    service: Service,
    credentials: Credentials,
    endpoint: Option<String>,
}

enum Service {
    Web(Url),
    S3(String),
    Google(String),
}

pub fn decoded(text: &str) -> String {
    percent_encoding::percent_decode_str(text).decode_utf8_lossy().into()
}

impl Address {
    pub fn parse(input: &str, options: &RemoteOptions) -> Result<Self, String> {
        let (scheme, rest) = input.split_once("://").unwrap_or_default();
        // Keys are written as they are, as the providers' own tools take them.
        let (bucket, key) = rest.split_once('/').unwrap_or((rest, ""));
        let bucket = || {
            let is_name = !bucket.is_empty() && bucket.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c));
            is_name.then(|| bucket.to_string()).ok_or("it has no valid bucket name; credentials go in the environment")
        };
        let (origin, key, service) = match scheme.to_ascii_lowercase().as_str() {
            "http" | "https" => {
                let url = Url::parse(input).map_err(|cause| format!("it is not a valid address: {cause}"))?;
                (url.origin().ascii_serialization(), decoded(url.path()), Service::Web(url))
            }
            "s3" => (format!("s3://{}", bucket()?), key.into(), Service::S3(bucket()?)),
            "gs" => (format!("gs://{}", bucket()?), key.into(), Service::Google(bucket()?)),
            _ => return Err("only http, https, s3 and gs addresses can be opened".into()),
        };
        let is_plain = |url: Url| url.scheme().starts_with("http") && url.password().is_none() && url.query().is_none();
        if options.endpoint.as_deref().is_some_and(|endpoint| !Url::parse(endpoint).is_ok_and(is_plain)) {
            return Err("the endpoint must be a plain http or https address".into());
        }
        let key = key.split('/').filter(|part| !part.is_empty()).collect::<Vec<_>>().join("/");
        Ok(Self { origin, key, service, credentials: options.credentials, endpoint: options.endpoint.clone() })
    }

    pub fn can_list(&self) -> bool {
        !matches!(self.service, Service::Web(_))
    }

    /// A query may choose the data, and an endpoint does, so they count.
    pub fn identity(&self, key: &str) -> Vec<u8> {
        let query = if let Service::Web(url) = &self.service { url.query() } else { None };
        let fields = [&self.origin, key, query.unwrap_or_default(), self.endpoint.as_deref().unwrap_or_default()];
        fields.into_iter().fold(Digest::default(), Digest::bytes).0.to_le_bytes().into()
    }

    pub async fn client(&self, traffic: &Arc<Traffic>) -> io::Result<Arc<dyn ObjectStore>> {
        // It fails only if the program has installed one of its own.
        #[expect(deprecated, reason = "the other provider takes minutes to build")]
        rustls::crypto::ring::default_provider().install_default().ok();
        let silence = silence()?;
        let retry = RetryConfig { backoff: BACKOFF, max_retries: 12, retry_timeout: silence * 3 / 2 };
        let options = ClientOptions::new()
            .with_user_agent(http::HeaderValue::from_static(concat!("brickyard/", env!("CARGO_PKG_VERSION"))))
            .with_allow_http(true)
            .with_timeout_disabled()
            .with_connect_timeout(silence / 2)
            .with_read_timeout(silence);
        let mut connector = Connector { given: None, traffic: traffic.clone() };
        Ok(match &self.service {
            Service::Web(url) => {
                connector.given = Some(url.clone());
                let builder = HttpBuilder::new().with_url(&self.origin).with_client_options(options);
                Arc::new(builder.with_retry(retry).with_http_connector(connector).build().map_err(explain)?)
            }
            Service::S3(bucket) => {
                let builder = self.amazon(bucket, &options).await?.with_client_options(options);
                Arc::new(builder.with_retry(retry).with_http_connector(connector).build().map_err(explain)?)
            }
            Service::Google(bucket) => {
                let builder = self.google(bucket).with_client_options(options).with_retry(retry);
                // The parser's own message could quote the key.
                let unreadable = |_| io::Error::other("the configured Google credentials cannot be read");
                Arc::new(builder.with_http_connector(connector).build().map_err(unreadable)?)
            }
        })
    }

    /// With no credentials, `object_store` would wait for a metadata service that most machines do not have.
    fn is_anonymous(&self, configured: bool) -> bool {
        self.credentials == Credentials::Anonymous || (self.credentials == Credentials::Configured && !configured)
    }

    async fn amazon(&self, bucket: &str, options: &ClientOptions) -> io::Result<AmazonS3Builder> {
        let has_any =
            |builder: &AmazonS3Builder, keys: &[S3]| keys.iter().any(|key| builder.get_config_value(key).is_some());
        let signers = [
            S3::AccessKeyId,
            S3::WebIdentityTokenFile,
            S3::ContainerCredentialsRelativeUri,
            S3::ContainerAuthorizationTokenFile,
        ];
        let mut builder = AmazonS3Builder::from_env().with_bucket_name(bucket);
        let wants_keys = !has_any(&builder, &signers) && self.credentials != Credentials::Anonymous;
        for (name, value) in amazon_profile(wants_keys)? {
            match name.as_str() {
                "aws_access_key_id" if wants_keys => builder = builder.with_access_key_id(value),
                "aws_secret_access_key" if wants_keys => builder = builder.with_secret_access_key(value),
                "aws_session_token" if wants_keys => builder = builder.with_token(value),
                "region" if !has_any(&builder, &[S3::Region]) => builder = builder.with_region(value),
                "endpoint_url" if !has_any(&builder, &[S3::Endpoint]) => builder = builder.with_endpoint(value),
                _ => {}
            }
        }
        if let Some(endpoint) = &self.endpoint {
            builder = builder.with_config(S3::S3Endpoint, endpoint);
        }
        // The configured region is the user's own, and a bucket answers only in its own.
        if !has_any(&builder, &[S3::Endpoint, S3::S3Endpoint]) {
            builder = builder.with_region(resolve_bucket_region(bucket, options).await.map_err(explain)?);
        }
        let anonymous = self.is_anonymous(has_any(&builder, &signers));
        Ok(if anonymous { builder.with_skip_signature(true) } else { builder })
    }

    fn google(&self, bucket: &str) -> GoogleCloudStorageBuilder {
        let mut builder = GoogleCloudStorageBuilder::from_env().with_bucket_name(bucket);
        if let Some(endpoint) = &self.endpoint {
            builder = builder.with_base_url(endpoint.trim_end_matches('/'));
        }
        let signers =
            [Google::ServiceAccount, Google::ServiceAccountKey, Google::ApplicationCredentials, Google::BearerToken];
        let folder = if cfg!(windows) {
            env::var_os("APPDATA").map(PathBuf::from)
        } else {
            env::home_dir().map(|home| home.join(".config"))
        };
        let logged_in =
            folder.is_some_and(|folder| folder.join("gcloud/application_default_credentials.json").exists());
        if self.is_anonymous(logged_in || signers.iter().any(|key| builder.get_config_value(key).is_some())) {
            // A token that is never sent keeps the builder from reading any credentials.
            builder = builder.with_skip_signature(true).with_bearer_token("unused");
        }
        builder
    }
}

/// The settings of the chosen profile in Amazon's two files, which `object_store` does not read.
fn amazon_profile(wants_keys: bool) -> io::Result<HashMap<String, String>> {
    let named = env::var("AWS_PROFILE").ok();
    let name = named.as_deref().unwrap_or("default");
    let mut settings = HashMap::new();
    for (variable, file) in [("AWS_CONFIG_FILE", "config"), ("AWS_SHARED_CREDENTIALS_FILE", "credentials")] {
        let path =
            env::var_os(variable).map(PathBuf::from).or(env::home_dir().map(|home| home.join(".aws").join(file)));
        let Some(path) = path.filter(|path| path.exists()) else { continue };
        let unreadable = |_| io::Error::other(format!("{} cannot be read", path.display()));
        let mut sections = configparser::ini::Ini::new_cs().load(&path).map_err(unreadable)?;
        let section = sections.remove(&format!("profile {name}")).or_else(|| sections.remove(name));
        settings.extend(section.into_iter().flatten().filter_map(|(key, value)| Some((key, value?))));
    }
    if wants_keys && named.is_some() && !settings.contains_key("aws_access_key_id") {
        return Err(io::Error::other(format!(
            "the AWS profile \"{name}\" holds no keys; `aws configure export-credentials --format env` gives some"
        )));
    }
    Ok(settings)
}
