//! The ways to reach a shared cache's files: a folder, and GET and PUT over HTTP.

use std::io::{ErrorKind, Read};
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Result, bail, ensure};
use ureq::http::{Method, StatusCode};
use url::Url;

use crate::util::{files, http};

/// A place that holds files by name. No error of it may hold a credential.
pub trait Backend: Send + Sync {
    /// The first `limit` bytes of a file, or `None` if there is no such file.
    fn get(&self, name: &str, limit: u64) -> Result<Option<Vec<u8>>>;

    fn has(&self, name: &str) -> Result<bool>;

    fn put(&self, name: &str, bytes: &[u8]) -> Result<()>;
}

pub fn folder(dir: PathBuf, may_write: bool) -> Arc<dyn Backend> {
    Arc::new(Folder { dir, may_write })
}

pub fn web(base: Url) -> Arc<dyn Backend> {
    Arc::new(Web(base))
}

struct Folder {
    dir: PathBuf,
    /// A writer makes the folder. For a reader, a missing one is a mistake.
    may_write: bool,
}

impl Backend for Folder {
    fn get(&self, name: &str, limit: u64) -> Result<Option<Vec<u8>>> {
        let file = match fs_err::File::open(self.dir.join(name)) {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                ensure!(self.may_write || self.dir.is_dir(), "there is no such folder");
                return Ok(None);
            }
            file => file?,
        };
        let mut bytes = Vec::new();
        file.take(limit).read_to_end(&mut bytes)?;
        Ok(Some(bytes))
    }

    fn has(&self, name: &str) -> Result<bool> {
        Ok(self.dir.join(name).is_file())
    }

    fn put(&self, name: &str, bytes: &[u8]) -> Result<()> {
        Ok(files::write_unsynced(&self.dir.join(name), bytes)?)
    }
}

struct Web(Url);

impl Web {
    /// The address of a file. It keeps the credentials and the query of the store's own.
    fn address(&self, name: &str) -> Url {
        let mut url = self.0.clone();
        url.set_path(&format!("{}/{name}", self.0.path().trim_end_matches('/')));
        url
    }
}

impl Backend for Web {
    fn get(&self, name: &str, limit: u64) -> Result<Option<Vec<u8>>> {
        match http::exchange(Method::GET, &self.address(name), &[], limit)? {
            (StatusCode::OK, bytes) => Ok(Some(bytes)),
            (StatusCode::NOT_FOUND, _) => Ok(None),
            (status, _) => bail!("it answers {status}"),
        }
    }

    fn has(&self, name: &str) -> Result<bool> {
        Ok(http::exchange(Method::HEAD, &self.address(name), &[], 0)?.0.is_success())
    }

    fn put(&self, name: &str, bytes: &[u8]) -> Result<()> {
        let (status, _) = http::exchange(Method::PUT, &self.address(name), bytes, 0)?;
        ensure!(status.is_success(), "it answers {status}");
        Ok(())
    }
}
