//! `matrix.yaml`, read into types that remember where each value stands.

mod archs;
pub mod ci;
pub mod cmake;
mod evidence;
mod keys;
mod read;
mod reporting;
pub mod schema;
mod shape;
mod shipping;
mod toolchains;
mod yaml;

use std::path::{Path, PathBuf};

use anyhow::Result;
use fatship_gpu::{Arch, Backend, Capability, Catalog, Platform, Version, keywords};
use fatship_packaging::{Floors, Product};

pub use shipping::{BundleRule, CargoEngine, Data, Engine, EngineSource, Prebuilt};
pub use toolchains::Wheels;

use crate::files;
use crate::problem::{Problem, Problems, SourceFile, Span};

const MAX_BYTES: u64 = 1 << 20;

/// A value and its place in the matrix, if it is from there.
#[derive(Debug, Clone)]
pub struct At<T> {
    pub value: T,
    pub span: Option<Span>,
}

impl<T> From<T> for At<T> {
    fn from(value: T) -> Self {
        Self { value, span: None }
    }
}

#[derive(Debug)]
pub struct Matrix {
    pub file: SourceFile,
    /// The folder that its paths are relative to.
    pub dir: PathBuf,
    pub product: Product,
    /// The GitHub repository that takes reports, as `OWNER/REPO`.
    pub repository: Option<String>,
    pub engine: Option<Engine>,
    pub bundle: Vec<BundleRule>,
    pub floors: Floors,
    /// The built-in catalog, and the archs that the matrix declares.
    pub catalog: Catalog,
    pub toolchains: Vec<Toolchain>,
    pub components: Vec<Component>,
    pub variants: Vec<Variant>,
    pub evidence: evidence::Evidence,
    pub ci: ci::Ci,
}

keywords! {
    /// A sort of GPU compiler.
    pub enum ToolchainKind: "toolchain kind" {
        /// Upstream clang and lld, for kernels that use no HIP header.
        Llvm = "llvm",
        /// A ROCm SDK's clang, or hipcc, with HIP's headers and device libraries.
        Rocm = "rocm",
        /// nvcc.
        Cuda = "cuda",
        /// Intel's icpx.
        Oneapi = "oneapi",
        /// Apple's Xcode, with its Metal compiler.
        Xcode = "xcode",
    }
}

impl ToolchainKind {
    pub fn backend(self) -> Backend {
        match self {
            Self::Llvm | Self::Rocm => Backend::Hip,
            Self::Cuda => Backend::Cuda,
            Self::Oneapi => Backend::Sycl,
            Self::Xcode => Backend::Metal,
        }
    }
}

#[derive(Debug, Clone)]
pub struct Toolchain {
    pub name: String,
    pub kind: ToolchainKind,
    pub version: Option<Version>,
    pub path: Option<At<PathBuf>>,
    pub flags: Vec<String>,
    /// The SDK's libraries that the engine links, in order of name.
    pub libraries: Vec<String>,
    pub wheels: Option<Wheels>,
}

impl Toolchain {
    /// A ROCm that is the machine's own, if the machine has one that fits.
    pub fn is_rocm_without_wheels(&self) -> bool {
        self.kind == ToolchainKind::Rocm && self.wheels.is_none()
    }
}

impl std::fmt::Display for Toolchain {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let version = self.version.as_ref().map(|version| format!(" {version}"));
        write!(f, "`{}` ({}{})", self.name, self.kind, version.unwrap_or_default())
    }
}

#[derive(Debug)]
pub struct Component {
    pub name: String,
    pub span: Span,
    pub sources: Vec<At<String>>,
    pub include: Vec<At<String>>,
    pub flags: Vec<String>,
    pub required: bool,
    pub needs: Vec<Capability>,
    pub exclude: Vec<(Arch, String)>,
    pub min_toolchain: Vec<MinToolchain>,
    pub fallback: Option<String>,
    pub defines: Vec<String>,
    pub libraries: Vec<String>,
    pub toolchain: Option<String>,
    pub wave: Option<u32>,
    pub memory_mib: u64,
    pub cmake: cmake::Component,
}

#[derive(Debug)]
pub struct MinToolchain {
    pub arch: Arch,
    /// The name or kind of the toolchain that it applies to; `None` for any.
    pub toolchain: Option<String>,
    pub version: At<Version>,
}

impl MinToolchain {
    pub fn applies(&self, toolchain: &Toolchain, arch: &Arch) -> bool {
        let is_it = |name: &String| *name == toolchain.name || name == toolchain.kind.name();
        self.arch.stands_for(arch) && self.toolchain.as_ref().is_none_or(is_it)
    }
}

#[derive(Debug)]
pub struct Variant {
    pub name: String,
    pub span: Span,
    pub backend: Backend,
    pub toolchain: Option<String>,
    pub platforms: Vec<Platform>,
    pub archs: Vec<At<Arch>>,
    pub advertises: Vec<At<String>>,
    pub components: Option<Vec<String>>,
    pub requires: Vec<String>,
    pub bundle: Vec<BundleRule>,
    pub floors: Floors,
    pub cmake: cmake::Settings,
}

impl Component {
    /// Its name as part of a variable's: `CK_GEMM`.
    pub fn variable(&self) -> String {
        self.name.to_uppercase().replace(['-', '.'], "_")
    }
}

impl Matrix {
    /// Reads the file, or else `matrix.yaml` in this folder or the nearest above it.
    ///
    /// The matrix holds what could be read, and the problems say what could not.
    pub fn load(path: Option<&Path>) -> Result<(Self, Vec<Problem>)> {
        let path = match path {
            Some(path) => path.to_owned(),
            None => find()?.ok_or_else(|| {
                Problem::new("there is no matrix.yaml in this folder or above it")
                    .help("run fatship in the project's folder, or pass --matrix FILE")
            })?,
        };
        let text = files::read_text(&path, MAX_BYTES)?;
        let file = SourceFile { name: path.display().to_string(), text };
        let dir = dunce::canonicalize(std::path::absolute(&path)?.with_file_name(""))?;
        let pasted = yaml::pasted(&file.text).map(|cause| Problems::new(&file, vec![cause]));
        let root = yaml::parse(&file.text).map_err(|problem| Problems::new(&file, vec![problem]));
        let read = root.and_then(|root| read::matrix(file, dir, &root));
        match pasted {
            Some(cause) if !matches!(&read, Ok((_, problems)) if problems.is_empty()) => {
                Err(cause.into())
            }
            _ => Ok(read?),
        }
    }

    /// The matrix for a command that can do without one. One that is there must be right.
    pub fn load_if_any(path: Option<&Path>) -> Result<Option<Self>> {
        let Some(path) = path.map(Path::to_owned).or(find()?) else { return Ok(None) };
        let (matrix, problems) = Self::load(Some(&path))?;
        matrix.check(problems)?;
        Ok(Some(matrix))
    }

    /// An error that points into this matrix.
    pub fn error(&self, problems: impl IntoIterator<Item = Problem>) -> anyhow::Error {
        Problems::new(&self.file, problems.into_iter().collect()).into()
    }

    /// Fails with all the problems, if there are any.
    pub fn check(&self, problems: Vec<Problem>) -> Result<()> {
        if problems.is_empty() { Ok(()) } else { Err(self.error(problems)) }
    }

    pub fn cargo_engine(&self) -> Option<&CargoEngine> {
        match &self.engine.as_ref()?.source {
            EngineSource::Cargo(engine) => Some(engine),
            _ => None,
        }
    }

    pub fn cmake_engine(&self) -> Option<&cmake::Engine> {
        match &self.engine.as_ref()?.source {
            EngineSource::Cmake(engine) => Some(engine),
            _ => None,
        }
    }

    pub fn toolchain(&self, name: &str) -> Option<&Toolchain> {
        self.toolchains.iter().find(|toolchain| toolchain.name == name)
    }
}

/// The nearest `matrix.yaml`, by the shortest path that names it.
pub fn find() -> Result<Option<PathBuf>> {
    let here = std::env::current_dir()?;
    let mut paths =
        here.ancestors().flat_map(|dir| ["matrix.yaml", "matrix.yml"].map(|n| dir.join(n)));
    let found = paths.find(|path| path.is_file());
    Ok(found.map(|path| path.strip_prefix(&here).unwrap_or(&path).to_owned()))
}
