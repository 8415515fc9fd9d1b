//! A GPU compiler: the one that fatship names, or else this PC's.

use std::env::consts::EXE_SUFFIX;
use std::path::{Path, PathBuf};

use fatship_gpu::Backend;

use crate::variables::Variables;

/// A GPU compiler, which takes the arguments of nvcc or of hipcc.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Compiler {
    /// The program to run. Under fatship, its compiles go through the caches.
    pub program: PathBuf,
    /// Flags for every compile. A component's has its `define` and `flags`.
    pub flags: Vec<String>,
    /// The root of its SDK, if that is known.
    pub sdk: Option<PathBuf>,
}

/// Where a backend's compiler is looked for.
struct Search {
    program: &'static str,
    /// The variable that names the program.
    variable: &'static str,
    /// The variables that name the SDK.
    roots: [&'static str; 2],
    usual_root: &'static str,
}

const CUDA: Search = Search {
    program: "nvcc",
    variable: "NVCC",
    roots: ["CUDA_HOME", "CUDA_PATH"],
    usual_root: "/usr/local/cuda",
};
const HIP: Search = Search {
    program: "hipcc",
    variable: "HIPCC",
    roots: ["ROCM_PATH", "HIP_PATH"],
    usual_root: "/opt/rocm",
};

impl Search {
    fn of(backend: Backend) -> Option<Self> {
        match backend {
            Backend::Cuda => Some(CUDA),
            Backend::Hip => Some(HIP),
            _ => None,
        }
    }

    fn named_root(&self, variables: &Variables) -> Option<PathBuf> {
        self.roots.iter().find_map(|name| variables.get(name)).map(PathBuf::from)
    }
}

impl Compiler {
    /// The one that fatship names. `suffix` is empty for the package's, and `_NAME` for a component's.
    pub(crate) fn planned(variables: &Variables, backend: Backend, suffix: &str) -> Option<Self> {
        let flags = variables.text(&format!("FATSHIP_FLAGS{suffix}")).unwrap_or_default();
        Some(Self {
            program: variables.get(&format!("FATSHIP_COMPILER{suffix}"))?.into(),
            flags: flags.split_terminator('\x1f').map(str::to_owned).collect(),
            sdk: Search::of(backend).and_then(|search| search.named_root(variables)),
        })
    }

    /// This PC's compiler for a backend.
    pub(crate) fn find(variables: &Variables, backend: Backend) -> Option<Self> {
        let search = Search::of(backend)?;
        let root = search.named_root(variables);
        let mut folders: Vec<PathBuf> = root.iter().map(|root| root.join("bin")).collect();
        folders.extend(std::env::split_paths(&variables.get("PATH").unwrap_or_default()));
        folders.push(Path::new(search.usual_root).join("bin"));
        let name = format!("{}{EXE_SUFFIX}", search.program);
        let program = match variables.get(search.variable) {
            Some(named) => named.into(),
            None => folders.iter().map(|folder| folder.join(&name)).find(|file| file.is_file())?,
        };
        let sdk = root.or_else(|| Some(program.ancestors().nth(2)?.to_owned()));
        Some(Self { program, flags: Vec::new(), sdk })
    }
}
