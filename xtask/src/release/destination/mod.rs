//! Where a release goes. A new destination is a file or folder here, and a line in [`parse`].

mod folder;
#[cfg(feature = "github")]
mod github;
mod interface;
#[cfg(feature = "s3")]
mod s3;
mod static_site;

use std::path::Path;

use anyhow::Result;
use fatship_feed_gen::Repository;

pub use interface::{Connection, Destination, RetryPolicy, Sent};

use crate::term::Problem;
use crate::util::aws;

/// The destination that `--to` names. This makes no request.
pub fn parse(to: &Path, retry: RetryPolicy) -> Result<Box<dyn Destination>> {
    let text = to.to_string_lossy();
    if aws::is_bucket(&text) {
        return s3(&text, retry);
    }
    if text.contains("://") {
        let help = "write github:OWNER/REPO or s3://BUCKET/PREFIX, or name a folder and have any static host serve it";
        return Err(Problem::new(format!("cannot publish to {text}")).help(help).into());
    }
    match Repository::from_feed_address(&text) {
        Some(repository) => github(repository?, retry),
        None => Ok(Box::new(folder::Folder::new(to)?)),
    }
}

#[cfg(feature = "github")]
fn github(name: Repository, retry: RetryPolicy) -> Result<Box<dyn Destination>> {
    Ok(Box::new(github::GitHub { name, retry }))
}

#[cfg(not(feature = "github"))]
fn github(_: Repository, _: RetryPolicy) -> Result<Box<dyn Destination>> {
    match crate::util::own_program::hand_over("the GitHub client")? {}
}

#[cfg(feature = "s3")]
fn s3(address: &str, retry: RetryPolicy) -> Result<Box<dyn Destination>> {
    Ok(Box::new(s3::S3::new(address, retry)?))
}

#[cfg(not(feature = "s3"))]
fn s3(_: &str, _: RetryPolicy) -> Result<Box<dyn Destination>> {
    match crate::util::own_program::hand_over("the S3 client")? {}
}
