//! Xcode, which is known by its `xcodebuild` and asked for the rest through `xcrun`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use fatship_gpu::Version;

use super::compiler::{Compiler, Flavor};
use crate::tool::Tool;

/// The developer folder that `xcode-select` has chosen.
pub fn selected() -> Option<PathBuf> {
    let chosen = Tool::new(which::which("xcode-select").ok()?).arg("--print-path").read().ok()?;
    Some(chosen.trim().into())
}

/// Examines the Xcode that has this `usr/bin/xcodebuild`.
pub fn probe(program: PathBuf) -> Result<Compiler> {
    // /usr/bin has a stub that leads to the selected Xcode.
    let developer = match program.ancestors().nth(3) {
        Some(root) if root != Path::new("/") => root.to_owned(),
        _ => selected().context("no Xcode is selected; run `xcode-select --switch`")?,
    };
    let tool = |program: &Path| Tool::new(program).env("DEVELOPER_DIR", &developer);
    let banner = tool(&program).arg("-version").read()?;
    let version = banner.strip_prefix("Xcode ").and_then(Version::leading);
    let version = version.context("its -version is not that of Xcode")?;
    let xcrun = |args: &[&str]| {
        let answer = tool("xcrun".as_ref()).args(["--sdk", "macosx"]).args(args).read();
        answer.map(|text| text.trim().to_owned())
    };
    // Newer Xcodes have a `metal` that only says that the real one is a separate download.
    let metal = xcrun(&["metal", "--version"]).map_err(|_| {
        anyhow!("it has no Metal compiler; run `xcodebuild -downloadComponent MetalToolchain`")
    })?;
    let clang = PathBuf::from(xcrun(&["--find", "clang"])?);
    let sdk = xcrun(&["--show-sdk-path"])?.into();
    Ok(Compiler {
        parts: vec![program.clone(), clang.clone()],
        flavor: Flavor::Xcode { developer, clang, sdk },
        program,
        version,
        banner: banner + &metal,
        processors: Vec::new(),
        windows_sdk: None,
        msvc: None,
    })
}
