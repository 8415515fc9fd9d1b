//! A ROCm SDK: its clang or its hipcc, with HIP's headers and device libraries.
//!
//! conda-forge does not have it. `install::wheels` installs it from AMD's index.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use fatship_gpu::{Arch, Version};

use super::clang;
use super::interface::{Kind, Probed};
use crate::matrix::{Toolchain, ToolchainKind};
use crate::toolchain::cmake_setup::{CmakeSetup, CmakeTarget};
use crate::toolchain::compiler::{Compiler, Driver};
use crate::toolchain::host::gcc::Language;
use crate::toolchain::host::{self, msvc};
use crate::toolchain::install::wheels;
use crate::toolchain::programs::{
    executable, first_in, folders_in_variables, folders_matching, folders_on_path, programs,
};
use crate::toolchain::rocm_layout::{self, CLANG_FOLDERS, ROCM_SDK, WHEEL};
use crate::util::files;
use crate::util::process::flag;

pub struct Rocm;

impl Kind for Rocm {
    fn on_path(&self, dir: &Path) -> Vec<PathBuf> {
        // The wheels' hipcc is a stub that does not show where its install is.
        if has_wheels(dir) { Vec::new() } else { programs(dir, "hipcc") }
    }

    fn usual_roots(&self) -> Vec<PathBuf> {
        let mut roots = folders_on_path();
        roots.retain(|dir| has_wheels(dir));
        roots.extend(folders_in_variables(&["ROCM_PATH", "HIP_PATH", "VIRTUAL_ENV"]));
        roots.extend(folders_matching(&[
            "/opt/rocm*",
            "/opt/rocm/core*",
            "C:/Program Files/AMD/ROCm/*",
        ]));
        roots
    }

    fn compiler_in(&self, root: &Path) -> Option<PathBuf> {
        let root = rocm_layout::root(root);
        let clang = first_in(&root, &CLANG_FOLDERS, "clang");
        let clang = clang.filter(|clang| rocm_layout::sdk_of(clang).is_some());
        clang.or_else(|| first_in(&root, &["bin", ""], "hipcc"))
    }

    fn recognise(&self, probed: &Probed) -> Result<Option<Compiler>> {
        let Some(mut compiler) = hipcc_or_sdk_clang(probed)? else { return Ok(None) };
        compiler.msvc = msvc::find(first_unusable_msvc(&compiler.version))?;
        clang::examine(compiler, &probed.answers).map(Some)
    }

    /// hipcc's third number is a build number, and not ROCm's.
    fn serves(&self, found: &Version, wanted: &Version, _is_fallback: bool) -> bool {
        if wanted.minor() > 0 {
            found.is_in(&Version::new(&[wanted.major(), wanted.minor()]))
        } else {
            found.is_in(wanted)
        }
    }

    fn root_in(&self, dir: &Path) -> PathBuf {
        rocm_layout::root(dir)
    }

    fn siblings(&self, root: &Path) -> Vec<PathBuf> {
        let start = format!("{WHEEL}libraries");
        let mut wheels = rocm_layout::beside_wheel(root);
        wheels.retain(|dir| files::name_of(dir).starts_with(&start) && dir != root);
        wheels
    }

    fn how_to_install(&self, _toolchain: &Toolchain, is_for_other_systems: bool) -> Option<String> {
        let limit = if is_for_other_systems {
            "; it builds only for this system, so with no lower `floors.glibc` and not for Windows"
        } else {
            ""
        };
        Some(format!(
            "install your distribution's ROCm (on Debian, `apt install hipcc`{limit}), name an install with `path` or --toolchain PATH, or set {} to a mirror of AMD's index",
            wheels::INDEX_VARIABLE
        ))
    }
}

/// Whether a folder has the programs of a Python environment with TheRock's wheels.
fn has_wheels(dir: &Path) -> bool {
    !programs(dir, ROCM_SDK).is_empty()
}

fn hipcc_or_sdk_clang(probed: &Probed) -> Result<Option<Compiler>> {
    let program = probed.program;
    let banner = probed.banner()?;
    if let Some(version) = probed.version_after("HIP version: ")? {
        let mut hipcc =
            Compiler::new(ToolchainKind::Rocm, RocmDriver::Hipcc, program, version, banner);
        // ROCm's hipcc is a stub in front of one of these.
        let helpers =
            ["hipcc.pl", "hipcc.bin", "hipvars.pm"].map(|name| program.with_file_name(name));
        hipcc.parts.extend(helpers.into_iter().filter(|helper| helper.is_file()));
        return Ok(Some(hipcc));
    }
    // A toolchain of kind `llvm` uses an SDK's clang without the SDK.
    let is_bare = probed.expected == Some(ToolchainKind::Llvm);
    if is_bare || probed.version_after(clang::BANNER)?.is_none() {
        return Ok(None);
    }
    let Some((root, bitcode)) = rocm_layout::sdk_of(program) else { return Ok(None) };
    let version = rocm_layout::version(&root).context("its ROCm has no version file")?;
    let driver = RocmDriver::Clang { root, bitcode };
    Ok(Some(Compiler::new(ToolchainKind::Rocm, driver, program, version, banner)))
}

/// A newer MSVC's `<cmath>` clashes with the HIP headers of older clangs.
fn first_unusable_msvc(rocm: &Version) -> Option<Version> {
    (*rocm < Version::new(&[7, 3])).then(|| Version::new(&[14, 51]))
}

/// Which of ROCm's two compiler programs is called.
enum RocmDriver {
    /// The SDK's clang, with the SDK's root and its folder of device libraries.
    Clang {
        root: PathBuf,
        bitcode: PathBuf,
    },
    Hipcc,
}

impl Driver for RocmDriver {
    fn name(&self) -> &'static str {
        match self {
            Self::Clang { .. } => "clang of ROCm",
            Self::Hipcc => "hipcc",
        }
    }

    fn cmake_setup(&self, compiler: &Compiler, target: &CmakeTarget) -> Result<CmakeSetup> {
        let mut sdk = match self {
            Self::Clang { root, bitcode } => Sdk {
                clang: compiler.program.clone(),
                root: root.clone(),
                bitcode: bitcode.clone(),
                version_flag: None,
            },
            // CMake refuses hipcc itself.
            Self::Hipcc => behind_hipcc(compiler, target.root)?,
        };
        if compiler.windows_sdk.as_deref() == Some(target.root) {
            // The device libraries must be the Windows SDK's too, which have its size of `wchar_t`.
            let root = target.root;
            let bitcode = rocm_layout::bitcode_in(root)
                .with_context(|| format!("{} has no device libraries", root.display()))?;
            sdk = Sdk { clang: sdk.clang, root: root.to_owned(), bitcode, version_flag: None };
        }

        let mut setup = sdk.cmake_setup();
        let Some(gcc) = target.gcc else { return Ok(setup) };
        let clang = setup.program.clone();
        setup.wrap_clang(gcc)?;
        if gcc.is_for_windows() {
            // As on Windows itself, where projects compile HIP as C++.
            setup.defines.push(("CMAKE_C_COMPILER", gcc.wrap_clang(&clang, &[], Language::C)?));
            setup.defines.push(("CMAKE_CXX_COMPILER", setup.program.clone()));
        }
        Ok(setup)
    }

    fn root(&self, _compiler: &Compiler) -> Option<PathBuf> {
        match self {
            Self::Clang { root, .. } => Some(root.clone()),
            Self::Hipcc => None,
        }
    }

    fn uses_shell(&self) -> bool {
        matches!(self, Self::Hipcc)
    }

    fn device_args(&self, _compiler: &Compiler, arch: &Arch, is_generic: bool) -> Vec<OsString> {
        let own = match self {
            Self::Clang { root, bitcode } => sdk_flags(root, bitcode),
            Self::Hipcc => Vec::new(),
        };
        clang::device_args(arch, is_generic, own)
    }

    fn depfile_args(&self, depfile: &Path) -> Vec<OsString> {
        clang::depfile_args(depfile)
    }

    fn links_device_libraries(&self) -> bool {
        true
    }
}

/// What makes clang use the ROCm at `root`, and no other.
fn sdk_flags(root: &Path, bitcode: &Path) -> Vec<OsString> {
    let mut flags = vec![flag("--rocm-path=", root), flag("--hip-device-lib-path=", bitcode)];
    // clang searches the SDK after /usr/include, where a distribution's older HIP may be.
    // That folder itself must keep its place, or the C++ library cannot include the C headers.
    if !host::is_distribution(root) {
        flags.push(flag("-isystem", &root.join("include")));
    }
    flags
}

/// A clang, and the ROCm that it is to use.
struct Sdk {
    clang: PathBuf,
    root: PathBuf,
    bitcode: PathBuf,
    /// The `--hip-version` that hipcc would pass.
    version_flag: Option<OsString>,
}

impl Sdk {
    fn cmake_setup(self) -> CmakeSetup {
        let Self { clang, root, bitcode, version_flag } = self;
        let cxx = clang.with_file_name(executable("clang++"));
        let mut setup = CmakeSetup {
            language: "HIP",
            program: if cxx.is_file() { cxx } else { clang.clone() },
            flags: sdk_flags(&root, &bitcode),
            defines: vec![("CMAKE_PREFIX_PATH", root.clone())],
            env: vec![
                ("ROCM_PATH", root.clone().into()),
                ("HIP_PATH", root.clone().into()),
                ("HIP_PLATFORM", "amd".into()),
            ],
            path: Vec::new(),
            reads: files::children(&bitcode),
            oldest_cmake: None,
        };
        setup.flags.extend(version_flag);
        if cfg!(windows) {
            // There, projects compile HIP as C++, and CMake cannot mix clang with MSVC.
            setup.defines.push(("CMAKE_C_COMPILER", clang));
            setup.defines.push(("CMAKE_CXX_COMPILER", setup.program.clone()));
            setup.env.push(("HIP_DEVICE_LIB_PATH", bitcode.into()));
        }
        if root.join("lib/libstdc++.so.6").is_file() {
            // Its runtime is built for that C++ library, and the linker would check it against an older one.
            setup.env.push(("LDFLAGS", "-Wl,--allow-shlib-undefined".into()));
        }
        if !root.join("lib/cmake/hip-lang").is_dir() {
            // Older CMakes look for the runtime's package nowhere else, and distributions move it.
            setup.oldest_cmake = Some(Version::new(&[3, 29]));
        }
        setup
    }
}

/// The clang that hipcc would call, with what hipcc would tell it.
fn behind_hipcc(hipcc: &Compiler, root: &Path) -> Result<Sdk> {
    let text = clang::dry_run(hipcc)?;
    let command = clang::dry_run_commands(&text).into_iter().next().unwrap_or_default();
    let library = command.iter().find(|arg| arg.ends_with(".bc"));
    let bitcode = library.and_then(|library| Path::new(library).parent());
    let (Some(clang), Some(bitcode)) = (command.first(), bitcode) else {
        let program = hipcc.program.display();
        bail!("{program} does not say where its clang and device libraries are");
    };
    let version_flag = text.split_whitespace().find(|word| word.starts_with("--hip-version="));
    Ok(Sdk {
        clang: clang.into(),
        root: root.to_owned(),
        bitcode: bitcode.to_owned(),
        version_flag: version_flag.map(OsString::from),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_older_rocm_needs_an_older_msvc() {
        let limit = |rocm: &str| first_unusable_msvc(&rocm.parse().unwrap());
        assert_eq!(limit("7.2.1"), Some(Version::new(&[14, 51])));
        assert_eq!(limit("10.0"), None);
    }
}
