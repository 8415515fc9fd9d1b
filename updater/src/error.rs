//! Why an update did not happen. After any of these, the installed engine is as it was.

use std::path::PathBuf;

/// A failure, with the cause and the way out in its text.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// No package fits this PC. The lines say why, and what can be done.
    #[error("{}", .0.join("\n"))]
    NothingFits(Vec<String>),
    /// What was downloaded is not what the feed says.
    #[error(
        "{file} {problem}, so it was not installed; try again, and tell the maintainer if it stays so"
    )]
    Mismatch {
        /// The archive.
        file: String,
        /// How it differs.
        problem: &'static str,
    },
    /// The new engine does not work on this PC.
    #[error("{package} was not installed: {reason}")]
    Selftest {
        /// The package.
        package: String,
        /// What went wrong.
        reason: String,
    },
    /// The install folder is not in a state for this.
    #[error("{}: {problem}", root.display())]
    Root {
        /// The folder.
        root: PathBuf,
        /// What is wrong, and the fix.
        problem: String,
    },
    /// The package cannot be put to the test on this PC.
    #[error("no report was written: {0}")]
    NoReport(String),
    /// A description of a PC cannot be read.
    #[error("{0}")]
    Description(String),
    /// The feed was not accepted.
    #[error(transparent)]
    Feed(#[from] fatship_feed_gen::Error),
    /// The package is damaged.
    #[error(transparent)]
    Package(#[from] fatship_packaging::Error),
    /// A download or a write failed.
    #[error(transparent)]
    Io(#[from] std::io::Error),
}

/// The result of an update.
pub type Result<T> = std::result::Result<T, Error>;
