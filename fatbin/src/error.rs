//! Why a file cannot be read.

use std::io;

/// A file that cannot be read as what it claims to be.
///
/// Messages may quote the file, control characters included.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The file is truncated, or a header has a value that cannot be right.
    #[error("at byte {offset}: {problem}")]
    Malformed {
        /// Where, counted from the start of the file or of the expanded data.
        offset: u64,
        /// What is wrong there.
        problem: String,
    },
    /// Reading the file would take more work or memory than the [`limits`](crate::limits) allow.
    #[error("{0}")]
    Limit(String),
    /// The file may be valid, but it is of a kind or version that this crate does not read.
    #[error("{problem}")]
    Unsupported {
        /// What it is.
        problem: String,
        /// What to do instead.
        help: &'static str,
    },
    /// The error is in a part of the file that has its own name or its own offsets.
    #[error("{place}: {error}")]
    Within {
        /// The part.
        place: String,
        /// What is wrong in it.
        error: Box<Error>,
    },
    /// The system could not read it.
    #[error(transparent)]
    Io(io::Error),
}

impl Error {
    /// What is wrong and where. This is also how the error displays.
    pub fn problem(&self) -> String {
        self.to_string()
    }

    /// What the user can do about it: [`Self::help`], in the form that the other crates' errors
    /// have.
    pub fn fix(&self) -> Option<String> {
        Some(self.help().to_owned())
    }

    /// What the user can do about it.
    pub fn help(&self) -> &'static str {
        match self {
            Self::Malformed { .. } => {
                "the file is damaged or cut short; download or build it again"
            }
            Self::Limit(_) => "if you trust it, unpack it and give its files one at a time",
            Self::Unsupported { help, .. } => help,
            Self::Within { error, .. } => error.help(),
            Self::Io(error) if error.kind() == io::ErrorKind::StorageFull => {
                "free some space in the temporary folder, or point TMPDIR (Windows: TMP) elsewhere"
            }
            Self::Io(_) => "check the path, and that you may read it",
        }
    }

    pub(crate) fn within(self, place: impl Into<String>) -> Self {
        Self::Within { place: place.into(), error: Box::new(self) }
    }

    pub(crate) fn too_new(problem: String) -> Self {
        Self::Unsupported { problem, help: "the file is damaged, or needs a newer fatship" }
    }

    /// Copies an error that must be returned more than once. `io::Error` is not `Clone`.
    pub(crate) fn duplicate(&self) -> Self {
        match self {
            Self::Malformed { offset, problem } => {
                Self::Malformed { offset: *offset, problem: problem.clone() }
            }
            Self::Limit(problem) => Self::Limit(problem.clone()),
            Self::Unsupported { problem, help } => {
                Self::Unsupported { problem: problem.clone(), help }
            }
            Self::Within { place, error } => error.duplicate().within(place),
            Self::Io(error) => Self::Io(io::Error::new(error.kind(), error.to_string())),
        }
    }

    /// Turns a decoder's error about the data at `offset` into [`Self::Malformed`]. An error from
    /// reading the decoder's input is passed on unchanged.
    pub(crate) fn decoding(error: io::Error, offset: u64, what: &str) -> Self {
        match error.into() {
            Self::Io(error) if error.raw_os_error().is_none() => {
                Self::Malformed { offset, problem: format!("{what} cannot be read ({error})") }
            }
            other => other,
        }
    }
}

/// Unwraps an error of this crate that a reader has returned inside an `io::Error`.
impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        error.downcast().unwrap_or_else(Self::Io)
    }
}

/// The result of reading a file.
pub type Result<T> = std::result::Result<T, Error>;
