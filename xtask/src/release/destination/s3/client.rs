//! Signed requests to a bucket, with retries, and what a refusal means.

use std::fmt;
use std::io::{self, Read};
use std::sync::atomic::{AtomicBool, Ordering};

use base64::prelude::{BASE64_STANDARD, Engine};
use md5::{Digest, Md5};
use rusty_s3::{Credentials, S3Action};
use ureq::http::{Method, Request, StatusCode};

use crate::release::destination::interface::RetryPolicy;
use crate::term::{self, Explained};
use crate::util::bucket::{Bucket, VALIDITY, error_code};
use crate::util::http::{self, Response};

/// The most bytes in an answer that is not a file.
const MAX_DOCUMENT: u64 = 16 << 20;

pub type Headers = Vec<(&'static str, String)>;

/// What must hold for a write to take place.
#[derive(Clone, Copy)]
pub enum Condition<'a> {
    /// There is no such file.
    Absent,
    /// The file still has this ETag.
    Unchanged(&'a str),
}

/// The error of one request.
#[derive(Debug)]
pub struct Failure {
    /// It is `None` unless the store answered.
    status: Option<StatusCode>,
    /// The store's name for the error, such as `NoSuchKey`.
    code: String,
    text: String,
}

pub struct Client {
    pub place: Bucket,
    retry: RetryPolicy,
    takes_conditions: AtomicBool,
}

impl Client {
    pub fn new(place: Bucket, retry: RetryPolicy) -> Self {
        Self { place, retry, takes_conditions: true.into() }
    }

    pub fn bucket(&self) -> &rusty_s3::Bucket {
        &self.place.bucket
    }

    pub fn credentials(&self) -> Option<&Credentials> {
        self.place.credentials.as_ref()
    }

    /// The `s3://` address of a file, or with `""`, of the folder.
    pub fn address(&self, file: &str) -> String {
        let address = format!("s3://{}/{}", self.bucket().name(), self.place.key(file));
        address.trim_end_matches('/').to_owned()
    }

    /// Makes a request about `file`, and gives a successful answer to `read`. Both may be repeated.
    pub fn send<'a, A: S3Action<'a>, T>(
        &self,
        file: &str,
        mut action: A,
        headers: &Headers,
        body: &[u8],
        read: impl Fn(Response) -> io::Result<T>,
    ) -> Result<T, Failure> {
        let mut headers = headers.clone();
        let method: Method = A::METHOD.to_str().parse().unwrap_or_default();
        if method == Method::PUT {
            // The signature does not cover the body, so the store is given a hash to check it by.
            headers.push(("content-md5", BASE64_STANDARD.encode(Md5::digest(body))));
        }
        for (name, value) in &headers {
            action.headers_mut().insert(*name, value.clone());
        }
        let what = format!("{method} {}", self.address(file));
        let broken = |cause: &dyn fmt::Display| Failure {
            status: None,
            code: String::new(),
            text: format!("{what} did not reach the store, or broke off: {cause:#}"),
        };
        self.retry.run(Failure::is_transient, || {
            let url = action.sign(VALIDITY);
            let mut request = Request::builder().method(&method).uri(url.as_str());
            for (name, value) in &headers {
                request = request.header(*name, value);
            }
            let request = request.body(body).map_err(|_| broken(&"it is no valid request"))?;
            let response = http::send_signed(request, &url, self.retry.stall_timeout)
                .map_err(|error| broken(&error))?;
            let status = response.status();
            if status.is_success() {
                return read(response).map_err(|error| broken(&error));
            }
            let code = error_code(document(response).unwrap_or_default().as_bytes());
            let detail = if code.is_empty() { String::new() } else { format!(" ({code})") };
            let text = format!("the store answers {status}{detail} to {what}");
            Err(Failure { status: Some(status), code, text })
        })
    }

    /// Makes a write that depends on a condition. `write` is given the header for it.
    ///
    /// A store that says that it lacks such writes gets plain ones.
    pub fn on_condition<T>(
        &self,
        condition: Condition,
        write: impl Fn(Headers) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        if self.takes_conditions.load(Ordering::Relaxed) {
            let header = match condition {
                Condition::Absent => ("if-none-match", "*".to_owned()),
                Condition::Unchanged(etag) => ("if-match", etag.to_owned()),
            };
            match write(vec![header]) {
                Err(failure) if failure.status == Some(StatusCode::NOT_IMPLEMENTED) => {
                    self.give_up_conditions();
                }
                result => return result,
            }
        }
        write(Vec::new())
    }

    pub fn give_up_conditions(&self) {
        if self.takes_conditions.swap(false, Ordering::Relaxed) {
            term::warn(
                "this store has no conditional writes, so two releases at the same time could lose each other's packages",
            );
        }
    }
}

/// The text of an answer.
pub fn document(response: Response) -> io::Result<String> {
    let mut text = String::new();
    response.into_body().into_reader().take(MAX_DOCUMENT).read_to_string(&mut text)?;
    Ok(text)
}

pub fn header(response: &Response, name: &str) -> Option<String> {
    Some(response.headers().get(name)?.to_str().ok()?.to_owned())
}

impl Failure {
    fn is_transient(&self) -> bool {
        match self.status.map(|status| status.as_u16()) {
            Some(501) => false,
            // 409 means that another write of the file was under way.
            None | Some(408 | 409 | 429 | 500..) => true,
            _ => matches!(self.code.as_str(), "RequestTimeout" | "BadDigest"),
        }
    }

    /// Whether the file or upload is not there, in a bucket that is.
    pub fn is_not_found(&self) -> bool {
        self.status == Some(StatusCode::NOT_FOUND) && self.code != "NoSuchBucket"
    }

    /// Whether a write's condition did not hold.
    pub fn is_unmet_condition(&self) -> bool {
        self.status == Some(StatusCode::PRECONDITION_FAILED)
    }

    fn fix(&self) -> &'static str {
        match (self.status.map(|status| status.as_u16()), self.code.as_str()) {
            (_, "NoSuchBucket") => "create the bucket, or correct its name or AWS_ENDPOINT_URL",
            (_, "RequestTimeTooSkewed") => "set this machine's clock",
            (Some(300..=399), _) | (_, "AuthorizationQueryParametersError") => {
                "set AWS_REGION to the bucket's region"
            }
            (Some(401 | 403), _) | (_, "ExpiredToken" | "InvalidToken") => {
                "check AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and AWS_REGION; that user must be allowed to list, read, write and delete here"
            }
            _ => RetryPolicy::RERUN,
        }
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl From<Failure> for io::Error {
    fn from(failure: Failure) -> Self {
        Self::other(Explained { fix: failure.fix(), message: failure.text })
    }
}
