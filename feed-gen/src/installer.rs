//! What a feed says of its install scripts, and of the updaters that they fetch.

use std::collections::BTreeMap;

use fatship_gpu::Platform;
use fatship_packaging::{Digest, member};
use serde::{Deserialize, Serialize};

use crate::is_web;

/// A product's installer.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Installer {
    /// The command that it leaves on `PATH`.
    pub command: String,
    /// The feed's public address, with no `/` at its end. The scripts are there too.
    pub url: String,
    /// The updater for each platform. The keys are text, so that a newer platform does no harm.
    pub updaters: BTreeMap<String, UpdaterFile>,
}

/// A published `fatship-update`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct UpdaterFile {
    /// Its path from the feed's folder, or its web address.
    pub url: String,
    /// Its size, in bytes.
    pub size: u64,
    /// Its hash.
    pub sha256: Digest,
    /// If fatship has built it, the hash of its source.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source: Option<Digest>,
}

impl UpdaterFile {
    /// How the name of every published updater starts.
    pub const NAME_PREFIX: &str = "updater-";
}

impl Installer {
    /// The script for Linux and macOS.
    pub const SHELL_SCRIPT: &str = "install.sh";
    /// The script for Windows.
    pub const POWERSHELL_SCRIPT: &str = "install.ps1";
    /// What stands in both scripts, and tells them from a publisher's own.
    pub const MARK: &str = "# Written by fatship, which replaces it at each release.";

    /// An installer with no updater yet.
    pub fn new(command: &str, url: &str) -> Self {
        let url = url.trim_end_matches('/').to_owned();
        Self { command: command.to_owned(), url, updaters: BTreeMap::new() }
    }

    /// The updater for a platform, unless there is none or its path leads out of the feed's folder.
    pub fn updater(&self, platform: Platform) -> Option<&UpdaterFile> {
        let updater = self.updaters.get(platform.name())?;
        (is_web(&updater.url) || member::problem(&updater.url).is_none()).then_some(updater)
    }

    /// Whether a file of the feed's folder is one of the two scripts.
    pub fn is_script(file: &str) -> bool {
        [Self::SHELL_SCRIPT, Self::POWERSHELL_SCRIPT].contains(&file)
    }
}
