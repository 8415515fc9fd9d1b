//! The bucket that an `s3://` address names under the usual variables.

use std::time::Duration;

use percent_encoding::percent_decode_str;
use rusty_s3::{Credentials, UrlStyle};
use url::Url;

use super::aws;
use crate::term::Problem;

const DEFAULT_REGION: &str = "us-east-1";
/// How long a signed address holds. It allows for a clock that is somewhat wrong.
pub const VALIDITY: Duration = Duration::from_secs(15 * 60);

/// A folder of a bucket. rusty-s3 signs each address, and the request is plain HTTP.
#[derive(Clone)]
pub struct Bucket {
    pub bucket: rusty_s3::Bucket,
    /// It is empty, or ends in a slash.
    pub prefix: String,
    /// Without these, only a public bucket answers.
    pub credentials: Option<Credentials>,
}

impl Bucket {
    /// `url` is `s3://BUCKET/PREFIX`, and `variable` gives the value of one that is set.
    pub fn new(url: &Url, variable: impl Fn(&str) -> Option<String>) -> Result<Self, Problem> {
        let region = aws::REGION.into_iter().find_map(&variable);
        let region = region.unwrap_or(DEFAULT_REGION.to_owned());
        let name = url.host_str().unwrap_or_default();
        let amazon = format!("https://s3.{region}.amazonaws.com");
        let (endpoint, style) = match aws::ENDPOINT.into_iter().find_map(&variable) {
            Some(endpoint) => (format!("{}/", endpoint.trim_end_matches('/')), UrlStyle::Path),
            // A name with a dot would not match the server's certificate.
            None if name.contains('.') => (amazon, UrlStyle::Path),
            None => (amazon, UrlStyle::VirtualHost),
        };
        let open = |endpoint| rusty_s3::Bucket::new(endpoint, style, name.to_owned(), region).ok();
        let Some(bucket) = Url::parse(&endpoint).ok().and_then(open) else {
            let message =
                format!("AWS_ENDPOINT_URL or AWS_REGION gives no address for the bucket {name}");
            let help =
                "write an endpoint such as https://s3.example.com, or a region such as eu-west-1";
            return Err(Problem::new(message).help(help));
        };
        let credentials = match aws::SECRETS.map(variable) {
            [Some(id), Some(key), Some(token)] => Some(Credentials::new_with_token(id, key, token)),
            [Some(id), Some(key), None] => Some(Credentials::new(id, key)),
            _ => None,
        };
        let prefix = match percent_decode_str(url.path().trim_matches('/')).decode_utf8_lossy() {
            prefix if prefix.is_empty() => String::new(),
            prefix => format!("{prefix}/"),
        };
        Ok(Self { bucket, prefix, credentials })
    }

    pub fn key(&self, file: &str) -> String {
        format!("{}{file}", self.prefix)
    }
}

/// The code in a refusal. Only that may be shown, since the rest may repeat the credentials.
pub fn error_code(body: &[u8]) -> String {
    let text = String::from_utf8_lossy(body);
    let (_, rest) = text.split_once("<Code>").unwrap_or_default();
    rest.chars().take_while(char::is_ascii_alphanumeric).collect()
}
