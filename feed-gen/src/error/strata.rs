//! Refusals that concern Strata's format.

use std::path::PathBuf;

use fatship_gpu::join;

/// Why a release cannot be written in Strata's format. It displays without its fix.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum StrataProblem {
    /// The text is not a secret key in Strata's format.
    #[error("{name} is not a secret Strata key")]
    NotSecretKey {
        /// The key's file or variable.
        name: String,
    },
    /// The secret and the public half in a key's file do not belong together.
    #[error("in {name}, `seed` does not belong to `public` and `key_id`")]
    DamagedKey {
        /// The key's file or variable.
        name: String,
    },
    /// Strata's client would refuse a feed that has this version.
    #[error("Strata takes no version such as {version}")]
    UnsupportedVersion {
        /// The version to release.
        version: String,
    },
    /// The new feed would lack something that the published one serves.
    #[error("{feed} would drop {}", join(.lost))]
    WouldDrop {
        /// The feed's file name.
        feed: String,
        /// Each arch or backend that would be lost, with its platform.
        lost: Vec<String>,
    },
    /// The new feed would be larger than Strata's client accepts.
    #[error("{feed} would be over Strata's limit of 8 MiB")]
    FeedTooLarge {
        /// The feed's file name.
        feed: String,
    },
    /// The published feed has members that would be carried over, and this key has not signed it.
    #[error("{feed} lists more than engines, and Strata key {key_id} has not signed it")]
    FeedNotSignedByKey {
        /// The feed's file name.
        feed: String,
        /// The key that was given to sign with.
        key_id: String,
    },
    /// A published Strata archive was not made with this key.
    #[error("{url} was not signed by Strata key {key_id}")]
    ArchiveNotSignedByKey {
        /// The archive's place on the site.
        url: String,
        /// The key that was given to sign with.
        key_id: String,
    },
    /// The archive to repack does not have the hash that the feed gives.
    #[error("{} is not the archive that the feed lists", .path.display())]
    ArchiveChanged {
        /// The archive.
        path: PathBuf,
    },
    /// The package has no program in its top folder.
    #[error("{package} has no program at its root, which Strata would start as {entrypoint}")]
    NoProgram {
        /// The package's name.
        package: String,
        /// The file name that Strata starts.
        entrypoint: String,
    },
    /// The package has a `BUILD.json` of its own, to which no library folder can be added.
    #[error("the BUILD.json of {package} is not a JSON object whose `lib_dirs` is a list")]
    InvalidBuildJson {
        /// The package's name.
        package: String,
    },
}

impl StrataProblem {
    pub(super) fn fix(&self) -> &'static str {
        match self {
            Self::NotSecretKey { .. } => "give the JSON file that has `alg` and `seed`",
            Self::DamagedKey { .. } => "restore it from a backup",
            Self::UnsupportedVersion { .. } => "use three or four numbers, with no suffix",
            Self::WouldDrop { .. } => "build those too, or pass --allow-drop",
            Self::FeedTooLarge { .. } => "publish fewer packages",
            Self::FeedNotSignedByKey { .. } => {
                "restore it and its .sig, or give the key that signed it"
            }
            Self::ArchiveNotSignedByKey { .. } => "change that key only with a new version",
            Self::ArchiveChanged { .. } => "restore it",
            Self::NoProgram { .. } => "put the main program there",
            Self::InvalidBuildJson { .. } => "correct it, or leave it out and fatship writes one",
        }
    }
}
