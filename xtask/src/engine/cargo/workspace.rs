//! Finds the engine's package and its program in a cargo workspace.

use std::path::PathBuf;

use cargo_metadata::{Metadata, MetadataCommand};
use fatship_gpu::Platform;

use crate::matrix::CargoEngine;
use crate::term::Problem;
use crate::util::process::Tool;

pub struct Workspace {
    pub root: PathBuf,
    target_dir: PathBuf,
    /// The name of the program to ship.
    pub bin: String,
}

/// cargo, in the engine's folder.
pub fn cargo(engine: &CargoEngine) -> Tool {
    Tool::new(std::env::var_os("CARGO").unwrap_or_else(|| "cargo".into())).dir(&engine.path)
}

impl Workspace {
    pub fn find(engine: &CargoEngine) -> Result<Self, Problem> {
        let metadata = metadata(engine)?;
        Ok(Self {
            bin: program(engine, &metadata)?,
            root: metadata.workspace_root.into(),
            target_dir: metadata.target_directory.into(),
        })
    }

    /// A folder apart from the user's own builds, whose other flags would make each rebuild the other.
    ///
    /// A cross-build has another rustc, and so cannot share even its macros with the host's build.
    pub fn target_dir(&self, platform: Platform) -> PathBuf {
        let own = self.target_dir.join("fatship");
        if Platform::host() == Some(platform) { own } else { own.join(platform.to_string()) }
    }
}

/// cargo is run as every other tool is, so that it gets no secrets.
fn metadata(engine: &CargoEngine) -> Result<Metadata, Problem> {
    let command = cargo(engine).args(["metadata", "--no-deps", "--format-version=1"]);
    let output = command.output().map_err(|error| Problem::new(error.to_string()))?;
    MetadataCommand::parse(String::from_utf8_lossy(&output.stdout)).map_err(|_| {
        Problem::new(format!("cargo finds no workspace at {}", engine.path.display()))
            .output(String::from_utf8_lossy(&output.stderr))
            .help("point the engine's `path` at it")
    })
}

/// The program that the matrix names, or else the package's only one, or the one with its name.
fn program(engine: &CargoEngine, metadata: &Metadata) -> Result<String, Problem> {
    let name = engine.package.value.as_str();
    let Some(package) = metadata.packages.iter().find(|package| package.name == name) else {
        let names = metadata.packages.iter().map(|package| package.name.as_str());
        return Err(Problem::unknown("package", name, names));
    };
    let bins = package.targets.iter().filter(|target| target.is_bin());
    let bins: Vec<&str> = bins.map(|target| target.name.as_str()).collect();
    let wanted = match (&engine.bin, bins.as_slice()) {
        (_, []) => {
            let problem = Problem::new(format!("package `{name}` has no program"));
            return Err(problem.help("name one that has a src/main.rs"));
        }
        (Some(bin), _) => bin.as_str(),
        (None, [only]) => only,
        (None, _) => name,
    };
    if !bins.contains(&wanted) {
        return Err(Problem::unknown("`bin`", wanted, bins));
    }
    Ok(wanted.to_owned())
}
