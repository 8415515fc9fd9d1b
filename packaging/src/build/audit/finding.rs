//! A finding is one reason why a package would not start on a clean PC.

use std::collections::HashMap;
use std::fmt;

use fatship_gpu::{Version, join, keywords};
use serde::Serialize;

use crate::Cpu;

keywords! {
    /// What a finding is about.
    pub enum FindingKind: "kind of finding" {
        /// The package claims an arch that its code lacks.
        ArchMissing = "arch-missing",
        /// A program or library has no code for a claimed arch, or has GPU code in a CPU package.
        LibraryCode = "library-code",
        /// A library has no data for a claimed arch.
        LibraryData = "library-data",
        /// An imported library or symbol is neither in the package nor on a clean PC.
        UnresolvedImport = "unresolved-import",
        /// A library path or link leads out of the package.
        BuilderPath = "builder-path",
        /// A file needs a newer system or CPU than the oldest that the package is for.
        Floor = "floor",
        /// It was compiled for the build machine's own CPU.
        NativeCpu = "native-cpu",
        /// The HIP runtime that would be loaded is not the one that was chosen.
        HipRuntime = "hip-runtime",
        /// A name would not unpack on Windows.
        Name = "name",
        /// A program cannot be run.
        ExecuteBit = "execute-bit",
        /// A binary is for another system or CPU, or is made in a way that its loader refuses.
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
    /// The claim that would resolve it. An app that has an option for that claim can name it.
    #[serde(skip)]
    pub resolved_by: Option<Declaration>,
}

/// Something that a package can declare about the PCs that it is for.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Declaration {
    /// Where the HIP runtime comes from.
    HipRuntime,
    /// They have this library.
    Library(String),
    /// They have at least this glibc.
    Glibc(Version),
    /// They have at least this `GLIBCXX`.
    Glibcxx(Version),
    /// They have at least this CPU.
    Cpu(Cpu),
    /// They have at least this macOS.
    Macos(Version),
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
            resolved_by: None,
        }
    }

    pub(crate) fn resolved_by(self, declaration: Declaration) -> Self {
        Self { resolved_by: Some(declaration), ..self }
    }
}

/// A finding, and the other files that have the very same one. It is shown as a sentence.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Repeated<'a> {
    /// The finding for the first file.
    pub finding: &'a Finding,
    /// The other files.
    pub other_files: Vec<&'a str>,
}

impl<'a> Repeated<'a> {
    /// Groups the findings that differ only in their file, and keeps their order.
    pub fn group(findings: &'a [Finding]) -> Vec<Self> {
        let mut groups: Vec<Self> = Vec::new();
        let mut positions = HashMap::new();
        for finding in findings {
            let position =
                *positions.entry((&finding.problem, &finding.fix)).or_insert(groups.len());
            match groups.get_mut(position) {
                Some(group) => group.other_files.push(&finding.file),
                None => groups.push(Self { finding, other_files: Vec::new() }),
            }
        }
        groups
    }
}

impl fmt::Display for Repeated<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const MAX_NAMED: usize = 3;
        write!(f, "{} {}", self.finding.file, self.finding.problem)?;
        match self.other_files.len() {
            0 => Ok(()),
            1..=MAX_NAMED => write!(f, "; the same holds for {}", join(&self.other_files)),
            count => {
                let first = self.other_files[0];
                write!(f, "; the same holds for {first} and {} more files", count - 1)
            }
        }
    }
}
