//! The changes that a release makes to a feed, beside its packages.

use std::path::PathBuf;

use fatship_feed_gen::Level;

/// What the user has asked a release to do, and the keys to do it with.
pub struct Changes {
    /// The secret keys that sign, each a file or `env:NAME`.
    pub keys: Vec<PathBuf>,
    /// Public keys that signed the published feed, if none of `keys` did.
    pub trust: Vec<PathBuf>,
    /// Public keys that may sign later feeds.
    pub add_keys: Vec<PathBuf>,
    /// Keys that may no longer sign feeds, each a public key's file or an id.
    pub retire_keys: Vec<PathBuf>,

    /// Further files to publish beside new packages.
    pub attach: Vec<PathBuf>,
    /// Whether the packages extend the published version.
    pub add: bool,
    /// Whether a card may lose its package.
    pub allow_drop: bool,
    /// Whether the version may be older than the published one.
    pub allow_older: bool,
    /// Whether an archive that fails the audit may be released.
    pub allow_findings: bool,
    pub withdraw: Option<Withdrawal>,

    pub channel: Option<String>,
    /// Whether to sign a new feed even if nothing else has changed.
    pub renew: bool,
    /// How long clients accept the new feed, if not for the default time.
    pub lifetime_days: Option<u32>,
    /// The lowest number that the new feed may have.
    pub lowest_sequence: Option<u32>,

    pub min_evidence: Option<Level>,
    /// The folder of accepted reports, if it is not the usual one.
    pub reports: Option<PathBuf>,
    /// Whether reports that the published feed rests on may be missing.
    pub forget_reports: bool,

    /// The key for Strata's own format, if that is to be written too.
    pub strata_key: Option<PathBuf>,
    /// The lowest number that the feed in Strata's format may have.
    pub strata_sequence: Option<u64>,
}

/// A published version to take back, with the reason that its users are shown.
pub struct Withdrawal {
    pub version: String,
    pub reason: String,
}

impl Changes {
    /// Whether a card may lose its package. A withdrawal on its own always allows that, since a
    /// bad version must go even if no other version covers some card.
    pub fn allows_drop(&self, has_packages: bool) -> bool {
        self.allow_drop || (self.withdraw.is_some() && !has_packages)
    }

    /// Whether these changes make a release without any package, so that nothing need be built.
    pub fn needs_no_packages(&self) -> bool {
        let changes_keys = !self.add_keys.is_empty() || !self.retire_keys.is_empty();
        !self.add && (self.renew || self.withdraw.is_some() || changes_keys)
    }
}
