//! Reads a feed's files from a folder or a web address. The caller must verify all of them.

mod channels;
mod retry;
mod stall;

use std::fmt::Display;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use fatship_feed_gen::{Error as FeedError, Fetch, PackageEntry, Pointer, Repository, is_web};
use fatship_packaging::text;
use percent_encoding::percent_decode_str;
use ureq::http::{HeaderMap, StatusCode, header};
use ureq::tls::{RootCerts, TlsConfig};

pub(crate) use retry::{is_refusal, is_transient};
use stall::StallDetector;

/// The room for one request, which has no body. Each connection takes the time to clear it.
const REQUEST_BUFFER: usize = 16 << 10;

/// The timeout, retries and proxy for downloads.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Network {
    /// How long a server may be silent, or slower than 1 KiB a second.
    pub timeout: Duration,
    /// How often a request that makes no progress is repeated.
    pub retries: u32,
    /// A proxy to use in place of the one in `HTTPS_PROXY` and similar variables.
    pub proxy: Option<String>,
}

impl Default for Network {
    fn default() -> Self {
        Self { timeout: Duration::from_secs(30), retries: 3, proxy: None }
    }
}

/// The cryptography for TLS. It is ring's, since rustls's default adds minutes to a first build.
pub fn tls_provider() -> rustls::crypto::CryptoProvider {
    #[allow(
        deprecated,
        reason = "nothing secret is sent, and all that is received is checked by hash"
    )]
    rustls::crypto::ring::default_provider()
}

/// The folder or web address that a feed is served from.
#[derive(Clone)]
pub struct Source {
    base: String,
    agent: ureq::Agent,
    network: Network,
}

/// An opened file, or a part of one.
pub(crate) struct Stream {
    /// The offset at which `content` starts. It may be before the one that was asked for, and is
    /// 0 if the server does not support ranges.
    pub start: u64,
    /// Whether `content` is a range, and not the whole file.
    pub is_range: bool,
    /// The size that the server gives for `content`, if it calls that the whole file.
    pub whole_size: Option<u64>,
    pub content: Box<dyn Read>,
}

impl Source {
    /// Makes a source for a folder or an `http`, `https` or `file` address, with or without
    /// `latest.json`.
    ///
    /// `github:OWNER/REPO` is that repository's latest release. If `GITHUB_SERVER_URL` is set, it
    /// names the server.
    pub fn new(address: &str, network: &Network) -> io::Result<Self> {
        let agent = http_agent(network)?;
        Ok(Self { base: base_address(address)?, agent, network: network.clone() })
    }

    /// Checks that the first byte of a package's archive can be downloaded.
    pub fn reaches(&self, entry: &PackageEntry) -> io::Result<()> {
        self.retry(|| self.open(&entry.url, 0, Some(1))?.content.read_exact(&mut [0]))
    }

    /// Copies one of the source's files to `path`. The caller must check what arrived.
    pub fn save(&self, file: &str, path: &Path) -> io::Result<()> {
        self.retry(|| {
            let mut content = self.open(file, 0, None)?.content;
            io::copy(&mut content, &mut fs_err::File::create(path)?)?;
            Ok(())
        })
    }

    /// Copies a package's archive to `path`, up to a byte past its size. The caller must check it.
    pub fn save_archive(&self, entry: &PackageEntry, path: &Path) -> io::Result<()> {
        self.retry(|| {
            let content = self.open(&entry.url, 0, None)?.content;
            let mut content = content.take(entry.size.saturating_add(1));
            io::copy(&mut content, &mut fs_err::File::create(path)?)?;
            Ok(())
        })
    }

    /// Opens a file from `start` on, up to `end` if that is given. A missing file is `NotFound`.
    pub(crate) fn open(&self, file: &str, start: u64, end: Option<u64>) -> io::Result<Stream> {
        let address = self.address_of(file);
        if is_web(&address) {
            return self.request(&address, file, start, end);
        }
        let mut content = fs_err::File::open(address)?;
        content.seek(SeekFrom::Start(start))?;
        Ok(Stream { start, is_range: true, whole_size: None, content: Box::new(content) })
    }

    fn address_of(&self, file: &str) -> String {
        if is_web(file) || self.base.is_empty() {
            file.to_owned()
        } else {
            format!("{}/{file}", self.base.trim_end_matches('/'))
        }
    }

    fn request(&self, url: &str, file: &str, start: u64, end: Option<u64>) -> io::Result<Stream> {
        // S3 reads a `+` in a path as a space.
        let (path, query) = url.split_at(url.find('?').unwrap_or(url.len()));
        let (host, path) = path.split_at(start_of_path(path));
        let mut request = self.agent.get(format!("{host}{}{query}", path.replace('+', "%2B")));
        // The pointer is the only file that changes, so it is the only one that can be stale.
        if file == Pointer::FILE {
            request = request.header("Cache-Control", "no-cache");
        }
        if let Some(range) = range_header(start, end) {
            request = request.header("Range", range);
        }
        let response = request
            .call()
            .map_err(|error| self.download_error(io::ErrorKind::Other, file, error))?;
        let status = response.status();
        if status != StatusCode::OK && status != StatusCode::PARTIAL_CONTENT {
            let cause = format!("the server answers {status}");
            return Err(self.download_error(error_kind(status), file, cause));
        }
        let is_range = status == StatusCode::PARTIAL_CONTENT;
        let sent_start = if is_range { range_start(response.headers(), start) } else { Some(0) };
        let Some(start) = sent_start.filter(|sent_start| *sent_start <= start) else {
            let cause = "the server sends another part of it than was asked for";
            return Err(self.download_error(io::ErrorKind::Unsupported, file, cause));
        };
        let whole_size = response.body().content_length().filter(|_| !is_range);
        let body = response.into_body().into_reader();
        let content = Box::new(StallDetector::new(body, file, self.network.timeout));
        Ok(Stream { start, is_range, whole_size, content })
    }

    fn download_error(&self, kind: io::ErrorKind, file: &str, cause: impl Display) -> io::Error {
        io::Error::new(kind, format!("cannot download {file} from {}: {cause}", self.name()))
    }
}

impl Fetch for Source {
    /// The source's address, without any user name and password.
    fn name(&self) -> String {
        let Some((scheme, rest)) = self.base.split_once("://") else { return self.base.clone() };
        let authority = rest.split('/').next().unwrap_or_default();
        let host_start = authority.rfind('@').map_or(0, |at| at + 1);
        format!("{scheme}://{}", &rest[host_start..])
    }

    fn fetch(&self, file: &str, limit: u64) -> io::Result<Option<Vec<u8>>> {
        match self.retry(|| text::at_most(self.open(file, 0, None)?.content, limit, file)) {
            Ok(bytes) => Ok(Some(bytes)),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            Err(error) => Err(error),
        }
    }
}

fn start_of_path(url: &str) -> usize {
    url.match_indices('/').nth(2).map_or(url.len(), |(at, _)| at)
}

fn http_agent(network: &Network) -> io::Result<ureq::Agent> {
    let tls = TlsConfig::builder()
        .root_certs(RootCerts::PlatformVerifier)
        .unversioned_rustls_crypto_provider(Arc::new(tls_provider()));
    let timeout = Some(network.timeout);
    let mut config = ureq::Agent::config_builder()
        .tls_config(tls.build())
        .http_status_as_error(false)
        .output_buffer_size(REQUEST_BUFFER)
        .user_agent(concat!("fatship-update/", env!("CARGO_PKG_VERSION")))
        .timeout_resolve(timeout)
        .timeout_connect(timeout)
        .timeout_recv_response(timeout)
        .timeout_per_write(timeout)
        .timeout_per_read(timeout);
    if let Some(address) = &network.proxy {
        let Ok(proxy) = ureq::Proxy::new(address) else {
            // The address may hold a password, so it is not quoted.
            let problem = "the proxy is not an address such as http://proxy:3128";
            return Err(io::Error::new(io::ErrorKind::InvalidInput, problem));
        };
        config = config.proxy(Some(proxy));
    }
    Ok(config.build().into())
}

/// The folder or web address that holds the feed's files.
fn base_address(address: &str) -> io::Result<String> {
    let address = address.strip_suffix(Pointer::FILE).unwrap_or(address);
    if let Some((scheme, rest)) = address.split_once("://")
        && !is_web(address)
    {
        return local_folder(scheme, rest);
    }
    let Some(repository) = Repository::from_feed_address(address) else {
        return Ok(address.to_owned());
    };
    let repository =
        repository.map_err(|error| io::Error::new(io::ErrorKind::InvalidInput, error))?;
    let server = std::env::var("GITHUB_SERVER_URL").ok().filter(|url| !url.is_empty());
    let server = server.as_deref().unwrap_or("https://github.com").trim_end_matches('/');
    Ok(format!("{server}/{repository}/releases/latest/download"))
}

/// The folder that an address such as `file:///srv/site` names. Any other scheme is refused.
fn local_folder(scheme: &str, rest: &str) -> io::Result<String> {
    let decoded = percent_decode_str(rest).decode_utf8_lossy();
    let path = decoded.strip_prefix("localhost").unwrap_or(&decoded);
    let is_file = scheme.eq_ignore_ascii_case("file");
    match path.as_bytes() {
        [b'/', _drive, b':', ..] if is_file && cfg!(windows) => Ok(path[1..].to_owned()),
        [b'/', ..] if is_file => Ok(path.to_owned()),
        // `file://server/share` is how Windows writes a shared folder.
        _ if is_file && cfg!(windows) => Ok(format!("//{path}")),
        _ => {
            let error = FeedError::UnsupportedAddress { scheme: scheme.to_owned() };
            Err(io::Error::new(io::ErrorKind::InvalidInput, error))
        }
    }
}

/// The `Range` header for the bytes from `start` up to `end`. A whole file needs none.
fn range_header(start: u64, end: Option<u64>) -> Option<String> {
    match end {
        Some(end) => Some(format!("bytes={start}-{}", end - 1)),
        None if start > 0 => Some(format!("bytes={start}-")),
        None => None,
    }
}

/// Where a partial answer starts. Without a `Content-Range`, that is taken to be `requested`.
fn range_start(headers: &HeaderMap, requested: u64) -> Option<u64> {
    let Some(value) = headers.get(header::CONTENT_RANGE) else { return Some(requested) };
    let (start, _) = value.to_str().ok()?.strip_prefix("bytes ")?.split_once('-')?;
    start.trim().parse().ok()
}

/// The kind of error for an HTTP status. Of these kinds, only `Other` is retried.
fn error_kind(status: StatusCode) -> io::ErrorKind {
    match status.as_u16() {
        // Some hosts answer 403 for a file that they do not have.
        403 | 404 | 410 => io::ErrorKind::NotFound,
        501 => io::ErrorKind::Unsupported,
        408 | 429 | 500.. => io::ErrorKind::Other,
        _ => io::ErrorKind::Unsupported,
    }
}
