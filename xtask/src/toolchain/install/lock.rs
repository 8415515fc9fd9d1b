//! `fatship.lock`: the exact conda packages or wheels of each toolchain, with their hashes and no
//! URLs, and the commit of each source that comes from git.

use std::path::{Path, PathBuf};

use anyhow::Result;
use fatship_packaging::Digest;
use serde::{Deserialize, Serialize};

use crate::cache;
use crate::term::Problem;
use crate::util::files;

pub const NAME: &str = "fatship.lock";
const SCHEMA: u32 = 1;
const MAX_BYTES: u64 = 4 << 20;
const HEADER: &str =
    "# Written by fatship. Commit it; `fatship lock --update` moves it to newer builds.\n";

#[derive(Debug, Serialize, Deserialize)]
pub struct Lock {
    schema: u32,
    #[serde(default, rename = "source", skip_serializing_if = "Vec::is_empty")]
    pub sources: Vec<PinnedSource>,
    #[serde(default, rename = "environment")]
    pub environments: Vec<Environment>,
}

/// The commit that a `rev` of a git repository came to.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct PinnedSource {
    pub git: String,
    pub rev: String,
    /// The tag by which the commit was found, unless `rev` is a branch.
    pub tag: Option<String>,
    pub commit: String,
}

/// The packages that one request came to on one kind of host.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Environment {
    pub name: String,
    /// conda's name for the host, such as `linux-64`.
    pub host: String,
    #[serde(rename = "package")]
    pub packages: Vec<Package>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Package {
    /// Its place in the channel, `linux-64/lld-22.1.6-hef48ded_0.conda`, or a wheel's file name.
    pub file: String,
    pub sha256: Digest,
    pub size: u64,
}

impl Environment {
    /// The first of these specs, each `NAME` or `NAME VERSION.*`, that none of its packages meets.
    pub fn unmet<'a>(&self, specs: &'a [String]) -> Option<&'a String> {
        specs.iter().find(|spec| !self.packages.iter().any(|package| package.meets(spec)))
    }

    /// A name that changes whenever any of its packages does.
    pub fn folder(&self) -> String {
        let hashes: String =
            self.packages.iter().map(|package| package.sha256.to_string()).collect();
        format!("{}-{}", self.name, Digest::of(hashes.as_bytes()).short())
    }
}

impl Package {
    fn meets(&self, spec: &str) -> bool {
        let (wanted_name, wanted_series) = spec.split_once(' ').unwrap_or((spec, "*"));
        let file = files::name_of(self.file.as_ref());
        let [_build, version, name] = file.rsplitn(3, '-').collect::<Vec<_>>()[..] else {
            return false;
        };
        name == wanted_name
            && format!("{version}.").starts_with(wanted_series.trim_end_matches('*'))
    }
}

impl Lock {
    /// Reads the file; an absent one is empty.
    pub fn read(path: &Path) -> Result<Self> {
        #[derive(Deserialize)]
        struct Header {
            schema: u32,
        }
        if !path.exists() {
            return Ok(Self { schema: SCHEMA, sources: Vec::new(), environments: Vec::new() });
        }
        let text = files::read_text(path, MAX_BYTES)?;
        let damaged = |error: toml::de::Error| {
            Problem::new(format!("{} is damaged", path.display()))
                .output(error.to_string())
                .help("restore it from version control, or delete it to lock afresh")
        };
        let schema = toml::from_str::<Header>(&text).map_err(damaged)?.schema;
        if schema != SCHEMA {
            let message =
                format!("{} has schema {schema}, and this fatship reads {SCHEMA}", path.display());
            return Err(Problem::new(message).help("update fatship").into());
        }
        Ok(toml::from_str(&text).map_err(damaged)?)
    }

    pub fn find(&self, name: &str, host: &str) -> Option<&Environment> {
        self.environments.iter().find(|entry| entry.name == name && entry.host == host)
    }

    /// Changes the file, keeping what others wrote there meanwhile.
    pub fn change(path: &Path, change: impl FnOnce(&mut Self)) -> Result<Self> {
        let _guard = cache::lock_for(path)?;
        let mut lock = Self::read(path)?;
        change(&mut lock);
        lock.sources.sort_by(|a, b| (&a.git, &a.rev).cmp(&(&b.git, &b.rev)));
        lock.environments.sort_by(|a, b| (&a.name, &a.host).cmp(&(&b.name, &b.host)));
        files::update(path, format!("{HEADER}{}", toml::to_string(&lock)?).as_bytes())?;
        Ok(lock)
    }
}

/// Copies the lock at `path`, if there is one, into `dir` for a dry run. Returns its path there.
pub fn copy_into(path: &Path, dir: &Path) -> Result<PathBuf> {
    let copy = dir.join(NAME);
    if path.exists() {
        files::write(&copy, &fs_err::read(path)?)?;
    }
    Ok(copy)
}
