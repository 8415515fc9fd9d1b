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
        let unit = |bytes: u64| if bytes < 100_000 { (1e3, "kB") } else { (1e6, "MB") };
        match self {
            Self::Waiting => f.write_str("Waiting for another updater to finish in this folder"),
            Self::Picked { package, version } => {
                write!(f, "Fetching {} {}", package.escape_debug(), version.escape_debug())
            }
            Self::Downloading { done, total } => {
                let (size, unit) = unit(*total);
                let [done, total] = [*done, *total].map(|bytes| bytes as f64 / size);
                write!(f, "Downloaded {done:.1} of {total:.1} {unit}")
            }
            Self::DownloadingChanges { done } => {
                let (size, unit) = unit(*done);
                write!(f, "Downloaded {:.1} {unit} of changes", *done as f64 / size)
            }
            Self::Testing => f.write_str("Testing the new engine"),
            Self::Checking => f.write_str("Running the selftest"),
            Self::Timing => f.write_str("Running the bench"),
        }
    }
}
