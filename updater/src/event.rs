//! The events by which an update or a report shows its progress.

use std::fmt;

/// A step of an update. It displays as a line for people.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Event {
    /// Another updater is at work in the folder, and this one waits for it.
    Waiting,
    /// A package was picked, and it is not installed yet.
    Picked {
        /// The package's name.
        package: String,
        /// Its version.
        version: String,
    },
    /// The whole archive is being downloaded.
    Downloading {
        /// The bytes so far, including those of an earlier run.
        done: u64,
        /// The archive's size.
        total: u64,
    },
    /// Only the changed files are being downloaded.
    DownloadingChanges {
        /// The bytes so far.
        done: u64,
    },
    /// The new engine's selftest is running.
    Testing,
    /// A package has failed its test, and the feed has others to fall back to.
    Failed {
        /// The package's name.
        package: String,
    },
    /// A report's selftest is running.
    Checking,
    /// A report's bench is running.
    Timing,
}

impl fmt::Display for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Waiting => f.write_str("Waiting for another updater to finish in this folder"),
            Self::Picked { package, version } => {
                write!(f, "Fetching {} {}", package.escape_debug(), version.escape_debug())
            }
            Self::Downloading { done, total } => {
                let (bytes_per_unit, unit) = unit_for(*total);
                let done = *done as f64 / bytes_per_unit;
                let total = *total as f64 / bytes_per_unit;
                write!(f, "Downloaded {done:.1} of {total:.1} {unit}")
            }
            Self::DownloadingChanges { done } => {
                let (bytes_per_unit, unit) = unit_for(*done);
                let done = *done as f64 / bytes_per_unit;
                write!(f, "Downloaded {done:.1} {unit} of changes")
            }
            Self::Testing => f.write_str("Testing the new engine"),
            Self::Failed { package } => write!(f, "{} failed its test", package.escape_debug()),
            Self::Checking => f.write_str("Running the selftest"),
            Self::Timing => f.write_str("Running the bench"),
        }
    }
}

/// Chooses a unit in which a size does not show as zero. Returns its bytes and its symbol.
fn unit_for(bytes: u64) -> (f64, &'static str) {
    if bytes < 100_000 { (1e3, "kB") } else { (1e6, "MB") }
}
