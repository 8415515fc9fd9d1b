//! A shared cache in an S3 bucket. rusty-s3 signs each address, and the request is plain HTTP.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, anyhow};
use percent_encoding::percent_decode_str;
use rusty_s3::{Bucket, Credentials, S3Action, UrlStyle};
use ureq::http::{Method, StatusCode};
use url::Url;

use super::backend::Backend;
use super::settings::{self, Settings};
use crate::term::Problem;
use crate::util::http;

const DEFAULT_REGION: &str = "us-east-1";
/// How long a signed address holds. It allows for a clock that is somewhat wrong.
const VALIDITY: Duration = Duration::from_secs(15 * 60);
/// Enough for the start of the document that describes an error.
const ERROR_BYTES: u64 = 4096;

struct S3 {
    bucket: Bucket,
    /// It is empty, or ends in a slash.
    prefix: String,
    /// Without these, only a public bucket answers.
    credentials: Option<Credentials>,
}

/// `url` is `s3://BUCKET/PREFIX`.
pub fn bucket(url: &Url, settings: &Settings) -> Result<Arc<dyn Backend>> {
    let region = settings.first_of(&settings::AWS_REGION).unwrap_or(DEFAULT_REGION);
    let name = url.host_str().unwrap_or_default();
    let (endpoint, style) = match settings.first_of(&settings::AWS_ENDPOINT) {
        Some(endpoint) => (format!("{}/", endpoint.trim_end_matches('/')), UrlStyle::Path),
        // A name with a dot would not match the server's certificate.
        None if name.contains('.') => {
            (format!("https://s3.{region}.amazonaws.com"), UrlStyle::Path)
        }
        None => (format!("https://s3.{region}.amazonaws.com"), UrlStyle::VirtualHost),
    };
    let bucket = Url::parse(&endpoint)
        .ok()
        .and_then(|endpoint| Bucket::new(endpoint, style, name.to_owned(), region.to_owned()).ok())
        .ok_or_else(|| {
            Problem::new("AWS_ENDPOINT_URL or AWS_REGION gives no address for the shared cache")
                .help("write an endpoint such as https://s3.example.com, or a region such as eu-west-1")
        })?;

    let credentials = match settings::AWS_SECRETS.map(|name| settings.first_of(&[name])) {
        [Some(id), Some(key), Some(token)] => Some(Credentials::new_with_token(id, key, token)),
        [Some(id), Some(key), None] => Some(Credentials::new(id, key)),
        _ => None,
    };
    let prefix = match percent_decode_str(url.path().trim_matches('/')).decode_utf8_lossy() {
        prefix if prefix.is_empty() => String::new(),
        prefix => format!("{prefix}/"),
    };
    Ok(Arc::new(S3 { bucket, prefix, credentials }))
}

impl Backend for S3 {
    fn get(&self, name: &str, limit: u64) -> Result<Option<Vec<u8>>> {
        let key = format!("{}{name}", self.prefix);
        let url = self.bucket.get_object(self.credentials.as_ref(), &key).sign(VALIDITY);
        match http::exchange(Method::GET, &url, &[], limit.max(ERROR_BYTES))? {
            (StatusCode::OK, bytes) => Ok(Some(bytes)),
            (StatusCode::NOT_FOUND, body) if error_code(&body) != "NoSuchBucket" => Ok(None),
            (status, body) => Err(refusal(status, &body)),
        }
    }

    fn has(&self, name: &str) -> Result<bool> {
        let key = format!("{}{name}", self.prefix);
        let url = self.bucket.head_object(self.credentials.as_ref(), &key).sign(VALIDITY);
        Ok(http::exchange(Method::HEAD, &url, &[], 0)?.0.is_success())
    }

    fn put(&self, name: &str, bytes: &[u8]) -> Result<()> {
        let key = format!("{}{name}", self.prefix);
        let url = self.bucket.put_object(self.credentials.as_ref(), &key).sign(VALIDITY);
        let (status, body) = http::exchange(Method::PUT, &url, bytes, ERROR_BYTES)?;
        if status.is_success() { Ok(()) } else { Err(refusal(status, &body)) }
    }
}

/// Only the error's code is shown, since the rest of the answer may repeat the credentials.
fn refusal(status: StatusCode, body: &[u8]) -> anyhow::Error {
    match error_code(body).as_str() {
        "" => anyhow!("it answers {status}"),
        code => anyhow!("it answers {status} ({code})"),
    }
}

fn error_code(body: &[u8]) -> String {
    let text = String::from_utf8_lossy(body);
    let (_, rest) = text.split_once("<Code>").unwrap_or_default();
    rest.chars().take_while(char::is_ascii_alphanumeric).collect()
}
