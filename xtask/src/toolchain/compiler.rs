//! A compiler that was found, and how to call it.

use std::ffi::OsString;
use std::fmt;
use std::path::{Path, PathBuf};

use fatship_gpu::{Arch, Catalog, Version};

use super::host::msvc;
use crate::matrix::ToolchainKind;
use crate::tool::{self, Tool, flag};

/// The first clang whose code object v5 is stable. Older ones keep their own default.
const CODE_OBJECT_V5: u32 = 17;

#[derive(Debug, Clone)]
pub enum Flavor {
    /// clang with no HIP headers and no device libraries.
    Clang,
    /// The clang of a ROCm SDK.
    Sdk {
        root: PathBuf,
        bitcode: PathBuf,
    },
    Hipcc,
    Nvcc,
    Icpx,
    /// Its program is `xcodebuild`.
    Xcode {
        developer: PathBuf,
        clang: PathBuf,
        sdk: PathBuf,
    },
}

#[derive(Debug, Clone)]
pub struct Compiler {
    pub flavor: Flavor,
    pub program: PathBuf,
    /// The release of LLVM, ROCm, CUDA, oneAPI or Xcode.
    pub version: Version,
    /// What it says of itself.
    pub banner: String,
    /// The programs and libraries that do its work, whose content is its identity.
    pub parts: Vec<PathBuf>,
    /// For clang, the AMD processors that it knows.
    pub processors: Vec<Arch>,
    /// For a ROCm on Linux, the root of the Windows SDK that it compiles against.
    pub windows_sdk: Option<PathBuf>,
    /// On Windows, the MSVC whose headers it uses.
    pub msvc: Option<find_msvc_tools::Tool>,
}

impl Compiler {
    pub fn kind(&self) -> ToolchainKind {
        match self.flavor {
            Flavor::Clang => ToolchainKind::Llvm,
            Flavor::Sdk { .. } | Flavor::Hipcc => ToolchainKind::Rocm,
            Flavor::Nvcc => ToolchainKind::Cuda,
            Flavor::Icpx => ToolchainKind::Oneapi,
            Flavor::Xcode { .. } => ToolchainKind::Xcode,
        }
    }

    pub fn knows(&self, catalog: &Catalog, arch: &Arch) -> bool {
        match (&self.flavor, arch) {
            (Flavor::Nvcc, Arch::Nvidia(_)) => catalog.compiles(&self.version, arch),
            (_, Arch::Amd(_)) => self.processors.contains(&arch.base()),
            _ => false,
        }
    }

    /// Whether it would change an argument. nvcc and hipcc start their programs through a shell.
    pub fn would_expand(&self, arg: &std::ffi::OsStr) -> bool {
        matches!(self.flavor, Flavor::Nvcc | Flavor::Hipcc)
            && arg.as_encoded_bytes().iter().any(|byte| b"$`".contains(byte))
    }

    /// The part with this name, such as `fatbinary`.
    pub fn part(&self, name: &str) -> Option<&PathBuf> {
        self.parts.iter().find(|part| part.file_stem().is_some_and(|stem| stem == name))
    }

    /// The compiler, with no arguments but those that it needs to start on this system.
    pub fn tool(&self) -> Tool {
        let tool = Tool::new(&self.program);
        let Some(cl) = &self.msvc else { return tool };
        // nvcc preprocesses with cl.exe, which is on PATH only in a developer prompt.
        let tool = match self.flavor {
            Flavor::Nvcc => tool.arg("-ccbin").arg(cl.path()),
            _ => tool,
        };
        msvc::variables(cl).into_iter().fold(tool, |tool, (name, value)| tool.env(name, value))
    }

    /// The arguments that make it compile one source to device code for one arch.
    pub fn device_args(&self, arch: &Arch, generic: bool) -> Vec<OsString> {
        let words = |text: &str| text.split(' ').map(OsString::from).collect::<Vec<_>>();
        let mut args = words("-O3 -std=c++17");
        if let Flavor::Nvcc = self.flavor {
            args.extend(words(&format!(
                "-x cu -Wno-deprecated-gpu-targets {} -arch={arch}",
                if arch.is_ptx() { "-ptx" } else { "-cubin" }
            )));
            return args;
        }
        // The default unit ID is a hash of the paths, which would make the bytes depend on them.
        args.extend(words(&format!(
            "-x hip -c --cuda-device-only -fuse-cuid=none --offload-arch={arch}"
        )));
        match &self.flavor {
            // Device code takes its type sizes from the host triple, so every host uses the same.
            Flavor::Clang => {
                args.extend(words("--target=x86_64-unknown-linux-gnu -nogpuinc -nogpulib"))
            }
            Flavor::Sdk { root, bitcode } => args.extend(sdk_flags(root, bitcode)),
            _ => {}
        }
        args.push("--no-gpu-bundle-output".into());
        // Generic targets need v6. Exact ones stay on v5, which older runtimes load too.
        if generic {
            args.push("-mcode-object-version=6".into());
        } else if matches!(self.flavor, Flavor::Clang) && self.version.major() >= CODE_OBJECT_V5 {
            args.push("-mcode-object-version=5".into());
        }
        args
    }

    /// What a clang or hipcc prints when asked how it would compile HIP.
    pub fn dry_run(&self) -> anyhow::Result<String> {
        let scratch = tempfile::tempdir()?;
        fs_err::write(scratch.path().join("empty.hip"), "")?;
        let asked = self.tool().dir(scratch.path()).env("HIPCC_VERBOSE", "1");
        let asked = asked.args(self.device_args(&Arch::amd("gfx906"), false));
        Ok(tool::text(&asked.args(["-###", "empty.hip"]).output()?))
    }

    /// The arguments that make it list every file that it reads.
    pub fn depfile_args(&self, depfile: &Path) -> Vec<OsString> {
        if let Flavor::Nvcc = self.flavor {
            return vec!["-MD".into(), "-MT".into(), "unit".into(), "-MF".into(), depfile.into()];
        }
        // Newer clangs ignore -MD when they compile for the device alone.
        let inner = [
            "-MT".as_ref(),
            "unit".as_ref(),
            "-sys-header-deps".as_ref(),
            "-dependency-file".as_ref(),
            depfile.as_os_str(),
        ];
        inner.into_iter().flat_map(|arg| ["-Xclang".into(), arg.to_owned()]).collect()
    }
}

impl fmt::Display for Compiler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = match self.flavor {
            Flavor::Clang => "clang",
            Flavor::Sdk { .. } => "clang of ROCm",
            Flavor::Hipcc => "hipcc",
            Flavor::Nvcc => "nvcc",
            Flavor::Icpx => "icpx",
            Flavor::Xcode { .. } => "Xcode",
        };
        write!(f, "{name} {}", self.version)
    }
}

/// What makes clang use the ROCm at `root`, and no other.
pub fn sdk_flags(root: &Path, bitcode: &Path) -> Vec<OsString> {
    let mut flags = vec![flag("--rocm-path=", root), flag("--hip-device-lib-path=", bitcode)];
    // clang searches the SDK after /usr/include, where a distribution's older HIP may be.
    // That folder itself must keep its place, or the C++ library cannot include the C headers.
    if !["/", "/usr"].map(Path::new).contains(&root) {
        flags.push(flag("-isystem", &root.join("include")));
    }
    flags
}

/// The commands that clang printed for `-###`, each as its arguments.
pub fn dry_run_commands(text: &str) -> Vec<Vec<String>> {
    text.lines().filter(|line| line.starts_with(" \"")).filter_map(shlex::split).collect()
}
