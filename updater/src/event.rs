//! What an update or a report is doing, for a progress display.

use std::fmt;

/// A step of an update. It displays as a line for people.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Event {
    /// Another updater is at work in the folder, and this one waits for it.
    Waiting,
    /// A package was picked that is not installed.
    Picked {
        /// Its name.
        package: String,
        /// Its version.
        version: String,
    },
    /// The whole archive is coming.
    Downloading {
        /// Bytes so far, those of an earlier run included.
        done: u64,
        /// Its size.
        total: u64,
    },
    /// Only the changed files are coming.
    DownloadingChanges {
        /// Bytes so far.
        done: u64,
    },
    /// The new engine's selftest is running.
    Testing,
    /// A report's selftest is running.
    Checking,
    /// A report's bench is running.
    Timing,
}

impl fmt::Display for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mb = |bytes: &u64| *bytes as f64 / 1e6;
        match self {
            Self::Waiting => f.write_str("Waiting for another updater to finish in this folder"),
            Self::Picked { package, version } => {
                write!(f, "Fetching {} {}", package.escape_debug(), version.escape_debug())
            }
            Self::Downloading { done, total } => {
                write!(f, "Downloaded {:.1} of {:.1} MB", mb(done), mb(total))
            }
            Self::DownloadingChanges { done } => {
                write!(f, "Downloaded {:.1} MB of changes", mb(done))
            }
            Self::Testing => f.write_str("Testing the new engine"),
            Self::Checking => f.write_str("Running the selftest"),
            Self::Timing => f.write_str("Running the bench"),
        }
    }
}
