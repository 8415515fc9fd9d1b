//! Builds `fatship-update` from the source that fatship carries, as it would any Rust engine.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use fatship_gpu::Platform;
use fatship_packaging::{Digest, Package};
use toml::{Table, toml};

use crate::build::{self, Skippable};
use crate::cache::ToolchainsLayout;
use crate::engine::cargo::workspace::cargo;
use crate::project::{Project, Selectors};
use crate::term::{self, Problem};
use crate::toolchain::install::{Network, Request};
use crate::util::files;
use crate::{engine, plan};

/// Each file of the updater and of the crates under it, with its place in their workspace.
static SOURCE: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/updater_source.rs"));

const CRATES: [&str; 5] = ["fatbin", "feed-gen", "gpu", "packaging", "updater"];

const MATRIX: &str = concat!(
    "schema: 1\nproduct: { name: fatship-update, version: ",
    env!("CARGO_PKG_VERSION"),
    " }
engine:
  cargo: { package: fatship-updater, bin: fatship-update }
  smoke: { args: --version, expect: fatship-update }
variants:
  any: { backend: cpu, platforms: [linux-x86_64, linux-aarch64, windows-x86_64, macos-arm64] }
"
);

/// The hash of the source. An updater that is published with the same need not be built again.
pub fn source_hash() -> Digest {
    let hashes = SOURCE
        .iter()
        .flat_map(|(name, bytes)| [Digest::of(name.as_bytes()).0, Digest::of(bytes).0]);
    Digest::of(&hashes.flatten().collect::<Vec<u8>>())
}

/// The updater's project, on this machine. No other process uses it while this lives.
pub struct Source {
    dir: PathBuf,
    _lock: std::fs::File,
}

impl Source {
    pub fn unpack() -> Result<Self> {
        let has = |file: &str| SOURCE.iter().any(|(name, _)| *name == file);
        if !CRATES.iter().all(|name| has(&format!("{name}/Cargo.toml"))) {
            let problem = Problem::new("this fatship was compiled without the updater's source");
            return Err(problem.help("name an updater under `installer.updater`").into());
        }
        // Every version of fatship uses the one folder, since a build leaves some hundred MB there.
        let dir = ToolchainsLayout::find()?.folder_named_for(b"the updater's source");
        let _lock = files::lock(&dir.join("lock"), "the updater's source")?;
        let marker = dir.join("source.sha256");
        let hash = source_hash().to_string();
        if !std::fs::read_to_string(&marker).is_ok_and(|unpacked| unpacked == hash) {
            files::write(&marker, b"")?;
            for name in CRATES {
                files::remove_folder(&dir.join(name))?;
            }
            for (name, bytes) in SOURCE {
                files::update(&dir.join(name), bytes)?;
            }
            files::write(&dir.join("Cargo.toml"), workspace()?.as_bytes())?;
            files::write(&dir.join("matrix.yaml"), MATRIX.as_bytes())?;
            files::write(&marker, hash.as_bytes())?;
        }
        Ok(Self { dir, _lock })
    }

    fn project(&self, platforms: &[Platform]) -> Result<Project> {
        let selectors = Selectors { platforms: platforms.to_vec(), ..Selectors::default() };
        Project::open(Some(&self.dir.join("matrix.yaml")), &selectors)
    }

    /// Whether this host can build the updater for a platform.
    pub fn builds_for(&self, platform: Platform) -> Result<bool> {
        Ok(self.project(&[platform])?.plan()?.packages.iter().all(plan::Package::builds_here))
    }

    /// What building the updater for these platforms may install, for `fatship lock`.
    pub fn requests(&self, platforms: &[Platform], host: Option<Platform>) -> Result<Vec<Request>> {
        let mut project = self.project(platforms)?;
        project.selection.host = host;
        let plan = project.plan()?;
        let packages: Vec<_> =
            plan.packages.iter().filter(|package| package.builds_here()).collect();
        engine::of(&project.matrix).requests(&packages)
    }

    /// Builds, audits and starts the updater, and returns its file, which is under `out`.
    ///
    /// Its compilers are pinned in the lock of the user's project, which is in `lock_dir`.
    pub fn build(
        &self,
        platform: Platform,
        lock_dir: &Path,
        network: Network,
        out: &Path,
    ) -> Result<PathBuf> {
        term::step("Building", format_args!("the installer's updater for {platform}"));
        // The lock is the whole of fatship's. This drops the other crates from it, and moves none.
        let prune = cargo(&self.dir).args(["update", "--workspace", "--quiet"]);
        prune.args(network.offline.then_some("--offline")).read().context(
            "building the installer's updater needs Rust; install it, or name an updater under `installer.updater`",
        )?;
        let mut options = build::Options::into_folder(out, network, Skippable::None);
        options.lock_dir = Some(lock_dir.to_owned());
        let built = build::run(&self.project(&[platform])?, &options)?;
        let mut package =
            Package::open(&built.packages.first().context("nothing was built")?.archive)?;
        let dir = out.join(platform.name());
        package.unpack(&dir)?;
        Ok(dir.join(format!("fatship-update{}", platform.exe_suffix())))
    }
}

/// The manifest of a workspace with just these crates, which makes a small program.
fn workspace() -> Result<String> {
    let own = SOURCE.iter().find(|(name, _)| *name == "Cargo.toml");
    let mut manifest: Table = match own {
        Some((_, text)) => toml::from_slice(text)?,
        // Packaged crates name each other by version alone.
        None => {
            let patches = CRATES.map(|name| {
                let package = format!("fatship-{name}");
                format!("{package} = {{ path = \"{name}\" }}")
            });
            format!("[workspace]\nresolver = \"3\"\n[patch.crates-io]\n{}", patches.join("\n"))
                .parse()?
        }
    };
    let workspace = manifest.get_mut("workspace").and_then(toml::Value::as_table_mut);
    workspace
        .context("the updater's source has no workspace")?
        .insert("members".into(), CRATES.to_vec().into());
    let profile = toml! {
        [release]
        opt-level = "s"
        strip = true
        [release.package]
        sha2.opt-level = 3
        zlib-rs.opt-level = 3
    };
    manifest.insert("profile".into(), profile.into());
    Ok(manifest.to_string())
}
