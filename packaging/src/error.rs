//! Why a package cannot be made, read or unpacked.

use std::path::PathBuf;

/// A failure, with the place, the cause and the fix in its text.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The archive is not what its manifest says, or is no package at all.
    #[error("{}: {problem}; download or build it again", archive.display())]
    Damaged {
        /// The archive.
        archive: PathBuf,
        /// What is wrong.
        problem: String,
    },
    /// The package is in a format newer than this program.
    #[error("{} has manifest schema {schema}, which is newer than this program; update it", archive.display())]
    TooNew {
        /// The archive.
        archive: PathBuf,
        /// Its manifest's schema.
        schema: u32,
    },
    /// A file's name would not unpack on every system.
    #[error("`{path}` cannot be in a package: {problem}")]
    Member {
        /// Its place in the package.
        path: String,
        /// What is wrong, and the limit if there is one.
        problem: String,
    },
    /// There is nothing at this path that can be audited.
    #[error("cannot read {}: {problem}", path.display())]
    Unreadable {
        /// The archive or folder.
        path: PathBuf,
        /// Why.
        problem: String,
    },
    /// A file that the package is to have cannot be found or placed.
    #[error("{problem}; {fix}")]
    Bundle {
        /// What is wrong.
        problem: String,
        /// What to do.
        fix: String,
    },
    /// A file could not be read or written.
    #[error(transparent)]
    Io(#[from] std::io::Error),
}

/// The result of work on a package.
pub type Result<T> = std::result::Result<T, Error>;
