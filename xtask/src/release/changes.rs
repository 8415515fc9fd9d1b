//! The changes that a release makes to a feed, beside its packages.

use std::path::PathBuf;

use fatship_feed_gen::Level;

/// What the user has asked a release to do, and the keys to do it with.
#[derive(Clone, Default)]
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
    pub promote: Option<Promotion>,
    /// How many versions stay published, if the others are to be removed.
    pub keep: Option<usize>,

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
#[derive(Clone)]
pub struct Withdrawal {
    pub version: String,
    pub reason: String,
}

/// A version to take from another channel.
#[derive(Clone)]
pub struct Promotion {
    pub version: String,
    pub from: String,
}

impl Changes {
    /// Whether a card may lose its package. A withdrawal on its own always allows that, since a
    /// bad version must go even if no other version covers some card.
    pub fn allows_drop(&self, has_packages: bool) -> bool {
        self.allow_drop || (self.withdraw.is_some() && !has_packages)
    }

    /// Whether these changes make a release without any package, so that nothing need be built.
    pub fn needs_no_packages(&self) -> bool {
        let moves_version = self.withdraw.is_some() || self.promote.is_some();
        !self.add && (self.renew || moves_version || self.changes_keys())
    }

    pub fn changes_keys(&self) -> bool {
        !self.add_keys.is_empty() || !self.retire_keys.is_empty()
    }

    /// Whether drafting reads earlier feeds than the newest.
    pub fn needs_history(&self) -> bool {
        self.withdraw.is_some() || self.keep.is_some()
    }

    /// What of these changes is for a whole place, as changes to another of its channels.
    pub fn for_other_channel(&self, channel: &str) -> Self {
        Self {
            add_keys: self.add_keys.clone(),
            retire_keys: self.retire_keys.clone(),
            channel: Some(channel.to_owned()),
            renew: self.renew,
            lifetime_days: self.lifetime_days,
            reports: self.reports.clone(),
            forget_reports: self.forget_reports,
            ..Self::default()
        }
    }
}
