//! What all packages of a Rust engine have in common.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use anyhow::Result;

use super::target::Rust;
use super::workspace::{Workspace, cargo};
use crate::engine::native::ccache;
use crate::matrix::Matrix;
use crate::matrix::cargo::CargoEngine;
use crate::term::Problem;
use crate::toolchain::install::Environments;
use crate::util::process::Tool;

pub struct Project<'a> {
    pub settings: &'a CargoEngine,
    pub environments: &'a Environments,
    pub workspace: Workspace,
    pub rust: Rust,
    /// It is looked for once, and only when a package is built.
    ccache: OnceLock<Option<PathBuf>>,
}

impl<'a> Project<'a> {
    pub fn open(
        matrix: &Matrix,
        settings: &'a CargoEngine,
        environments: &'a Environments,
    ) -> Result<Self> {
        let refuse = |problem: Problem| matrix.error([problem.at(settings.package.span.clone())]);
        if !settings.path.is_dir() {
            let problem = Problem::new(format!("there is no folder {}", settings.path.display()));
            return Err(refuse(problem.help("correct the engine's `path`")));
        }
        let rust = Rust::find(&settings.path)?;
        let workspace = Workspace::find(settings).map_err(refuse)?;
        Ok(Self { settings, environments, workspace, rust, ccache: OnceLock::new() })
    }

    /// One of cargo's commands, which downloads and locks only what fatship's own may.
    pub fn cargo(&self, command: &str) -> Tool {
        cargo(&self.settings.path)
            .args([command, "--color=never"])
            .args(self.environments.offline.then_some("--offline"))
            .args(self.environments.locked.then_some("--locked"))
    }

    pub fn ccache(&self) -> Option<&Path> {
        self.ccache.get_or_init(|| ccache::find(self.environments)).as_deref()
    }
}
