//! Why a file cannot be read.

/// A file that cannot be read as what it claims to be.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The file is truncated, or a header lies.
    #[error("at byte {offset}: {problem}")]
    Malformed {
        /// Where, counted from the start of the file or of the expanded data.
        offset: u64,
        /// What is wrong there.
        problem: String,
    },
    /// The system could not read it.
    #[error(transparent)]
    Io(#[from] std::io::Error),
}

/// The result of reading a file.
pub type Result<T> = std::result::Result<T, Error>;
