//! Refusals that concern minisign keys. None of them quotes a key file.

use fatship_gpu::join;

use crate::KeyId;

/// Why a key cannot be read, or cannot be used as asked. It displays without its fix.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum KeyProblem {
    /// A long text was given that is neither a public key nor the path of a file.
    #[error("that is not a public key or its file")]
    NotPublicKey,
    /// The text is not a secret key.
    #[error("{name} is not a secret minisign key")]
    NotSecretKey {
        /// The key's file or variable.
        name: String,
    },
    /// The password does not decrypt the secret key.
    #[error("the password does not open {name}")]
    WrongPassword {
        /// The key's file or variable.
        name: String,
    },
    /// The secret key makes signatures that its own public half rejects.
    #[error("{name} is damaged")]
    Damaged {
        /// The key's file or variable.
        name: String,
    },
    /// A retired key was to be added to the feed again.
    #[error("key {key} has been retired, and clients will never trust it again")]
    AddingRetired {
        /// The retired key.
        key: KeyId,
    },
    /// A retired key was given to sign with.
    #[error("key {key} has been retired")]
    SigningWithRetired {
        /// The retired key.
        key: KeyId,
    },
    /// A key was to be retired that the feed does not list.
    #[error("key {key} is not one of the feed's")]
    RetiringUnknown {
        /// The key that was to be retired.
        key: KeyId,
        /// The keys that the feed lists.
        trusted: Vec<KeyId>,
    },
    /// The feed's only key was to be retired.
    #[error("without key {key}, nobody could sign another feed")]
    RetiringLast {
        /// The key that was to be retired.
        key: KeyId,
    },
    /// The published feed is signed by a key that the publisher has not named.
    #[error("the feed in {site} is signed by key {signer}, and not by {}", join(.signing_keys))]
    FeedSignedByOther {
        /// The folder or repository that has the feed.
        site: String,
        /// The key that signed the published feed.
        signer: KeyId,
        /// The keys that were given to sign with.
        signing_keys: Vec<KeyId>,
    },
    /// Clients trust none of the keys that were given to sign with.
    #[error(
        "clients trust {}, and would refuse a feed signed by {}",
        join(.trusted),
        join(.signing_keys)
    )]
    NotTrustedByClients {
        /// The keys that the published feed lists.
        trusted: Vec<KeyId>,
        /// The keys that were given to sign with.
        signing_keys: Vec<KeyId>,
    },
}

impl KeyProblem {
    pub(super) fn fix(&self) -> String {
        let fix = match self {
            Self::NotPublicKey => "give the .pub file",
            Self::NotSecretKey { .. } => {
                "give the .key file that `fatship keygen` or `minisign -G` made"
            }
            Self::WrongPassword { .. } => "check the password",
            Self::Damaged { .. } => "restore it from a backup",
            Self::AddingRetired { .. } => "make a new key",
            Self::SigningWithRetired { .. } => "sign without it",
            Self::RetiringUnknown { trusted, .. } => &format!("its keys are {}", join(trusted)),
            Self::RetiringLast { .. } => "add its successor in the same step",
            Self::FeedSignedByOther { .. } => {
                "sign with both keys, so that clients learn the new one; \
                 if they already have, pass the old public key with --trust"
            }
            Self::NotTrustedByClients { .. } => "sign with a key that they trust as well",
        };
        fix.to_owned()
    }
}
