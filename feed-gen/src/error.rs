//! Why a feed is not accepted, or a release not made.

use fatship_gpu::join;
use jiff::Timestamp;

use crate::KeyId;

/// A refusal, with the cause and the fix in its text.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file of the feed is not there.
    #[error("{source_name} has no {file}; check the feed's address")]
    Missing {
        /// The feed's address.
        source_name: String,
        /// The file.
        file: String,
    },
    /// A file is not in the format.
    #[error("{file} cannot be read: {problem}")]
    Malformed {
        /// The file.
        file: String,
        /// What is wrong.
        problem: String,
    },
    /// A trusted key's signature does not match the file.
    #[error("{file} was changed after key {key} signed it; do not use it")]
    Altered {
        /// The file.
        file: String,
        /// The key.
        key: KeyId,
    },
    /// No trusted key has signed the file.
    #[error("{file} is {}, and only {} can be trusted; check the key and the address", signed(.signer, *.retired), join(.trusted))]
    Untrusted {
        /// The file.
        file: String,
        /// Who did sign it.
        signer: Option<KeyId>,
        /// Whether that key has been retired.
        retired: bool,
        /// The keys that would do.
        trusted: Vec<KeyId>,
    },
    /// The feed is for another product or channel.
    #[error("this feed is for the {what} `{found}`, not `{wanted}`; check the feed's address")]
    Other {
        /// `product` or `channel`.
        what: &'static str,
        /// What the feed says.
        found: String,
        /// What the client follows.
        wanted: String,
    },
    /// The feed is older than one that was accepted before, or differs from it under its number.
    #[error(
        "feed {found} is not newer than feed {seen}, which was seen before; a mirror is stale or is replaying it, or the maintainer has started afresh and must pass --sequence"
    )]
    Replayed {
        /// Its sequence.
        found: u64,
        /// The highest that was accepted.
        seen: u64,
    },
    /// The feed is past its time.
    #[error(
        "the feed expired at {expires_at:.0}, and it is now {now:.0}; check this PC's clock, or ask the maintainer to sign it again"
    )]
    Expired {
        /// Its end.
        expires_at: Timestamp,
        /// The client's time.
        now: Timestamp,
    },
    /// An address starts with `github:`, and the rest is not `OWNER/REPO`.
    #[error("`{text}` is not a repository's name; write github:OWNER/REPO")]
    NotARepository {
        /// What follows `github:`.
        text: String,
    },
    /// A key cannot be used, or a release would break a rule.
    #[error("{problem}; {fix}")]
    Refused {
        /// What is wrong.
        problem: String,
        /// What to do.
        fix: String,
    },
    /// A package cannot be read.
    #[error(transparent)]
    Package(#[from] fatship_packaging::Error),
    /// A file could not be fetched, read or written.
    #[error(transparent)]
    Io(#[from] std::io::Error),
}

fn signed(signer: &Option<KeyId>, retired: bool) -> String {
    let state = if retired { "retired" } else { "unknown" };
    signer.map_or("not signed".to_owned(), |key| format!("signed by the {state} key {key}"))
}

impl Error {
    pub(crate) fn refused(problem: impl Into<String>, fix: impl Into<String>) -> Self {
        Self::Refused { problem: problem.into(), fix: fix.into() }
    }

    pub(crate) fn malformed(file: &str, problem: impl ToString) -> Self {
        Self::Malformed { file: file.to_owned(), problem: problem.to_string() }
    }
}

/// The result of work on a feed.
pub type Result<T> = std::result::Result<T, Error>;
