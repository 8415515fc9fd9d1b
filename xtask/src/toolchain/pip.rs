//! The pip client: downloads from one index alone, and installs into a virtual environment.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use fatship_gpu::Version;

use crate::tool::{self, Tool};

/// The first pip that can work on an environment that has no pip of its own.
const OLDEST: [u32; 2] = [22, 3];

/// These would add other sources, or send the files elsewhere. Proxies and certificates stay.
const IGNORED: [&str; 10] = [
    "PIP_FIND_LINKS",
    "PIP_NO_INDEX",
    "PIP_CONSTRAINT",
    "PIP_ONLY_BINARY",
    "PIP_NO_BINARY",
    "PIP_TARGET",
    "PIP_PREFIX",
    "PIP_ROOT",
    "PYTHONPATH",
    "PYTHONHOME",
];

pub struct Pip {
    pub python: PathBuf,
}

/// A wheel's or sdist's name, with `_` for `-`, and its version.
pub fn parse(file: &str) -> Option<(String, &str)> {
    let (name, version) = match file.strip_suffix(".whl") {
        Some(stem) => stem.split('-').next().zip(stem.split('-').nth(1))?,
        None => file.strip_suffix(".tar.gz")?.rsplit_once('-')?,
    };
    // The name is used as a path and in a requirements file.
    let plain = file.chars().all(|c| c.is_ascii_alphanumeric() || "-_.+!".contains(c));
    (plain && name.starts_with(|c: char| c.is_ascii_alphanumeric()))
        .then(|| (name.to_lowercase().replace('-', "_"), version))
}

impl Pip {
    pub fn find() -> Result<Self> {
        let oldest = Version::new(&OLDEST);
        let has_pip = |python: &PathBuf| {
            let banner = Tool::new(python).args(["-m", "pip", "--version"]).read();
            let version = banner.ok().and_then(|text| Version::leading(text.strip_prefix("pip ")?));
            version.is_some_and(|version| version >= oldest)
        };
        let mut pythons = ["python3", "python"].into_iter().flat_map(which::which);
        let python = pythons.find(has_pip);
        let absent = || format!("it needs Python with pip {oldest} or newer on PATH");
        Ok(Self { python: python.with_context(absent)? })
    }

    /// Makes an empty environment. Debian ships the part that would put pip in it separately.
    pub fn create(&self, venv: &Path) -> Result<()> {
        run(Tool::new(&self.python).args(["-m", "venv", "--without-pip"]).arg(venv))
    }

    /// Downloads the newest files that meet the requirements, unless `dir` has them already.
    pub fn download(&self, index: &str, requirements: &[String], dir: &Path) -> Result<()> {
        let tool = with_index(self.tool(None, "download"), index);
        run(tool.arg("--dest").arg(dir).args(requirements))
    }

    /// Downloads just the files that a requirements file pins by hash.
    pub fn download_pinned(&self, index: &str, pins: &Path, venv: &Path, dir: &Path) -> Result<()> {
        let tool = with_index(self.tool(Some(venv), "download"), index);
        let tool = tool.args(["--no-deps", "--no-build-isolation", "--require-hashes"]);
        run(tool.arg("--dest").arg(dir).arg("--requirement").arg(pins))
    }

    /// Installs these files and no others. An sdist is built with what the environment has.
    pub fn install(&self, files: &[PathBuf], venv: &Path) -> Result<()> {
        let flags = "--no-index --no-deps --no-build-isolation --no-compile --force-reinstall";
        let tool = self.tool(Some(venv), "install").args(flags.split(' '));
        run(tool.args(["--use-pep517", "--no-warn-script-location"]).args(files))
    }

    fn tool(&self, venv: Option<&Path>, verb: &str) -> Tool {
        let tool = IGNORED.iter().fold(Tool::new(&self.python), Tool::without_env);
        let tool = tool.env("PIP_USER", "0").env("PIP_REQUIRE_VIRTUALENV", "0").args(["-m", "pip"]);
        let tool = venv.into_iter().fold(tool, |tool, venv| tool.arg("--python").arg(venv));
        // fatship keeps the files itself, and they are gigabytes.
        tool.args([verb, "--quiet", "--no-input", "--no-cache-dir", "--disable-pip-version-check"])
    }
}

/// The second variable displaces the user's other indexes, where the same names are not AMD's.
/// An address may hold a password, so it is no argument.
fn with_index(tool: Tool, index: &str) -> Tool {
    tool.env("PIP_INDEX_URL", index).env("PIP_EXTRA_INDEX_URL", index)
}

/// The error is one line, since it becomes the reason why a candidate is passed over.
fn run(tool: Tool) -> Result<()> {
    let output = tool.output()?;
    if output.status.success() {
        return Ok(());
    }
    let text = tool::text(&output);
    let lines = || text.lines().map(str::trim).filter(|line| !line.is_empty());
    let error = lines().find_map(|line| line.strip_prefix("ERROR: ")).or(lines().next_back());
    bail!("pip says: {}", error.unwrap_or("nothing"))
}
