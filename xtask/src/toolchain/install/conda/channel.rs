//! Where conda-forge is, and its name for each kind of host.

use anyhow::{Context, Result, bail};
use fatship_gpu::Platform;
use url::Url;

use crate::util::http;

/// Names a mirror of conda-forge, as a URL or a folder.
const MIRROR_VARIABLE: &str = "FATSHIP_CONDA_MIRROR";
const CONDA_FORGE: &str = "https://conda.anaconda.org/conda-forge/";

pub fn address() -> Result<Url> {
    let mirror = std::env::var(MIRROR_VARIABLE).ok().filter(|mirror| !mirror.is_empty());
    let Some(mirror) = mirror else { return Ok(CONDA_FORGE.parse()?) };
    http::folder_address(&mirror)
        .with_context(|| format!("{MIRROR_VARIABLE} is not a URL or folder"))
}

/// The channel's folder for a kind of host, such as `linux-64`. `None` is this one.
pub fn subdir(host: Option<Platform>) -> Result<&'static str> {
    Ok(match host.or(Platform::host()) {
        Some(Platform::LinuxX86_64) => "linux-64",
        Some(Platform::LinuxAarch64) => "linux-aarch64",
        Some(Platform::WindowsX86_64) => "win-64",
        Some(Platform::MacosArm64) => "osx-arm64",
        // These can build, although no package is for them.
        None => match (std::env::consts::OS, std::env::consts::ARCH) {
            ("linux", "powerpc64") => "linux-ppc64le",
            ("windows", "aarch64") => "win-arm64",
            ("macos", "x86_64") => "osx-64",
            _ => bail!("conda-forge has no packages for this kind of host"),
        },
    })
}
