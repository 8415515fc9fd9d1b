//! One run of `cargo build`.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result};
use fatship_gpu::{Platform, Version};
use fatship_packaging::build::Dependency;

use super::crates;
use super::target::{Rust, Target, remap};
use super::workspace::{Workspace, cargo};
use crate::cache::Layout;
use crate::compile::Context;
use crate::matrix::CargoEngine;
use crate::plan::Package;
use crate::term::{self, Problem};
use crate::toolchain::install::Environments;
use crate::util::files;
use crate::util::process::Tool;

/// The memory that one rustc is taken to need.
const RUSTC_MEMORY_MIB: u64 = 1024;

/// Such flags, `-march=native` above all, would carry the builder's PC into the package.
const IGNORED_VARIABLES: [&str; 6] =
    ["CFLAGS", "CXXFLAGS", "TARGET_CFLAGS", "TARGET_CXXFLAGS", "HOST_CFLAGS", "HOST_CXXFLAGS"];

pub struct Project<'a> {
    pub settings: &'a CargoEngine,
    pub environments: &'a Environments,
    pub workspace: Workspace,
    pub rust: Rust,
}

/// A built program.
pub struct Program {
    pub name: String,
    /// A copy that no other build can replace.
    pub file: tempfile::TempPath,
    pub crates: Vec<Dependency>,
    pub uses_machine_glibc: bool,
}

impl Project<'_> {
    /// Installs what building for a platform takes.
    pub fn target(&self, platform: Platform) -> Result<Target> {
        let target_dir = self.workspace.target_dir(platform);
        Target::prepare(platform, &self.rust, self.environments, &target_dir)
    }

    pub fn build(&self, context: &Context, package: &Package, target: &Target) -> Result<Program> {
        let bin = &self.workspace.bin;
        let target_dir = self.workspace.target_dir(package.platform);
        let command = self
            .command(target, &target_dir, context.limits.workers(RUSTC_MEMORY_MIB))
            .env("FATSHIP_DEFINES", package.defines.join(";"))
            .envs(package.policy.min_macos.as_ref().map(deployment_target))
            .envs(component_variables(context)?);

        term::step("Building", format_args!("{bin} for {}", package.platform));
        // Cargo's own lock ends before the program is read, and another build could replace it then.
        let _guard = files::lock(&target_dir.join("fatship.lock"), "the engine's build folder")?;
        let _bar = term::busy("Building", "the engine, with cargo");
        let output = command.output()?;
        if !output.status.success() {
            let problem =
                Problem::new(format!("cargo cannot build {bin} for {}", package.platform));
            return Err(problem.output(String::from_utf8_lossy(&output.stderr)).into());
        }

        let name = format!("{bin}{}", package.platform.exe_suffix());
        let built = target_dir.join(&target.triple);
        let file = files::temporary(&Layout::find()?.scratch())?.into_temp_path();
        fs_err::copy(built.join("release").join(&name), &file)?;
        let mut crates = crates::linked(&output.stdout, &built);
        crates.push(self.rust.dependency());
        Ok(Program { name, file, crates, uses_machine_glibc: target.uses_machine_glibc })
    }

    fn command(&self, target: &Target, target_dir: &Path, jobs: usize) -> Tool {
        let mut command = cargo(self.settings)
            .args(["build", "--release", "--quiet", "--message-format=json-render-diagnostics"])
            .args(["--package", &self.settings.package.value, "--bin", &self.workspace.bin])
            .args(["--target", &target.triple, "--jobs", &jobs.to_string()])
            .arg("--target-dir")
            .arg(target_dir)
            .args(self.settings.features.iter().flat_map(|feature| ["--features", feature]))
            .args(&target.cargo_args)
            .args(self.environments.offline.then_some("--offline"))
            .args(self.environments.locked.then_some("--locked"))
            .env("CARGO_ENCODED_RUSTFLAGS", self.rustflags(target, target_dir))
            .env("CARGO_INCREMENTAL", "0");
        for name in IGNORED_VARIABLES {
            command = command.without_env(name);
        }
        command.envs(target.env.iter().cloned())
    }

    fn rustflags(&self, target: &Target, target_dir: &Path) -> OsString {
        let cargo_home = std::env::var_os("CARGO_HOME")
            .map(PathBuf::from)
            .or_else(|| Some(dirs::home_dir()?.join(".cargo")));
        // The last prefix that matches wins, so folders that may lie inside the workspace come after it.
        let mut flags = vec![remap(&self.workspace.root, "/source"), remap(target_dir, "/target")];
        flags.extend(cargo_home.map(|home| remap(&home, "/cargo")));
        flags.extend(target.folders.iter().map(|(folder, name)| remap(folder, name)));
        flags.extend_from_slice(&target.rustflags);
        flags.join(OsStr::new("\x1f"))
    }
}

/// The sources and include folders of each component, for the engine's build script.
fn component_variables(context: &Context) -> Result<Vec<(String, OsString)>> {
    let dir = &context.matrix.dir;
    let mut variables = Vec::new();
    for component in &context.matrix.components {
        let unlistable =
            || format!("the paths of component `{}` cannot be passed to cargo", component.name);
        let sources = context.sources.of(&component.name).iter().map(|path| dir.join(path));
        let sources = std::env::join_paths(sources).with_context(unlistable)?;
        let includes = component.include.iter().map(|path| dir.join(&path.value));
        let includes = std::env::join_paths(includes).with_context(unlistable)?;
        let name = component.variable();
        variables.push((format!("FATSHIP_SOURCES_{name}"), sources));
        variables.push((format!("FATSHIP_INCLUDES_{name}"), includes));
    }
    Ok(variables)
}

fn deployment_target(macos: &Version) -> (&'static str, String) {
    ("MACOSX_DEPLOYMENT_TARGET", macos.to_string())
}
