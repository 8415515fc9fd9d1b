//! Publishes to a bucket of any store that has S3's API. It gets the files that a folder would.

mod client;
mod store;
mod upload;

use std::sync::Arc;

use anyhow::Result;
use url::Url;

use super::interface::{Connection, Destination, RetryPolicy};
use super::static_site::StaticSite;
use crate::term::Problem;
use crate::util::bucket::Bucket;
use crate::util::{aws, process};
use client::Client;
use store::BucketStore;

pub struct S3 {
    bucket: Bucket,
    retry: RetryPolicy,
}

impl S3 {
    /// Reads the address and the variables, and hides the credentials from child processes.
    pub fn new(address: &str, retry: RetryPolicy) -> Result<Self> {
        aws::SECRETS.into_iter().for_each(process::withhold);
        let is_plain =
            |url: &Url| url.host_str().is_some_and(|name| !name.is_empty()) && url.port().is_none();
        let url = Url::parse(address).ok().filter(is_plain);
        let Some(url) = url.filter(|_| !address.contains(['@', '?', '#'])) else {
            // The address is not quoted, since it may hold a password.
            let help = "write s3://BUCKET/PREFIX; the server goes in AWS_ENDPOINT_URL, and the credentials in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY";
            return Err(Problem::new("this s3:// address is not that of a bucket")
                .help(help)
                .into());
        };
        let bucket = Bucket::new(&url, process::variable)?;
        if bucket.credentials.is_none() {
            let problem = Problem::new(format!("there are no credentials for {address}"));
            return Err(problem.help("set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY").into());
        }
        Ok(Self { bucket, retry })
    }
}

impl Destination for S3 {
    fn is_tagged(&self) -> bool {
        false
    }

    fn connect(&self, apart: Option<&str>, _with_history: bool) -> Result<Box<dyn Connection>> {
        let mut bucket = self.bucket.clone();
        if let Some(channel) = apart {
            bucket.prefix += &format!("{channel}/");
        }
        let store = BucketStore::open(Client::new(bucket, self.retry))?;
        Ok(Box::new(StaticSite { store: Arc::new(store), dir: None }))
    }
}
