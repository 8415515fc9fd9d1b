//! Downloads from a web address, or copies from a `file:` one.

use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use base64::prelude::{BASE64_STANDARD, Engine};
use indicatif::ProgressBar;
use percent_encoding::percent_decode_str;
use ureq::ResponseExt;
use ureq::config::RedirectAuthHeaders;
use ureq::http::{Method, Request, StatusCode, header};
use ureq::tls::{RootCerts, TlsConfig};
use url::Url;

pub const USER_AGENT: &str = concat!("fatship/", env!("CARGO_PKG_VERSION"));
pub const CONNECT_TIMEOUT: Duration = Duration::from_secs(20);
/// How long a server may send nothing.
pub const READ_TIMEOUT: Duration = Duration::from_secs(60);
const RETRIES: u32 = 3;
const FIRST_PAUSE: Duration = Duration::from_millis(250);

pub type Response = ureq::http::Response<ureq::Body>;

static AGENT: LazyLock<ureq::Agent> = LazyLock::new(|| {
    let tls = TlsConfig::builder()
        .root_certs(RootCerts::PlatformVerifier)
        .unversioned_rustls_crypto_provider(Arc::new(tls_provider()));
    let config = ureq::Agent::config_builder()
        .tls_config(tls.build())
        .http_status_as_error(false)
        .redirect_auth_headers(RedirectAuthHeaders::SameHost)
        .user_agent(USER_AGENT)
        .timeout_resolve(Some(CONNECT_TIMEOUT))
        .timeout_connect(Some(CONNECT_TIMEOUT))
        .timeout_recv_response(Some(READ_TIMEOUT))
        .timeout_per_read(Some(READ_TIMEOUT));
    config.build().into()
});

/// The cryptography for TLS. It is ring's, since rustls's default adds minutes to a first build.
pub fn tls_provider() -> rustls::crypto::CryptoProvider {
    #[allow(deprecated, reason = "the provider that replaces it takes minutes to compile")]
    rustls::crypto::ring::default_provider()
}

/// The address of a folder that is given as a URL or as a path. It ends in a slash.
pub fn folder_address(text: &str) -> Option<Url> {
    if text.contains("://") {
        return Url::parse(&format!("{}/", text.trim().trim_end_matches('/'))).ok();
    }
    let dir = dunce::canonicalize(text).ok().filter(|dir| dir.is_dir())?;
    Url::from_directory_path(dir).ok()
}

/// An address for messages, without anything that may be a secret.
pub fn shown(url: &Url) -> String {
    let mut url = without_credentials(url);
    url.set_query(None);
    url.set_fragment(None);
    url.into()
}

fn without_credentials(url: &Url) -> Url {
    let mut url = url.clone();
    // These fail only for a URL that cannot have credentials.
    let _ = url.set_username("");
    let _ = url.set_password(None);
    url
}

/// The path of a `file:` address.
pub fn local_path(url: &Url) -> Option<PathBuf> {
    if url.scheme() == "file" { url.to_file_path().ok() } else { None }
}

/// A page that a server has sent.
pub struct Page {
    /// Its address after any redirects, which its links are relative to.
    pub url: Url,
    pub text: String,
}

/// Gets a page of at most `limit` bytes, or `None` if the server has no such page.
pub fn page(url: &Url, limit: u64) -> Result<Option<Page>> {
    let response = request(Method::GET, url, &[])?;
    // A bucket answers 403 for what it does not have.
    if [StatusCode::NOT_FOUND, StatusCode::FORBIDDEN].contains(&response.status()) {
        return Ok(None);
    }
    check_status(url, &response)?;
    let final_url = Url::parse(&response.get_uri().to_string())?;
    let body = response.into_body().into_reader();
    let bytes = fatship_packaging::text::at_most(body, limit, &shown(url))?;
    Ok(Some(Page { url: final_url, text: String::from_utf8_lossy(&bytes).into_owned() }))
}

/// The size of a file in bytes, or 0 if the server does not tell.
pub fn size(url: &Url) -> Result<u64> {
    if let Some(path) = local_path(url) {
        return Ok(fs_err::metadata(path)?.len());
    }
    let mut response = request(Method::HEAD, url, &[])?;
    if !response.status().is_success() {
        // Some servers answer only GET. Its body is not read.
        response = request(Method::GET, url, &[])?;
        check_status(url, &response)?;
    }
    let length = response.headers().get(header::CONTENT_LENGTH);
    Ok(length.and_then(|value| value.to_str().ok()?.parse().ok()).unwrap_or(0))
}

/// Saves a file as `to`, and tries again after a failure that may pass. The caller checks its hash.
pub fn download(url: &Url, to: &Path, bar: &ProgressBar) -> Result<()> {
    if let Some(path) = local_path(url) {
        bar.inc(fs_err::copy(path, to)?);
        return Ok(());
    }
    let mut failures = 0;
    loop {
        let mut file = fs_err::File::create(to)?;
        match download_once(url, &mut file, bar) {
            Ok(()) => return Ok(()),
            Err(Failure::Transient(_)) if failures < RETRIES => {}
            Err(Failure::Transient(error) | Failure::Lasting(error)) => return Err(error),
        }
        bar.dec(file.metadata()?.len());
        std::thread::sleep(FIRST_PAUSE * (1 << failures));
        failures += 1;
    }
}

/// Makes one request. Returns the answer's status, and at most `limit` bytes of its body.
pub fn exchange(
    method: Method,
    url: &Url,
    body: &[u8],
    limit: u64,
) -> Result<(StatusCode, Vec<u8>)> {
    let response = request(method, url, body).map_err(|error| without_server_text(error, url))?;
    let status = response.status();
    let mut bytes = Vec::new();
    response.into_body().into_reader().take(limit).read_to_end(&mut bytes)?;
    Ok((status, bytes))
}

/// Sends a request to a signed address as it is, and follows no redirect.
///
/// It fails if no byte moves for the time `stall`.
#[cfg(feature = "s3")]
pub fn send_signed(request: Request<&[u8]>, url: &Url, stall: Duration) -> Result<Response> {
    let request = AGENT
        .configure_request(request)
        .max_redirects(0)
        .timeout_recv_response(Some(stall))
        .timeout_per_read(Some(stall))
        .timeout_per_write(Some(stall));
    AGENT.run(request.build()).map_err(|error| without_server_text(error.into(), url))
}

/// Replaces the errors that quote the server, which may repeat a secret from the address.
fn without_server_text(error: anyhow::Error, url: &Url) -> anyhow::Error {
    use ureq::Error::{BadUri, Http, Protocol, RequireHttpsOnly};
    match error.downcast_ref() {
        Some(BadUri(_) | Http(_) | Protocol(_) | RequireHttpsOnly(_)) => {
            anyhow!("{} gives no valid answer", shown(url))
        }
        _ => error,
    }
}

enum Failure {
    /// Another attempt may succeed.
    Transient(anyhow::Error),
    Lasting(anyhow::Error),
}

fn download_once(url: &Url, file: &mut impl Write, bar: &ProgressBar) -> Result<(), Failure> {
    let response = request(Method::GET, url, &[]).map_err(Failure::Transient)?;
    if let Err(error) = check_status(url, &response) {
        let is_busy = matches!(response.status().as_u16(), 408 | 429 | 500..);
        return Err(if is_busy { Failure::Transient(error) } else { Failure::Lasting(error) });
    }
    let mut body = response.into_body().into_reader();
    let mut buffer = vec![0; 256 << 10];
    loop {
        let length = match body.read(&mut buffer) {
            Ok(0) => return Ok(()),
            Ok(length) => length,
            Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
            Err(error) => {
                let context = format!("the download of {} broke off", shown(url));
                return Err(Failure::Transient(anyhow::Error::new(error).context(context)));
            }
        };
        file.write_all(&buffer[..length]).map_err(|error| Failure::Lasting(error.into()))?;
        bar.inc(length as u64);
    }
}

/// Credentials in the address go to its host, and follow no redirect to another.
fn request(method: Method, url: &Url, body: &[u8]) -> Result<Response> {
    let mut request = Request::builder().method(method).uri(without_credentials(url).as_str());
    if !url.username().is_empty() || url.password().is_some() {
        // ureq would send them as they stand in the address, still percent-encoded.
        let pair = format!("{}:{}", url.username(), url.password().unwrap_or_default());
        let decoded: Vec<u8> = percent_decode_str(&pair).collect();
        let value = format!("Basic {}", BASE64_STANDARD.encode(decoded));
        request = request.header(header::AUTHORIZATION, value);
    }
    let unreachable = || format!("cannot reach {}", shown(url));
    let response = if body.is_empty() {
        AGENT.run(request.body(()).with_context(unreachable)?)
    } else {
        AGENT.run(request.body(body).with_context(unreachable)?)
    };
    response.with_context(unreachable)
}

fn check_status(url: &Url, response: &Response) -> Result<()> {
    if !response.status().is_success() {
        bail!("{} answers {}", shown(url), response.status());
    }
    Ok(())
}
