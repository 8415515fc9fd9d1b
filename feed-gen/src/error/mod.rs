//! The reasons why a feed is not accepted, a release is not made, or a report is not taken.

mod content;
mod key;
mod publish;
mod release;
mod report;
mod strata;

use std::io;

use fatship_gpu::{join, with_fix};
use fatship_packaging::FileError;
use jiff::Timestamp;

pub use content::WrongContent;
pub use key::KeyProblem;
pub use publish::PublishProblem;
pub use release::{ReleaseProblem, SiteKind};
pub use report::{ReportLimit, ReportProblem};
pub use strata::StrataProblem;

use crate::KeyId;

/// The result of work on a feed.
pub type Result<T> = std::result::Result<T, Error>;

/// A refusal or a failure. It displays as "[problem](Self::problem); [fix](Self::fix)".
#[derive(Debug, thiserror::Error)]
#[error("{}", with_fix(self.problem(), self.fix()))]
#[non_exhaustive]
pub enum Error {
    /// A file of the feed is not there.
    Missing {
        /// The feed's address.
        source_name: String,
        /// The file's name.
        file: String,
    },
    /// A file is not in the expected format.
    Malformed {
        /// The file's name.
        file: String,
        /// What is wrong with it.
        problem: String,
    },
    /// Something else stands in the place of one of the feed's files.
    NotTheFile {
        /// The feed's address.
        source_name: String,
        /// The file's name.
        file: String,
        /// What was found.
        found: WrongContent,
    },
    /// A feed's address is of a kind that cannot be read.
    UnsupportedAddress {
        /// What stands before its `://`.
        scheme: String,
    },
    /// A file is in a newer format than this program reads.
    NewerSchema {
        /// The file's name.
        file: String,
        /// The version of its format.
        schema: u64,
    },
    /// A trusted key's signature does not match the file.
    Altered {
        /// The file's name.
        file: String,
        /// The key that made the signature.
        key: KeyId,
    },
    /// No trusted key has signed the file.
    Untrusted {
        /// The file's name.
        file: String,
        /// The key that did sign it, if any did.
        signer: Option<KeyId>,
        /// Whether that key has been retired.
        retired: bool,
        /// The keys whose signature would be accepted.
        trusted: Vec<KeyId>,
    },
    /// The feed is for another product or channel.
    Other {
        /// `product` or `channel`.
        what: &'static str,
        /// The name in the feed.
        found: String,
        /// The name that the client follows.
        wanted: String,
    },
    /// The feed is older than one that was accepted before, or has its number and other content.
    Replayed {
        /// The feed's sequence number.
        found: u64,
        /// The highest sequence number that was accepted.
        seen: u64,
    },
    /// The feed has expired.
    Expired {
        /// When it expired.
        expires_at: Timestamp,
        /// The client's time.
        now: Timestamp,
    },
    /// An address starts with `github:`, and the rest is not `OWNER/REPO`.
    NotARepository {
        /// What follows `github:`.
        text: String,
    },
    /// A key cannot be read, or cannot be used as asked.
    Key(KeyProblem),
    /// A change to the feed would break a rule of releasing.
    Release(ReleaseProblem),
    /// A release cannot be staged in an outbox or published from it.
    Publish(PublishProblem),
    /// A release cannot be written in Strata's format.
    Strata(StrataProblem),
    /// A card report cannot be read, or is no evidence for any arch.
    Report(ReportProblem),
    /// A refusal in words alone. This crate does not return it.
    #[deprecated(
        note = "match on `Key`, `Release`, `Publish`, `Strata`, `Report` or `NewerSchema`"
    )]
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
    Io(#[from] io::Error),
}

impl Error {
    /// What is wrong, without the fix.
    pub fn problem(&self) -> String {
        match self {
            Self::Missing { source_name, file } => format!("{source_name} has no {file}"),
            Self::Malformed { file, problem } => format!("{file} cannot be read: {problem}"),
            Self::NotTheFile { source_name, file, found } => {
                format!("{file} from {source_name} is {found}")
            }
            Self::UnsupportedAddress { scheme } => {
                format!("a feed cannot be read from this {scheme}:// address")
            }
            Self::NewerSchema { file, schema } => {
                format!("{file} has schema {schema}, which is newer than this program")
            }
            Self::Altered { file, key } => format!("{file} was changed after key {key} signed it"),
            Self::Untrusted { file, signer, retired, trusted } => {
                let signed = match signer {
                    None => "not signed".to_owned(),
                    Some(key) if *retired => format!("signed by the retired key {key}"),
                    Some(key) => format!("signed by the unknown key {key}"),
                };
                format!("{file} is {signed}, and only {} can be trusted", join(trusted))
            }
            Self::Other { what, found, wanted } => {
                format!("this feed is for the {what} `{found}`, not `{wanted}`")
            }
            Self::Replayed { found, seen } => {
                format!("feed {found} is not newer than feed {seen}, which was seen before")
            }
            Self::Expired { expires_at, now } => {
                format!("the feed expired at {expires_at:.0}, and it is now {now:.0}")
            }
            Self::NotARepository { text } => format!("`{text}` is not a repository's name"),
            Self::Key(problem) => problem.to_string(),
            Self::Release(problem) => problem.to_string(),
            Self::Publish(problem) => problem.to_string(),
            Self::Strata(problem) => problem.to_string(),
            Self::Report(problem) => problem.to_string(),
            #[allow(deprecated)]
            Self::Refused { problem, .. } => problem.clone(),
            Self::Package(error) => error.problem(),
            Self::Io(error) => match FileError::inside(error) {
                Some(refusal) => refusal.problem(),
                None => error.to_string(),
            },
        }
    }

    /// What the user can do about it, if that is known.
    pub fn fix(&self) -> Option<String> {
        let fix = match self {
            Self::Missing { .. } | Self::Other { .. } => "check the feed's address",
            Self::Malformed { .. } => return None,
            Self::NotTheFile { found, .. } => found.fix(),
            Self::UnsupportedAddress { .. } => {
                "give a folder, github:OWNER/REPO, or an address that starts with https:// or file:///"
            }
            Self::NewerSchema { .. } => "update it",
            Self::Altered { .. } => "do not use it",
            Self::Untrusted { .. } => "check the key and the address",
            Self::Replayed { .. } => {
                "a mirror is stale or is replaying it, \
                 or the maintainer has started afresh and must pass --sequence"
            }
            Self::Expired { .. } => "check this PC's clock, or ask the maintainer to sign it again",
            Self::NotARepository { .. } => "write github:OWNER/REPO",
            Self::Key(problem) => &problem.fix(),
            Self::Release(problem) => &problem.fix(),
            Self::Publish(problem) => problem.fix(),
            Self::Strata(problem) => problem.fix(),
            Self::Report(problem) => &problem.fix(),
            #[allow(deprecated)]
            Self::Refused { fix, .. } => fix,
            Self::Package(error) => return error.fix(),
            Self::Io(error) => return FileError::inside(error)?.fix(),
        };
        Some(fix.to_owned())
    }

    pub(crate) fn malformed(file: &str, problem: impl ToString) -> Self {
        Self::Malformed { file: file.to_owned(), problem: problem.to_string() }
    }
}

// These are written out because `#[from]` would also make each problem the error's source, and a
// program that prints the chain of sources would then print the problem twice.
macro_rules! from_problem {
    ($($variant:ident($problem:ty)),+) => {$(
        impl From<$problem> for Error {
            fn from(problem: $problem) -> Self {
                Self::$variant(problem)
            }
        }
    )+};
}

from_problem!(
    Key(KeyProblem),
    Release(ReleaseProblem),
    Publish(PublishProblem),
    Strata(StrataProblem),
    Report(ReportProblem)
);
