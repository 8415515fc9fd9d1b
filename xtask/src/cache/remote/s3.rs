//! A shared cache in an S3 bucket.

use std::sync::Arc;

use anyhow::{Result, anyhow};
use rusty_s3::S3Action;
use ureq::http::{Method, StatusCode};
use url::Url;

use super::backend::Backend;
use super::settings::Settings;
use crate::util::bucket::{Bucket, VALIDITY, error_code};
use crate::util::http;

/// Enough for the start of the document that describes an error.
const ERROR_BYTES: u64 = 4096;

/// `url` is `s3://BUCKET/PREFIX`.
pub fn bucket(url: &Url, settings: &Settings) -> Result<Arc<dyn Backend>> {
    Ok(Arc::new(Bucket::new(url, |name| settings.aws.get(name).cloned())?))
}

impl Backend for Bucket {
    fn get(&self, name: &str, limit: u64) -> Result<Option<Vec<u8>>> {
        let key = self.key(name);
        let url = self.bucket.get_object(self.credentials.as_ref(), &key).sign(VALIDITY);
        match http::exchange(Method::GET, &url, &[], limit.max(ERROR_BYTES))? {
            (StatusCode::OK, bytes) => Ok(Some(bytes)),
            (StatusCode::NOT_FOUND, body) if error_code(&body) != "NoSuchBucket" => Ok(None),
            (status, body) => Err(refusal(status, &body)),
        }
    }

    fn has(&self, name: &str) -> Result<bool> {
        let key = self.key(name);
        let url = self.bucket.head_object(self.credentials.as_ref(), &key).sign(VALIDITY);
        Ok(http::exchange(Method::HEAD, &url, &[], 0)?.0.is_success())
    }

    fn put(&self, name: &str, bytes: &[u8]) -> Result<()> {
        let key = self.key(name);
        let url = self.bucket.put_object(self.credentials.as_ref(), &key).sign(VALIDITY);
        let (status, body) = http::exchange(Method::PUT, &url, bytes, ERROR_BYTES)?;
        if status.is_success() { Ok(()) } else { Err(refusal(status, &body)) }
    }
}

fn refusal(status: StatusCode, body: &[u8]) -> anyhow::Error {
    match error_code(body).as_str() {
        "" => anyhow!("it answers {status}"),
        code => anyhow!("it answers {status} ({code})"),
    }
}
