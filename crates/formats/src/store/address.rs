//! URLs, and the secrets that they may carry.

/// How to reach and sign in to a bucket. Web addresses need none of it.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct RemoteOptions {
    /// The server for `s3://` or `gs://`, where it is not Amazon's or Google's.
    pub endpoint: Option<String>,
    /// Whom to ask for credentials.
    pub credentials: Credentials,
}

/// Where a bucket's credentials come from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Credentials {
    /// The environment and the provider's usual files. Without any there, requests are anonymous.
    #[default]
    Configured,
    /// Nowhere, even if some are configured.
    Anonymous,
    /// As `Configured`, but without any there, the cloud machine's own role.
    Instance,
}

impl std::fmt::Debug for RemoteOptions {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let endpoint = self.endpoint.as_deref().map(display_name);
        formatter.debug_tuple("RemoteOptions").field(&endpoint).field(&self.credentials).finish()
    }
}

/// An input as messages and files may name it: a URL loses its user, password, query and fragment.
pub fn display_name(input: &str) -> String {
    let Some((scheme, rest)) = input.split_once("://") else { return input.into() };
    // People paste passwords with slashes and question marks unescaped, and those must not pass for a path.
    let authority = rest.split(['/', '?', '#']).next().unwrap_or_default();
    let is_host =
        |text: &str| text.ends_with(']') || text.rsplit_once(':').is_none_or(|(_, port)| port.parse::<u16>().is_ok());
    let host = authority.rsplit('@').next().unwrap_or_default();
    let rest = if is_host(host) {
        &rest[authority.len() - host.len()..]
    } else {
        rest.rsplit_once('@').map_or("", |(_, rest)| rest)
    };
    format!("{scheme}://{}", rest.split(['?', '#']).next().unwrap_or_default())
}
