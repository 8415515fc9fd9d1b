//! The reasons why an update or a report did not happen. After any of them, the installed engine
//! is as it was.

mod folder;
mod report;

use std::io;
use std::path::PathBuf;

use fatship_feed_gen::Error as FeedError;
use fatship_gpu::{NotOneDevice, with_fix};
use fatship_packaging::FileError;

pub use folder::FolderProblem;
pub use report::ReportObstacle;

/// The result of an update.
pub type Result<T> = std::result::Result<T, Error>;

/// A refusal or a failure. It displays as "[problem](Self::problem); [fix](Self::fix)".
#[derive(Debug, thiserror::Error)]
#[error("{}", with_fix(self.problem(), self.fix()))]
#[non_exhaustive]
pub enum Error {
    /// No package fits this PC. The first line says why, and the others say what can be done.
    ///
    /// It displays as those lines.
    #[error("{}", .0.join("\n"))]
    NothingFits(Vec<String>),
    /// The downloaded archive is not what the feed describes.
    Mismatch {
        /// The archive's address in the feed.
        file: String,
        /// How it differs.
        problem: &'static str,
    },
    /// The new engine does not work on this PC.
    Selftest {
        /// The package's name.
        package: String,
        /// What went wrong.
        reason: String,
    },
    /// The install folder, or an engine in it, cannot be used as asked.
    Folder {
        /// The install folder, or the engine's own.
        path: PathBuf,
        /// What is wrong with it.
        problem: FolderProblem,
    },
    /// No card report was written, because the package cannot be tested on this PC.
    CannotReport(ReportObstacle),
    /// In the description of a PC, a GPU is not named by one card or arch.
    NotOneGpu(NotOneDevice),
    /// A text does not name one GPU, in words alone. Only [`one_gpu`](crate::one_gpu) returns it.
    Description(String),
    /// A problem of the install folder, in words alone. This crate does not return it.
    #[deprecated(note = "match on `Folder`")]
    Root {
        /// The install folder.
        root: PathBuf,
        /// What is wrong, and the fix.
        problem: String,
    },
    /// The reason why no report was written, in words alone. This crate does not return it.
    #[deprecated(note = "match on `CannotReport`")]
    NoReport(String),
    /// The feed was not accepted.
    #[error(transparent)]
    Feed(#[from] FeedError),
    /// The package is damaged.
    #[error(transparent)]
    Package(#[from] fatship_packaging::Error),
    /// A download or a write failed.
    #[error(transparent)]
    Io(#[from] io::Error),
}

impl Error {
    /// What is wrong, without the fix.
    pub fn problem(&self) -> String {
        match self {
            Self::NothingFits(lines) => lines.first().cloned().unwrap_or_default(),
            Self::Mismatch { file, problem } => {
                format!("{file} {problem}, so it was not installed")
            }
            Self::Selftest { package, reason } => format!("{package} was not installed: {reason}"),
            Self::Folder { path, problem } => format!("{}: {problem}", path.display()),
            Self::CannotReport(obstacle) => format!("no report was written: {obstacle}"),
            Self::NotOneGpu(error) => error.problem(),
            Self::Description(problem) => problem.clone(),
            #[allow(deprecated)]
            Self::Root { root, problem } => format!("{}: {problem}", root.display()),
            #[allow(deprecated)]
            Self::NoReport(reason) => format!("no report was written: {reason}"),
            Self::Feed(error) => error.problem(),
            Self::Package(error) => error.problem(),
            Self::Io(error) => describe_io(error).0,
        }
    }

    /// What the user can do about it, if that is known. Several ways out take a line each.
    pub fn fix(&self) -> Option<String> {
        match self {
            Self::NothingFits(lines) if lines.len() > 1 => Some(lines[1..].join("\n")),
            Self::Mismatch { .. } => {
                Some("try again, and tell the maintainer if it stays so".to_owned())
            }
            Self::Folder { problem, .. } => problem.fix().map(str::to_owned),
            Self::CannotReport(obstacle) => obstacle.fix(),
            Self::NotOneGpu(error) => error.fix(),
            Self::Feed(error) => error.fix(),
            Self::Package(error) => error.fix(),
            Self::Io(error) => describe_io(error).1,
            Self::NothingFits(_) | Self::Selftest { .. } | Self::Description(_) => None,
            #[allow(deprecated)]
            Self::Root { .. } | Self::NoReport(_) => None,
        }
    }
}

/// The problem and the fix of an I/O error, which may carry a typed refusal inside it.
fn describe_io(error: &io::Error) -> (String, Option<String>) {
    if let Some(refusal) = FileError::inside(error) {
        return (refusal.problem(), refusal.fix());
    }
    if let Some(refusal) = error.get_ref().and_then(|inner| inner.downcast_ref::<FeedError>()) {
        return (refusal.problem(), refusal.fix());
    }
    (error.to_string(), None)
}

impl From<ReportObstacle> for Error {
    fn from(obstacle: ReportObstacle) -> Self {
        Self::CannotReport(obstacle)
    }
}
