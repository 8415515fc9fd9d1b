//! Xcode, which is known by its `xcodebuild` and asked for the rest through `xcrun`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use fatship_gpu::Version;

use super::interface::{Kind, Precedence, Probed};
use crate::matrix::ToolchainKind;
use crate::toolchain::cmake_setup::{CmakeSetup, CmakeTarget};
use crate::toolchain::compiler::{Compiler, Driver};
use crate::toolchain::programs::{first_in, folders_in_variables, folders_matching};
use crate::util::files::name_of;
use crate::util::process::Tool;

pub struct Xcode;

impl Kind for Xcode {
    /// The `xcodebuild` on `PATH` is a stub that does not show where its install is.
    fn on_path(&self, _dir: &Path) -> Vec<PathBuf> {
        Vec::new()
    }

    fn usual_roots(&self) -> Vec<PathBuf> {
        let mut roots = folders_in_variables(&["DEVELOPER_DIR"]);
        roots.extend(selected_developer_dir());
        roots.extend(folders_matching(&["/Applications/Xcode*.app"]));
        roots
    }

    fn compiler_in(&self, root: &Path) -> Option<PathBuf> {
        first_in(root, &["Contents/Developer/usr/bin", "usr/bin"], "xcodebuild")
    }

    fn why_not_an_install(&self) -> &'static str {
        "it is not an Xcode; the command line tools have no Metal"
    }

    fn recognise(&self, probed: &Probed) -> Result<Option<Compiler>> {
        if name_of(probed.program) != "xcodebuild" {
            return Ok(None);
        }
        examine(probed.program).map(Some)
    }

    fn precedence(&self) -> Precedence {
        Precedence::First
    }

    /// A newer one builds what an older one does, and fatship cannot install Xcode.
    fn serves(&self, found: &Version, wanted: &Version, _is_fallback: bool) -> bool {
        found >= wanted || found.is_in(wanted)
    }
}

/// The developer folder that `xcode-select` has chosen.
fn selected_developer_dir() -> Option<PathBuf> {
    let chosen = Tool::new(which::which("xcode-select").ok()?).arg("--print-path").read().ok()?;
    Some(chosen.trim().into())
}

/// Examines the Xcode that has this `usr/bin/xcodebuild`.
fn examine(program: &Path) -> Result<Compiler> {
    // /usr/bin has a stub that leads to the selected Xcode.
    let developer = match program.ancestors().nth(3) {
        Some(root) if root != Path::new("/") => root.to_owned(),
        _ => {
            selected_developer_dir().context("no Xcode is selected; run `xcode-select --switch`")?
        }
    };
    let tool = |program: &Path| Tool::new(program).env("DEVELOPER_DIR", &developer);
    let banner = tool(program).arg("-version").read()?;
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
    let driver = Install { developer, clang: clang.clone(), sdk };
    let mut compiler =
        Compiler::new(ToolchainKind::Xcode, driver, program, version, &(banner + &metal));
    compiler.parts.push(clang);
    Ok(compiler)
}

struct Install {
    developer: PathBuf,
    clang: PathBuf,
    sdk: PathBuf,
}

impl Driver for Install {
    fn name(&self) -> &'static str {
        "Xcode"
    }

    /// A project calls `xcrun metal` itself, which `DEVELOPER_DIR` leads to this Xcode.
    fn cmake_setup(&self, _compiler: &Compiler, _target: &CmakeTarget) -> Result<CmakeSetup> {
        let defines = vec![
            ("CMAKE_C_COMPILER", self.clang.clone()),
            ("CMAKE_OSX_SYSROOT", self.sdk.clone()),
            ("CMAKE_OSX_ARCHITECTURES", "arm64".into()),
            // CMake's default is the builder's own macOS.
            ("CMAKE_OSX_DEPLOYMENT_TARGET", "13.3".into()),
            // A change would break a file's signature, so the bundler cannot set these afterwards.
            ("CMAKE_INSTALL_RPATH", "@loader_path;@loader_path/../lib".into()),
            ("CMAKE_BUILD_WITH_INSTALL_RPATH", "ON".into()),
        ];
        Ok(CmakeSetup {
            language: "CXX",
            program: self.clang.with_file_name("clang++"),
            defines,
            env: vec![("DEVELOPER_DIR", self.developer.clone().into())],
            ..CmakeSetup::default()
        })
    }
}
