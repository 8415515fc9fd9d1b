//! Builds a Rust engine with cargo, so that its bytes do not depend on the folder or the user.

use std::collections::hash_map::{Entry, HashMap};
use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::{Context, Result};
use fatship_gpu::Platform;
use fatship_packaging::build::Ingredient;
use serde::Deserialize;

use super::crates;
use super::target::{Rust, Target, remap};
use crate::compile::sources::Sources;
use crate::matrix::{CargoEngine, Matrix};
use crate::plan::Package;
use crate::problem::Problem;
use crate::tool::Tool;
use crate::toolchain::environments::Environments;
use crate::{files, ui};

#[derive(Deserialize)]
struct Workspace {
    packages: Vec<Member>,
    workspace_root: PathBuf,
    target_directory: PathBuf,
}

impl Workspace {
    /// Apart from the user's own builds, whose other flags would make each rebuild the other.
    /// A cross-build has another rustc, and so cannot share even its macros with the host's build.
    fn target_dir(&self, platform: Platform) -> PathBuf {
        let own = self.target_directory.join("fatship");
        if Platform::host() == Some(platform) { own } else { own.join(platform.to_string()) }
    }
}

#[derive(Deserialize)]
struct Member {
    name: String,
    targets: Vec<Artifact>,
}

#[derive(Deserialize)]
struct Artifact {
    name: String,
    kind: Vec<String>,
}

/// A built program.
pub struct Program {
    pub name: String,
    /// A copy that no other build can replace.
    pub file: tempfile::TempPath,
    pub crates: Vec<Ingredient>,
    pub own_glibc: bool,
}

/// Builds the engine once for each platform and set of defines.
pub struct Builder<'a> {
    matrix: &'a Matrix,
    engine: &'a CargoEngine,
    environments: &'a Environments,
    workspace: Workspace,
    bin: String,
    rust: Rust,
    targets: HashMap<Platform, Target>,
    built: HashMap<(Platform, Vec<String>), Program>,
}

fn cargo(engine: &CargoEngine) -> Tool {
    Tool::new(std::env::var_os("CARGO").unwrap_or_else(|| "cargo".into())).dir(&engine.path)
}

impl<'a> Builder<'a> {
    /// Finds the engine's package, so that a wrong name fails before any kernel is compiled.
    pub fn new(
        matrix: &'a Matrix,
        engine: &'a CargoEngine,
        environments: &'a Environments,
    ) -> Result<Self> {
        let refuse = |problem: Problem| matrix.error([problem.at(engine.package.span.clone())]);
        if !engine.path.is_dir() {
            return Err(refuse(
                Problem::new(format!("there is no folder {}", engine.path.display()))
                    .help("correct the engine's `path`"),
            ));
        }
        let rust = Rust::find(&engine.path)?;
        let found = cargo(engine).args(["metadata", "--no-deps", "--format-version=1"]).output()?;
        let Ok(workspace) = serde_json::from_slice::<Workspace>(&found.stdout) else {
            let problem =
                Problem::new(format!("cargo finds no workspace at {}", engine.path.display()));
            return Err(refuse(
                problem
                    .output(String::from_utf8_lossy(&found.stderr))
                    .help("point the engine's `path` at it"),
            ));
        };
        let name = &engine.package.value;
        let member = workspace.packages.iter().find(|member| member.name == *name);
        let member = member.ok_or_else(|| {
            refuse(Problem::unknown("package", name, workspace.packages.iter().map(|m| &*m.name)))
        })?;
        let bins: Vec<&str> =
            member.targets.iter().filter(|t| t.kind == ["bin"]).map(|t| t.name.as_str()).collect();
        let bin = match (&engine.bin, bins.as_slice()) {
            (None, [only]) => (*only).to_owned(),
            (_, []) => {
                return Err(refuse(
                    Problem::new(format!("package `{name}` has no program"))
                        .help("name one that has a src/main.rs"),
                ));
            }
            (bin, _) => {
                let bin = bin.as_ref().unwrap_or(name);
                let unknown = || refuse(Problem::unknown("`bin`", bin, bins.iter().copied()));
                bins.contains(&bin.as_str()).then(|| bin.clone()).ok_or_else(unknown)?
            }
        };
        Ok(Self {
            matrix,
            engine,
            environments,
            workspace,
            bin,
            rust,
            targets: HashMap::new(),
            built: HashMap::new(),
        })
    }

    pub fn build(&mut self, package: &Package, sources: &Sources, jobs: usize) -> Result<()> {
        let key = (package.platform, package.defines.clone());
        if !self.built.contains_key(&key) {
            if let Entry::Vacant(slot) = self.targets.entry(package.platform) {
                slot.insert(Target::prepare(
                    package.platform,
                    &self.rust,
                    self.environments,
                    &self.workspace.target_dir(package.platform),
                )?);
            }
            let program = self.run(package, sources, jobs)?;
            self.built.insert(key, program);
        }
        Ok(())
    }

    /// The program that [`Self::build`] made for a package.
    pub fn program(&self, package: &Package) -> Option<&Program> {
        self.built.get(&(package.platform, package.defines.clone()))
    }

    fn run(&self, package: &Package, sources: &Sources, jobs: usize) -> Result<Program> {
        let target = &self.targets[&package.platform];
        let target_dir = self.workspace.target_dir(package.platform);
        let mut command = cargo(self.engine)
            .args([
                "build",
                "--release",
                "--quiet",
                "--package",
                &self.engine.package.value,
                "--bin",
                &self.bin,
            ])
            .args(["--target", &target.triple, "--jobs", &jobs.to_string(), "--target-dir"])
            .arg(&target_dir)
            .args(self.engine.features.iter().flat_map(|feature| ["--features", feature]))
            .arg("--message-format=json-render-diagnostics")
            .args(&target.cargo_args)
            .args(self.environments.offline.then_some("--offline"))
            .args(self.environments.locked.then_some("--locked"))
            .env("CARGO_ENCODED_RUSTFLAGS", self.rustflags(target, &target_dir))
            .env("CARGO_INCREMENTAL", "0")
            .env("FATSHIP_DEFINES", package.defines.join(";"));
        // Such flags, -march=native above all, would carry the builder's PC into the package.
        for name in [
            "CFLAGS",
            "CXXFLAGS",
            "TARGET_CFLAGS",
            "TARGET_CXXFLAGS",
            "HOST_CFLAGS",
            "HOST_CXXFLAGS",
        ] {
            command = command.without_env(name);
        }
        command =
            target.env.iter().fold(command, |command, (name, value)| command.env(name, value));
        for component in &self.matrix.components {
            let name = component.variable();
            let list = |paths: Vec<&String>| {
                std::env::join_paths(paths.into_iter().map(|path| self.matrix.dir.join(path)))
            };
            let unlistable =
                || format!("the paths of component `{}` cannot be passed to cargo", component.name);
            let files =
                list(sources.of(&component.name).iter().collect()).with_context(unlistable)?;
            let includes = list(component.include.iter().map(|dir| &dir.value).collect())
                .with_context(unlistable)?;
            command = command
                .env(format!("FATSHIP_SOURCES_{name}"), files)
                .env(format!("FATSHIP_INCLUDES_{name}"), includes);
        }

        ui::step("Building", format_args!("{} for {}", self.bin, package.platform));
        // Cargo's own lock ends before the program is read, and another build could replace it then.
        let _guard = files::lock(&target_dir.join("fatship.lock"), "the engine's build folder")?;
        let _bar = ui::busy("Building", "the engine, with cargo");
        let output = command.output()?;
        if !output.status.success() {
            let problem =
                Problem::new(format!("cargo cannot build {} for {}", self.bin, package.platform));
            return Err(problem.output(String::from_utf8_lossy(&output.stderr)).into());
        }
        let name = format!("{}{}", self.bin, package.platform.exe_suffix());
        let built = target_dir.join(&target.triple);
        let file = files::temporary(&files::cache_dir()?.join("scratch"))?.into_temp_path();
        fs_err::copy(built.join("release").join(&name), &file)?;
        let mut crates = crates::linked(&String::from_utf8_lossy(&output.stdout), &built);
        crates.push(self.rust.ingredient());
        Ok(Program { name, file, crates, own_glibc: target.own_glibc })
    }

    fn rustflags(&self, target: &Target, target_dir: &std::path::Path) -> OsString {
        let home = std::env::var_os("CARGO_HOME")
            .map(PathBuf::from)
            .or_else(|| Some(dirs::home_dir()?.join(".cargo")));
        // The last prefix that matches wins, so folders that may lie inside the workspace come after it.
        let own = [
            (self.workspace.workspace_root.clone(), "/source"),
            (target_dir.to_owned(), "/target"),
        ];
        let folders = own
            .into_iter()
            .chain(home.map(|home| (home, "/cargo")))
            .chain(target.folders.iter().cloned());
        let flags: Vec<OsString> = folders
            .map(|(folder, name)| remap(&folder, name))
            .chain(target.rustflags.iter().cloned())
            .collect();
        flags.join(std::ffi::OsStr::new("\x1f"))
    }
}
