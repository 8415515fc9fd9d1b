//! What to install from conda-forge.

use fatship_gpu::Version;
use serde::{Deserialize, Serialize};

/// Packages to install together, as conda match specs.
#[derive(Default, Serialize, Deserialize)]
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
}

impl Request {
    pub fn new(name: &str, version: &Version, packages: &[&str]) -> Self {
        let specs = packages.iter().map(|package| format!("{package} {version}.*")).collect();
        Self { name: format!("{name}-{version}"), specs, ..Self::default() }
    }
}
