//! Where a feed is: a folder or a web address. Nothing that comes from it is trusted.

use std::io::{self, Read, Seek, SeekFrom};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use fatship_feed_gen::{Fetch, Pointer, Repository, is_web};
use fatship_packaging::text;
use ureq::tls::{RootCerts, TlsConfig};

/// Below this many bytes a second, a download counts as stalled.
const MIN_RATE: f64 = 1024.0;
const FIRST_PAUSE: Duration = Duration::from_millis(250);

/// How patient downloads are, and which way they go.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Network {
    /// How long a server may be silent, or slower than 1 KiB a second.
    pub timeout: Duration,
    /// How often a request that gets nowhere is made again.
    pub retries: u32,
    /// A proxy, in place of the one in `HTTPS_PROXY` and its like.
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

/// A feed's folder or address.
pub struct Source {
    base: String,
    agent: ureq::Agent,
    network: Network,
}

/// Part of a file, from the offset that it starts at.
pub(crate) struct Stream {
    /// Where it starts: 0 if the server does not do ranges.
    pub start: u64,
    pub partial: bool,
    pub content: Box<dyn Read>,
}

impl Source {
    /// A source at a folder or at an `http` or `https` address, with or without `latest.json`.
    ///
    /// `github:OWNER/REPO` is that repository's latest release, on `GITHUB_SERVER_URL` if it is set.
    pub fn new(address: &str, network: &Network) -> io::Result<Self> {
        let tls = TlsConfig::builder()
            .root_certs(RootCerts::PlatformVerifier)
            .unversioned_rustls_crypto_provider(Arc::new(tls_provider()));
        let timeout = Some(network.timeout);
        let mut config = ureq::Agent::config_builder()
            .tls_config(tls.build())
            .http_status_as_error(false)
            .user_agent(concat!("fatship-update/", env!("CARGO_PKG_VERSION")))
            .timeout_resolve(timeout)
            .timeout_connect(timeout)
            .timeout_recv_response(timeout)
            .timeout_per_write(timeout)
            .timeout_per_read(timeout);
        if let Some(proxy) = &network.proxy {
            // The address may hold a password, so it is not quoted.
            let wrong = |_| {
                io::Error::new(
                    io::ErrorKind::InvalidInput,
                    "the proxy is not an address such as http://proxy:3128",
                )
            };
            config = config.proxy(Some(ureq::Proxy::new(proxy).map_err(wrong)?));
        }
        let base = base_address(address)?;
        Ok(Self { base, agent: config.build().into(), network: network.clone() })
    }

    /// Checks that a package's download starts.
    pub fn reaches(&self, entry: &fatship_feed_gen::Entry) -> io::Result<()> {
        self.retry(|_| self.open(&entry.url, 0, Some(1))?.content.read_exact(&mut [0]))
    }

    /// Copies one of its files to `path`. The caller must check what arrived.
    pub fn save(&self, file: &str, path: &std::path::Path) -> io::Result<()> {
        self.retry(|_| {
            let mut content = self.open(file, 0, None)?.content;
            io::copy(&mut content, &mut fs_err::File::create(path)?).map(drop)
        })
    }

    fn locate(&self, file: &str) -> String {
        if is_web(file) || self.base.is_empty() {
            file.to_owned()
        } else {
            format!("{}/{file}", self.base.trim_end_matches('/'))
        }
    }

    /// Opens a file from `start` on, up to `end` if that is given. A missing file is `NotFound`.
    pub(crate) fn open(&self, file: &str, start: u64, end: Option<u64>) -> io::Result<Stream> {
        let place = self.locate(file);
        if !is_web(&place) {
            let mut content = fs_err::File::open(PathBuf::from(place))?;
            content.seek(SeekFrom::Start(start))?;
            return Ok(Stream { start, partial: true, content: Box::new(content) });
        }
        let mut request = self.agent.get(&place);
        if file == Pointer::FILE {
            request = request.header("Cache-Control", "no-cache");
        }
        if start > 0 || end.is_some() {
            request = request.header(
                "Range",
                format!(
                    "bytes={start}-{}",
                    end.map(|end| (end - 1).to_string()).unwrap_or_default()
                ),
            );
        }
        let failed = |kind, why: &dyn std::fmt::Display| {
            io::Error::new(kind, format!("cannot download {file} from {}: {why}", self.name()))
        };
        let response = request.call().map_err(|error| failed(io::ErrorKind::Other, &error))?;
        let status = response.status();
        let kind = match status.as_u16() {
            200 | 206 => {
                let (partial, reader) = (status == 206, response.into_body().into_reader());
                let content = Box::new(Paced {
                    reader,
                    limit: self.network.timeout,
                    waited: Duration::ZERO,
                    bytes: 0,
                    file: file.to_owned(),
                });
                return Ok(Stream { start: if partial { start } else { 0 }, partial, content });
            }
            // Some hosts answer 403 for a file that they do not have.
            403 | 404 | 410 => io::ErrorKind::NotFound,
            408 | 429 | 500.. => io::ErrorKind::Other,
            _ => io::ErrorKind::Unsupported,
        };
        Err(failed(kind, &format_args!("the server answers {status}")))
    }

    /// Makes an attempt again while it fails in a way that may pass. `attempt` sets its flag if it got further.
    pub(crate) fn retry<T>(
        &self,
        mut attempt: impl FnMut(&mut bool) -> io::Result<T>,
    ) -> io::Result<T> {
        use io::ErrorKind::{FileTooLarge, NotFound, PermissionDenied, StorageFull, Unsupported};
        let mut failures = 0;
        loop {
            let mut progress = false;
            match attempt(&mut progress) {
                Err(error)
                    if !matches!(
                        error.kind(),
                        NotFound | Unsupported | FileTooLarge | StorageFull | PermissionDenied
                    ) =>
                {
                    failures = if progress { 0 } else { failures + 1 };
                    if failures > self.network.retries {
                        return Err(error);
                    }
                    std::thread::sleep(FIRST_PAUSE * (1 << failures.min(6)) / 2);
                }
                result => return result,
            }
        }
    }
}

/// The folder or web address that holds the feed's files.
fn base_address(address: &str) -> io::Result<String> {
    let address = address.strip_suffix(Pointer::FILE).unwrap_or(address);
    let Some(repository) = Repository::from_feed_address(address) else {
        return Ok(address.to_owned());
    };
    let repository =
        repository.map_err(|error| io::Error::new(io::ErrorKind::InvalidInput, error))?;
    let server = std::env::var("GITHUB_SERVER_URL").ok().filter(|url| !url.is_empty());
    let server = server.as_deref().unwrap_or("https://github.com").trim_end_matches('/');
    Ok(format!("{server}/{repository}/releases/latest/download"))
}

impl Fetch for Source {
    /// Its address, without any user name and password.
    fn name(&self) -> String {
        let parts = self
            .base
            .split_once("://")
            .and_then(|(scheme, rest)| Some((scheme, rest, rest.split('/').next()?.rfind('@')?)));
        parts.map_or(self.base.clone(), |(scheme, rest, at)| {
            format!("{scheme}://{}", &rest[at + 1..])
        })
    }

    fn fetch(&self, file: &str, limit: u64) -> io::Result<Option<Vec<u8>>> {
        match self.retry(|_| text::at_most(self.open(file, 0, None)?.content, limit, file)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            result => result.map(Some),
        }
    }
}

/// A download that fails if it only trickles, which a limit on each read would not notice.
struct Paced<R> {
    reader: R,
    limit: Duration,
    waited: Duration,
    bytes: usize,
    file: String,
}

impl<R: Read> Read for Paced<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let start = Instant::now();
        let broken = |kind, why: &dyn std::fmt::Display| {
            io::Error::new(
                kind,
                format!("the download of {} {why}; check the connection and try again", self.file),
            )
        };
        let read =
            self.reader.read(buffer).map_err(|error| match start.elapsed() >= self.limit {
                true => broken(io::ErrorKind::TimedOut, &"stalled"),
                false => broken(io::ErrorKind::Other, &format_args!("broke off ({error})")),
            })?;
        (self.waited, self.bytes) = (self.waited + start.elapsed(), self.bytes + read);
        if self.waited > self.limit {
            if (self.bytes as f64) < MIN_RATE * self.waited.as_secs_f64() {
                return Err(broken(io::ErrorKind::TimedOut, &"stalled"));
            }
            (self.waited, self.bytes) = (Duration::ZERO, 0);
        }
        Ok(read)
    }
}
