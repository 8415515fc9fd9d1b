//! A finding is one reason why a package would not start on a clean PC.

use fatship_gpu::keywords;
use serde::Serialize;

keywords! {
    /// What a finding is about.
    pub enum FindingKind: "kind of finding" {
        /// The package claims an arch that its code lacks.
        ArchMissing = "arch-missing",
        /// A program or library has no code for a claimed arch.
        LibraryCode = "library-code",
        /// A library has no data for a claimed arch.
        LibraryData = "library-data",
        /// An import is neither in the package nor on a clean PC.
        UnresolvedImport = "unresolved-import",
        /// A library path or link leads out of the package.
        BuilderPath = "builder-path",
        /// A file needs a newer glibc, libstdc++ or CPU than the oldest that the package is for.
        Floor = "floor",
        /// It was compiled for the build machine's own CPU.
        NativeCpu = "native-cpu",
        /// The HIP runtime that would be loaded is not the one that was chosen.
        HipRuntime = "hip-runtime",
        /// A name would not unpack on Windows.
        Name = "name",
        /// A program cannot be run.
        ExecuteBit = "execute-bit",
        /// A binary is for another system or CPU.
        WrongPlatform = "wrong-platform",
        /// A file cannot be read, or is not what the manifest says.
        Damaged = "damaged",
    }
}

/// A fault in a package.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[non_exhaustive]
pub struct Finding {
    /// What it is about.
    pub kind: FindingKind,
    /// The file in the package.
    pub file: String,
    /// What is wrong with it, as the rest of a sentence that starts with the file.
    pub problem: String,
    /// What to do.
    pub fix: String,
    /// Whether choosing where the HIP runtime comes from would resolve it. An app that has its own
    /// option for that choice can then name the option.
    #[serde(skip)]
    pub needs_hip_runtime_choice: bool,
}

impl Finding {
    pub(crate) fn new(
        kind: FindingKind,
        file: &str,
        problem: impl Into<String>,
        fix: impl Into<String>,
    ) -> Self {
        Self {
            kind,
            file: file.to_owned(),
            problem: problem.into(),
            fix: fix.into(),
            needs_hip_runtime_choice: false,
        }
    }
}
