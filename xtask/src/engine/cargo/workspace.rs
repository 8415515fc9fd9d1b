//! What cargo says of the engine's workspace: its folders, programs, features and dependencies.

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::Result;
use cargo_metadata::{Metadata, MetadataCommand};

use crate::matrix::At;
use crate::matrix::cargo::CargoEngine;
use crate::plan::CargoPlan;
use crate::term::Problem;
use crate::util::process::Tool;

pub struct Workspace {
    pub root: PathBuf,
    /// A folder apart from the user's own builds, whose other flags would make each rebuild the other.
    pub target_dir: PathBuf,
    /// The engine's package comes first.
    members: Vec<cargo_metadata::Package>,
}

/// The programs and features of one package, as cargo is asked for them.
#[derive(serde::Serialize)]
pub struct Selection {
    /// The main program comes first.
    pub bins: Vec<String>,
    /// The flags that name the workspace's packages and their features.
    pub args: Vec<String>,
}

/// cargo, in this folder.
pub fn cargo(dir: &std::path::Path) -> Tool {
    Tool::new(std::env::var_os("CARGO").unwrap_or_else(|| "cargo".into())).dir(dir)
}

/// The folder in which cargo keeps other people's crates.
pub fn cargo_home() -> Option<PathBuf> {
    let named = std::env::var_os("CARGO_HOME").map(PathBuf::from);
    named.or_else(|| Some(dirs::home_dir()?.join(".cargo")))
}

/// Reads a workspace without its dependencies, and so without the network.
///
/// cargo is run as every other tool is, so that it gets no secrets.
pub fn metadata(dir: &std::path::Path) -> Result<Metadata, Problem> {
    let command = cargo(dir).args(["metadata", "--no-deps", "--format-version=1"]);
    let output = command.output().map_err(|error| Problem::new(error.to_string()))?;
    MetadataCommand::parse(String::from_utf8_lossy(&output.stdout)).map_err(|_| {
        Problem::new(format!("cargo finds no workspace at {}", dir.display()))
            .output(String::from_utf8_lossy(&output.stderr))
    })
}

/// The names of a package's programs.
pub fn programs(package: &cargo_metadata::Package) -> Vec<&str> {
    let bins = package.targets.iter().filter(|target| target.is_bin());
    bins.map(|target| target.name.as_str()).collect()
}

impl Workspace {
    pub fn find(engine: &CargoEngine) -> Result<Self, Problem> {
        let metadata = metadata(&engine.path)
            .map_err(|problem| problem.help("point the engine's `path` at it"))?;
        let name = engine.package.value.as_str();
        let mut members = metadata.packages;
        let Some(index) = members.iter().position(|member| member.name == name) else {
            let names = members.iter().map(|member| member.name.as_str());
            return Err(Problem::unknown("package", name, names));
        };
        members.swap(0, index);
        if programs(&members[0]).is_empty() {
            let problem = Problem::new(format!("package `{name}` has no program"));
            return Err(problem.help("name one that has a src/main.rs"));
        }
        let target_dir = metadata.target_directory.join("fatship").into();
        Ok(Self { root: metadata.workspace_root.into(), target_dir, members })
    }

    /// The version of the engine's package.
    pub fn version(&self) -> String {
        self.members[0].version.to_string()
    }

    /// Checks a package's programs and features against the workspace.
    pub fn select(&self, engine: &CargoEngine, plan: &CargoPlan) -> Result<Selection, Problem> {
        let main = self.main_program(engine, plan);
        let mut bins = Vec::new();
        let mut owners = vec![&self.members[0]];
        for bin in [&main].into_iter().chain(&plan.bins) {
            let has_it =
                |member: &&cargo_metadata::Package| programs(member).contains(&&*bin.value);
            let Some(owner) = self.members.iter().find(has_it) else {
                let all = self.members.iter().flat_map(programs);
                return Err(Problem::unknown("`bin`", &bin.value, all).at(bin.span.clone()));
            };
            if !bins.contains(&bin.value) {
                bins.push(bin.value.clone());
            }
            if owners.iter().all(|known| known.id != owner.id) {
                owners.push(owner);
            }
        }

        let mut args: Vec<String> =
            owners.iter().map(|owner| format!("--package={}", owner.name)).collect();
        for feature in &plan.features {
            check_feature(feature, &owners)?;
            args.push(format!("--features={}", feature.value));
        }
        if !plan.default_features {
            args.push("--no-default-features".into());
        }
        Ok(Selection { bins, args })
    }

    fn main_program(&self, engine: &CargoEngine, plan: &CargoPlan) -> At<String> {
        let package = &engine.package;
        match (&engine.bin, plan.bins.as_slice(), programs(&self.members[0]).as_slice()) {
            (Some(named), _, _) => named.clone(),
            (None, [first, ..], _) if plan.bins.iter().all(|bin| bin.value != package.value) => {
                first.clone()
            }
            (None, [], [only]) => At { value: (*only).to_owned(), span: package.span.clone() },
            _ => package.clone(),
        }
    }
}

/// Refuses a feature that none of the packages has. Those of their dependencies are cargo's to check.
fn check_feature(
    feature: &At<String>,
    packages: &[&cargo_metadata::Package],
) -> Result<(), Problem> {
    let known: BTreeSet<&str> =
        packages.iter().flat_map(|package| package.features.keys()).map(String::as_str).collect();
    let is_unknown = |name: &&str| {
        !["", "default"].contains(name) && !name.contains('/') && !known.contains(name)
    };
    let Some(name) = feature.value.split([' ', ',']).find(is_unknown) else { return Ok(()) };
    let mut problem = Problem::unknown("feature", name, known.iter().copied());
    if known.is_empty() {
        problem = problem.help(format!("package `{}` has no features", packages[0].name));
    }
    Err(problem.at(feature.span.clone()))
}
