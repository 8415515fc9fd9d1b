//! What to install from conda-forge.

use fatship_gpu::{Platform, Version};
use serde::{Deserialize, Serialize};

/// Packages to install together, as conda match specs.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Request {
    /// Its name in the lock.
    pub name: String,
    pub specs: Vec<String>,
    /// Specs that are left out if the channel cannot meet them, as a partial mirror may not.
    pub optional: Vec<String>,
    /// Specs that a package must meet if it is installed at all.
    pub constraints: Vec<String>,
    /// Whether they are Windows' packages, whatever the host.
    pub for_windows: bool,
    /// Whether a build does without them if they cannot be had.
    #[serde(skip)]
    pub is_dispensable: bool,
    /// The kind of host to choose them for, if it may not be this one.
    pub host: Option<Platform>,
}

impl Request {
    pub fn new(name: &str, version: &Version, packages: &[&str]) -> Self {
        let specs = packages.iter().map(|package| format!("{package} {version}.*")).collect();
        Self { name: format!("{name}-{version}"), specs, ..Self::default() }
    }
}
