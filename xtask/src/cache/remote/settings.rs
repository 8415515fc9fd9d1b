//! The variables that name a shared cache, and the credentials for it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use url::Url;

use crate::term::Problem;
use crate::util::aws::{self, is_bucket};
use crate::util::http;
use crate::util::process::{self, variable};

const VARIABLE: &str = "FATSHIP_REMOTE_CACHE";
const WRITE_VARIABLE: &str = "FATSHIP_REMOTE_CACHE_WRITE";
const TIMEOUT_VARIABLE: &str = "FATSHIP_REMOTE_CACHE_TIMEOUT";
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(3);
/// Names the file in which a build has put its settings for its launchers.
pub const FILE_VARIABLE: &str = "FATSHIP_REMOTE_CACHE_SETTINGS";

/// It has no `Debug`, since it holds credentials.
#[derive(Serialize, Deserialize)]
pub struct Settings {
    /// An absolute path, or a URL.
    address: String,
    pub may_write: bool,
    /// How long a request for a small file may take.
    pub timeout: Duration,
    /// Those of AWS's variables that are set, if the store is a bucket.
    pub aws: BTreeMap<String, String>,
    /// The folder of the build that has started this launcher, if one has.
    pub build_folder: Option<PathBuf>,
}

pub enum Location {
    Folder(PathBuf),
    Web(Url),
    Bucket(Url),
}

/// Keeps the store's credentials from every program that is run from now on.
pub fn withhold_secrets() {
    process::withhold(VARIABLE);
    if variable(VARIABLE).is_some_and(|address| is_bucket(&address)) {
        for secret in aws::SECRETS {
            process::withhold(secret);
        }
    }
    if variable(FILE_VARIABLE).is_some() {
        process::withhold(FILE_VARIABLE);
    }
}

/// A temporary folder that only this user can open.
pub fn private_folder() -> Result<tempfile::TempDir> {
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    Ok(builder.prefix("fatship-").tempdir()?)
}

impl Settings {
    /// Returns `None` if no store is named.
    pub fn read() -> Result<Option<Self>> {
        if let Some(file) = std::env::var_os(FILE_VARIABLE) {
            // The file is gone if its build was killed, and this launcher has outlived it.
            let json = std::fs::read(file).unwrap_or_default();
            return Ok(serde_json::from_slice(&json).ok());
        }
        let Some(mut address) = variable(VARIABLE) else { return Ok(None) };
        if !address.contains("://") {
            if has_credentials(&address) {
                let problem = Problem::new(format!("{VARIABLE} names no store: it has no scheme"));
                return Err(problem.help("start a server's address with https://").into());
            }
            address = std::path::absolute(&address)?.display().to_string();
        }
        let mut aws = BTreeMap::new();
        if is_bucket(&address) {
            for name in aws::SECRETS.into_iter().chain(aws::REGION).chain(aws::ENDPOINT) {
                aws.extend(variable(name).map(|value| (name.to_owned(), value)));
            }
        }
        let may_write = process::switch(WRITE_VARIABLE)?.unwrap_or(false);
        Ok(Some(Self { address, may_write, timeout: timeout()?, aws, build_folder: None }))
    }

    pub fn location(&self) -> Result<Location, Problem> {
        if !self.address.contains("://") {
            return Ok(Location::Folder(self.address.clone().into()));
        }
        // The address is not quoted, since it may hold a password.
        let refuse = |why: &dyn std::fmt::Display| {
            Problem::new(format!("{VARIABLE} names no store: {why}")).help(
                "write a folder, https://HOST/PATH or s3://BUCKET/PREFIX, and percent-encode a password",
            )
        };
        let url = Url::parse(&self.address).map_err(|error| refuse(&error))?;
        if let Some(dir) = http::local_path(&url) {
            return Ok(Location::Folder(dir));
        }
        // A `/`, `?` or `#` in a password ends the host early, and messages would then show the rest.
        if url[url::Position::BeforePath..].contains('@') {
            return Err(refuse(&"it has an `@` after its host"));
        }
        match url.scheme() {
            "http" | "https" => Ok(Location::Web(url)),
            "s3" if url.has_host() => Ok(Location::Bucket(url)),
            "s3" => Err(refuse(&"it has no bucket")),
            _ => Err(refuse(&"its scheme is not http, https or s3")),
        }
    }

    /// The store's address for messages.
    pub fn shown(&self) -> String {
        match self.location() {
            Ok(Location::Folder(dir)) => dir.display().to_string(),
            Ok(Location::Web(url) | Location::Bucket(url)) => http::shown(&url),
            Err(_) => VARIABLE.to_owned(),
        }
    }
}

fn timeout() -> Result<Duration, Problem> {
    let Some(text) = variable(TIMEOUT_VARIABLE) else { return Ok(DEFAULT_TIMEOUT) };
    match text.parse::<u16>() {
        Ok(seconds @ 1..) => Ok(Duration::from_secs(seconds.into())),
        _ => Err(Problem::new(format!("{TIMEOUT_VARIABLE} is `{text}`"))
            .help("write a whole number of seconds, such as 10")),
    }
}

/// Whether what would be taken for a folder looks like `USER:PASSWORD@HOST` or `HOST?TOKEN`.
fn has_credentials(address: &str) -> bool {
    let has_password = address.split_once('@').is_some_and(|(before, _)| before.contains(':'));
    Path::new(address).is_relative() && (has_password || address.contains('?'))
}
