//! Why a package cannot be made, read or unpacked.

use std::io;
use std::path::PathBuf;

use fatship_gpu::{Platform, join, with_fix};

use crate::{Manifest, member};

/// A failure to make, read or unpack a package.
///
/// It displays as "problem; fix". [`Self::problem`] and [`Self::fix`] give the two parts.
#[derive(Debug, thiserror::Error)]
#[error("{}", with_fix(self.problem(), self.fix()))]
#[non_exhaustive]
pub enum Error {
    /// The archive is not what its manifest says, or is no package at all.
    Damaged {
        /// The archive.
        archive: PathBuf,
        /// What is wrong.
        problem: String,
    },
    /// The package is in a format newer than this program.
    TooNew {
        /// The archive.
        archive: PathBuf,
        /// Its manifest's schema.
        schema: u32,
    },
    /// A file's name would not unpack on every system.
    Member {
        /// Its place in the package.
        path: String,
        /// What is wrong, and the limit if there is one.
        problem: String,
    },
    /// There is nothing at this path that can be audited.
    Unreadable {
        /// The archive or folder.
        path: PathBuf,
        /// The reason.
        problem: String,
    },
    /// A path that should be the folder of an unpacked package has no manifest in it.
    NotUnpacked {
        /// The path.
        dir: PathBuf,
    },
    /// Two different files would go to the same place in the package.
    PlaceTaken {
        /// The place in the package.
        place: String,
        /// The file that was added first.
        first: PathBuf,
        /// The file that was refused.
        second: PathBuf,
    },
    /// A library that was asked for by name is not on the build machine.
    LibraryNotFound {
        /// The name that was asked for.
        name: String,
        /// The platform of the package.
        platform: Platform,
        /// The folders that were searched.
        folders: Vec<PathBuf>,
    },
    /// A binary would look for its kpack archive outside the package.
    DeviceCodeOutside {
        /// The binary's place in the package.
        binary: String,
        /// The path of the archive, relative to the binary's folder.
        archive: String,
    },
    /// A file that the package is to have cannot be found or placed. It is no longer returned.
    #[deprecated(note = "match on `PlaceTaken`, `LibraryNotFound` or `DeviceCodeOutside`")]
    Bundle {
        /// What is wrong.
        problem: String,
        /// What to do.
        fix: String,
    },
    /// A file could not be read or written. The error may hold a [`FileError`].
    #[error(transparent)]
    Io(#[from] io::Error),
}

impl Error {
    /// What is wrong and where, without the fix.
    pub fn problem(&self) -> String {
        match self {
            Self::Damaged { archive, problem } => format!("{}: {problem}", archive.display()),
            Self::TooNew { archive, schema } => format!(
                "{} has manifest schema {schema}, which is newer than this program",
                archive.display()
            ),
            Self::Member { path, problem } => format!("`{path}` cannot be in a package: {problem}"),
            Self::Unreadable { path, problem } => {
                format!("cannot read {}: {problem}", path.display())
            }
            Self::NotUnpacked { dir } => format!(
                "cannot read {}: it is not a folder with a {} of fatship's",
                dir.display(),
                Manifest::PATH
            ),
            Self::PlaceTaken { place, first, second } => {
                format!("both {} and {} would go to {place}", first.display(), second.display())
            }
            Self::LibraryNotFound { name, platform, folders } if folders.is_empty() => {
                format!("there is no {platform} library `{name}`, and no SDK to look in")
            }
            Self::LibraryNotFound { name, platform, folders } => {
                let folders = join(folders.iter().map(|folder| folder.display()));
                format!("there is no {platform} library `{name}` in {folders}")
            }
            Self::DeviceCodeOutside { binary, archive } => format!(
                "{binary} looks for its device code at {archive}, which would be outside the package"
            ),
            #[allow(deprecated)]
            Self::Bundle { problem, .. } => problem.clone(),
            Self::Io(error) => match FileError::inside(error) {
                Some(refusal) => refusal.problem(),
                None => error.to_string(),
            },
        }
    }

    /// What the user can do about it, if that is known.
    pub fn fix(&self) -> Option<String> {
        let fix = match self {
            Self::Damaged { .. } => "download or build it again",
            Self::TooNew { .. } => "update it",
            Self::Member { path, .. } if member::is_reserved(path) => "rename yours",
            Self::Member { .. } | Self::Unreadable { .. } => return None,
            Self::NotUnpacked { .. } => "unpack the package and name that folder",
            Self::PlaceTaken { .. } => "leave one out, or give it another place",
            Self::LibraryNotFound { .. } => "correct the name, or add its folder to `search`",
            Self::DeviceCodeOutside { .. } => {
                "put it in a folder such as bin/; or if it is an SDK's, leave it out, and fatship takes it from there"
            }
            #[allow(deprecated)]
            Self::Bundle { fix, .. } => fix,
            Self::Io(error) => return FileError::inside(error)?.fix(),
        };
        Some(fix.to_owned())
    }
}

/// Why this crate refuses a file that the system could read.
///
/// Functions that return an [`io::Error`] put this inside it, and [`Self::inside`] gets it back.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{}", with_fix(self.problem(), self.fix()))]
#[non_exhaustive]
pub enum FileError {
    /// The file is larger than its reader allows.
    TooLarge {
        /// What the message calls the file.
        name: String,
        /// The limit, in bytes.
        limit: u64,
    },
    /// A folder was given where a file is needed.
    IsFolder {
        /// The folder.
        path: PathBuf,
    },
    /// The file's bytes are not text in an encoding that is supported.
    NotText {
        /// The file.
        path: PathBuf,
    },
    /// A symbolic link points to a file that does not exist.
    BrokenLink {
        /// The link.
        path: PathBuf,
    },
    /// The file's name is not Unicode, so a manifest cannot list it.
    NameNotUnicode {
        /// The file.
        path: PathBuf,
    },
}

impl FileError {
    /// The refusal that an I/O error holds, if it holds one.
    pub fn inside(error: &io::Error) -> Option<&Self> {
        error.get_ref()?.downcast_ref()
    }

    /// What is wrong and where, without the fix.
    pub fn problem(&self) -> String {
        match self {
            Self::TooLarge { name, limit } => {
                format!("{name} is over the limit of {} KiB", limit / 1024)
            }
            Self::IsFolder { path } => format!("{} is a folder", path.display()),
            Self::NotText { path } => format!("{} is not a text file", path.display()),
            Self::BrokenLink { path } => format!("{} is a broken link", path.display()),
            Self::NameNotUnicode { path } => {
                format!("the name of {} is not Unicode", path.display())
            }
        }
    }

    /// What the user can do about it.
    pub fn fix(&self) -> Option<String> {
        let fix = match self {
            Self::TooLarge { .. } => "check that it is the right file",
            Self::IsFolder { .. } => "name the file in it",
            Self::NotText { .. } => "save it as UTF-8",
            Self::BrokenLink { .. } => "mend or remove it",
            Self::NameNotUnicode { .. } => "rename it",
        };
        Some(fix.to_owned())
    }
}

impl From<FileError> for io::Error {
    fn from(error: FileError) -> Self {
        let kind = match error {
            FileError::TooLarge { .. } => io::ErrorKind::FileTooLarge,
            FileError::IsFolder { .. } => io::ErrorKind::IsADirectory,
            FileError::NotText { .. } => io::ErrorKind::InvalidData,
            FileError::BrokenLink { .. } | FileError::NameNotUnicode { .. } => io::ErrorKind::Other,
        };
        Self::new(kind, error)
    }
}

/// The result of work on a package.
pub type Result<T> = std::result::Result<T, Error>;
