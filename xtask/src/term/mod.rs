//! What people see: results, progress, problems, and GitHub's annotations.

pub mod annotations;
mod causes;
pub mod findings;
mod format;
mod output;
pub mod printable;
mod problem;
mod progress;

pub use format::{count, size, table};
pub use output::{check_written, err, json, json_text, out, step, warn};
pub use problem::{DISK_FULL, Problem, Problems, SourceFile, Span};
pub use progress::{bar, busy, download_bar};

#[cfg(feature = "s3")]
pub use causes::Explained;
