//! Requests to GitHub, through octocrab: streamed bodies, rate limits and retries.
//!
//! octocrab's typed calls hold an upload in memory, hide some failures and drop the headers that
//! say how long to wait, so this uses its raw ones. Its retries are not compiled in: they would
//! repeat a POST without looking at what the first one did.

use std::io::Write;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use fatship_feed_gen::Timestamp;
use futures_util::TryStreamExt;
use http::header::{ACCEPT, CONTENT_LENGTH, CONTENT_TYPE, LINK, USER_AGENT};
use http::{HeaderMap, HeaderValue, Method, Request, StatusCode};
use http_body_util::{BodyExt, StreamBody};
use octocrab::service::middleware::auth_header::AuthHeaderLayer;
use octocrab::service::middleware::extra_headers::ExtraHeadersLayer;
use octocrab::service::middleware::reqwest_connector::ReqwestConnector;
use octocrab::{AuthState, OctoBody, Octocrab, OctocrabBuilder};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::failure::{Failure, Reason, Refusal};
use crate::release::destination::interface::RetryPolicy;
use crate::term;
use crate::term::Problem;
use crate::util::process::variable;

const TOKEN_VARIABLES: [&str; 2] = ["GITHUB_TOKEN", "GH_TOKEN"];
const MAX_ANSWER_BYTES: u64 = 128 << 20;
/// GitHub lists no more than 1,000 releases, and a release has no more assets.
const MAX_PAGES: usize = 10;
/// The longest wait for a rate limit.
const MAX_WAIT: Duration = Duration::from_secs(15 * 60);
/// How many times one request may wait for a rate limit.
const MAX_WAITS: u32 = 5;

/// What a request sends.
pub enum Body<'a> {
    None,
    /// No body, and the request asks for an asset's bytes instead of JSON.
    Download,
    Json(&'a Value),
    File(&'a Path, &'a indicatif::ProgressBar),
}

/// A blocking client for GitHub's API.
pub struct Api {
    /// The API's address. octocrab is not given it, because it would also put the address's path
    /// before that of an upload, which breaks an Enterprise server.
    base: String,
    client: Octocrab,
    runtime: tokio::runtime::Runtime,
    policy: RetryPolicy,
}

impl Api {
    pub fn connect(policy: RetryPolicy) -> Result<Self> {
        let token = authorization()?;
        let base = api_address()?;

        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let _runtime_guard = runtime.enter();
        let _ = crate::util::http::tls_provider().install_default();
        let uploads = base.to_string().replacen("://api.", "://uploads.", 1).parse()?;
        let headers = vec![(USER_AGENT, HeaderValue::from_static(crate::util::http::USER_AGENT))];
        // The token goes to these two hosts alone, and reqwest drops it at a redirect to another.
        let client = OctocrabBuilder::new_empty()
            .with_service(ReqwestConnector::new(reqwest::Client::builder().build()?))
            .with_layer(&ExtraHeadersLayer::new(Arc::new(headers)))
            .with_layer(&AuthHeaderLayer::new(Some(token), base.clone(), uploads))
            .with_auth(AuthState::None)
            .build()?;
        Ok(Self {
            base: base.to_string().trim_end_matches('/').to_owned(),
            client,
            runtime,
            policy,
        })
    }

    /// Repeats a step while it fails with a transient error. The step must be safe to repeat.
    pub fn retry<T>(&self, step: impl FnMut() -> Result<T>) -> Result<T> {
        match self.policy.run(is_transient, step) {
            Err(error) if is_transient(&error) => {
                Err(Problem::new(format!("{error:#}")).help(RetryPolicy::RERUN).into())
            }
            result => result,
        }
    }

    pub fn json<T: DeserializeOwned>(&self, method: Method, route: &str, body: Body) -> Result<T> {
        Ok(self.page(method, route, &body)?.0)
    }

    /// `None` if there is no such thing.
    pub fn find<T: DeserializeOwned>(&self, route: &str) -> Result<Option<T>> {
        match self.json(Method::GET, route, Body::None) {
            Err(error) if Failure::status_of(&error) == Some(404) => Ok(None),
            found => found.map(Some),
        }
    }

    /// Reads every page of a list.
    pub fn list<T: DeserializeOwned>(&self, route: &str) -> Result<Vec<T>> {
        let mut all = Vec::new();
        for page in 1..=MAX_PAGES {
            let (items, headers): (Vec<T>, _) =
                self.page(Method::GET, &format!("{route}?per_page=100&page={page}"), &Body::None)?;
            all.extend(items);
            if !header(&headers, LINK.as_str()).contains("rel=\"next\"") {
                break;
            }
        }
        Ok(all)
    }

    pub fn delete(&self, route: &str) -> Result<()> {
        match self.send(Method::DELETE, route, &Body::None, &mut std::io::sink(), MAX_ANSWER_BYTES)
        {
            Err(error) if Failure::status_of(&error) != Some(404) => Err(error),
            _ => Ok(()),
        }
    }

    fn page<T: DeserializeOwned>(
        &self,
        method: Method,
        route: &str,
        body: &Body,
    ) -> Result<(T, HeaderMap)> {
        let mut bytes = Vec::new();
        let headers = self.send(method, route, body, &mut bytes, MAX_ANSWER_BYTES)?;
        let unreadable = |error| {
            Failure::transient(format!("GitHub's answer to {route} cannot be read: {error}"))
        };
        Ok((serde_json::from_slice(&bytes).map_err(unreadable)?, headers))
    }

    /// Makes a request, waiting out rate limits, and writes up to `limit` bytes of its answer to `out`.
    pub fn send(
        &self,
        method: Method,
        route: &str,
        body: &Body,
        out: &mut dyn Write,
        limit: u64,
    ) -> Result<HeaderMap> {
        let mut waits = 0;
        loop {
            let mut refusal = Vec::new();
            let head = self.exchange(&method, route, body, out, &mut refusal, limit)?;
            if head.status.is_success() {
                return Ok(head.headers);
            }
            let status = head.status;
            let Refusal { reason, details } = Refusal::parse(&refusal);
            let Some(wait) = rate_limit_wait(status, &head.headers, reason, waits) else {
                let text = format!("GitHub answers {status} to {method} {route}{details}");
                let is_transient =
                    status.is_server_error() || status == StatusCode::REQUEST_TIMEOUT;
                return Err(Failure { status: Some(status), reason, text, is_transient }.into());
            };
            if wait > MAX_WAIT || waits == MAX_WAITS {
                let help = format!(
                    "run the same command again in {} minutes; it sends only what is missing",
                    wait.as_secs().div_ceil(60)
                );
                return Err(Problem::new(format!("GitHub's rate limit is used up{details}"))
                    .help(help)
                    .into());
            }
            term::step("Waiting", format_args!("{} s for GitHub's rate limit", wait.as_secs()));
            std::thread::sleep(wait);
            waits += 1;
        }
    }

    /// Makes one request. The answer goes to `out` if it succeeds, and else to `refusal`.
    fn exchange(
        &self,
        method: &Method,
        route: &str,
        body: &Body,
        out: &mut dyn Write,
        refusal: &mut dyn Write,
        limit: u64,
    ) -> Result<http::response::Parts> {
        let chunks_moved = Arc::new(AtomicU64::new(0));
        let broken = |error: octocrab::Error| {
            let cause = anyhow::Error::new(error).root_cause().to_string();
            Failure::transient(format!(
                "{method} {route} did not reach GitHub, or broke off: {cause}"
            ))
        };
        let transfer = async {
            let address =
                if route.starts_with('/') { format!("{}{route}", self.base) } else { route.into() };
            let request = request(method, &address, body, chunks_moved.clone())?;
            let response = self.client.execute(request).await.map_err(broken)?;
            let (head, mut answer) = response.into_parts();
            let succeeded = head.status.is_success();
            let writer: &mut dyn Write = if succeeded { &mut *out } else { &mut *refusal };
            let mut bytes_left = if succeeded { limit } else { MAX_ANSWER_BYTES };
            while let Some(frame) = answer.frame().await {
                let data = frame.map_err(broken)?.into_data().unwrap_or_default();
                chunks_moved.fetch_add(1, Ordering::Relaxed);
                bytes_left = bytes_left
                    .checked_sub(data.len() as u64)
                    .with_context(|| format!("GitHub's answer to {route} is too large"))?;
                writer.write_all(&data)?;
            }
            Ok(head)
        };
        let watched = unless_stalled(transfer, &chunks_moved, self.policy.stall_timeout);
        match self.runtime.block_on(watched) {
            Some(result) => result,
            None => Err(Failure::transient(format!("{method} {route} has stalled")).into()),
        }
    }
}

/// Runs a transfer, and gives up with `None` once `chunks_moved` has stood still for `timeout`.
///
/// A time limit on the whole request would cut a slow upload short.
async fn unless_stalled<T>(
    transfer: impl Future<Output = T>,
    chunks_moved: &AtomicU64,
    timeout: Duration,
) -> Option<T> {
    const CHECK_INTERVAL: Duration = Duration::from_millis(250);
    let mut transfer = std::pin::pin!(transfer);
    let mut last_count = 0;
    let mut last_moved_at = Instant::now();
    loop {
        if let Ok(result) = tokio::time::timeout(CHECK_INTERVAL, &mut transfer).await {
            return Some(result);
        }
        let count = chunks_moved.load(Ordering::Relaxed);
        if count != last_count {
            last_count = count;
            last_moved_at = Instant::now();
        } else if last_moved_at.elapsed() > timeout {
            return None;
        }
    }
}

/// The header that carries the token. The token's variables are hidden from child processes.
fn authorization() -> Result<HeaderValue, Problem> {
    for name in TOKEN_VARIABLES {
        crate::util::process::withhold(name);
    }
    let token = TOKEN_VARIABLES.into_iter().find_map(variable);
    let header = token.and_then(|token| HeaderValue::try_from(format!("Bearer {token}")).ok());
    header.ok_or_else(|| {
        let help = "set it to one that may write the repository's contents, such as `gh auth token` prints";
        Problem::new("GITHUB_TOKEN does not hold a token").help(help)
    })
}

fn api_address() -> Result<http::Uri, Problem> {
    let text = variable("GITHUB_API_URL").unwrap_or("https://api.github.com".into());
    match text.parse::<http::Uri>() {
        Ok(address) if address.scheme().is_some() => Ok(address),
        _ => Err(Problem::new("GITHUB_API_URL is not an address such as https://api.github.com")),
    }
}

fn is_transient(error: &anyhow::Error) -> bool {
    error.downcast_ref::<Failure>().is_some_and(|failure| failure.is_transient)
}

/// Builds a request. A file is streamed, and each chunk of it is counted in `chunks_moved`.
fn request(
    method: &Method,
    route: &str,
    body: &Body,
    chunks_moved: Arc<AtomicU64>,
) -> Result<Request<OctoBody>> {
    const BYTES: &str = "application/octet-stream";
    let accept = if matches!(body, Body::Download) { BYTES } else { "application/vnd.github+json" };
    let request = Request::builder().method(method).uri(route).header(ACCEPT, accept);
    Ok(match body {
        Body::None | Body::Download => request.body(OctoBody::empty()),
        Body::Json(value) => {
            request.header(CONTENT_TYPE, "application/json").body(value.to_string().into())
        }
        Body::File(path, bar) => {
            let file = fs_err::File::open(path)?;
            let bar = (*bar).clone();
            let request =
                request.header(CONTENT_TYPE, BYTES).header(CONTENT_LENGTH, file.metadata()?.len());
            bar.set_position(0);
            let chunks = tokio_util::io::ReaderStream::with_capacity(
                tokio::fs::File::from_std(file.into()),
                256 << 10,
            );
            let frames = chunks.map_ok(move |chunk| {
                chunks_moved.fetch_add(1, Ordering::Relaxed);
                bar.inc(chunk.len() as u64);
                http_body::Frame::data(chunk)
            });
            request.body(OctoBody::new(StreamBody::new(frames)))
        }
    }?)
}

fn header<'a>(headers: &'a HeaderMap, name: &str) -> &'a str {
    headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default()
}

/// How long to wait, if this refusal is a rate limit's.
fn rate_limit_wait(
    status: StatusCode,
    headers: &HeaderMap,
    reason: Reason,
    waits: u32,
) -> Option<Duration> {
    if !matches!(status.as_u16(), 403 | 429) {
        return None;
    }
    let number = |name| header(headers, name).parse::<u64>().ok();
    let seconds = if let Some(seconds) = number("retry-after") {
        seconds
    } else if number("x-ratelimit-remaining") == Some(0)
        && let Some(reset) = number("x-ratelimit-reset")
    {
        let now = Timestamp::now().as_second().unsigned_abs();
        reset.saturating_sub(now).saturating_add(1)
    } else if status == StatusCode::TOO_MANY_REQUESTS || reason == Reason::RateLimit {
        // GitHub gives no time, so this waits a minute, and twice as long each time after.
        60 << waits
    } else {
        return None;
    };
    Some(Duration::from_secs(seconds))
}
