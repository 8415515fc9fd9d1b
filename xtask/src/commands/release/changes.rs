//! The changes to a feed that `feed` and `release` take on the command line.

use std::path::PathBuf;

use fatship_feed_gen::Level;
use fatship_feed_gen::release::Built;

use super::destination::To;
use super::keys::Keys;
use crate::reports;

#[derive(clap::Args)]
pub struct Changes {
    #[command(flatten)]
    pub keys: Keys,
    #[command(flatten)]
    pub to: To,
    /// Another file to publish beside new packages, signed and in SHA256SUMS. May be repeated
    #[arg(long, value_name = "FILE")]
    pub attach: Vec<PathBuf>,
    /// Extend the published version: add packages, or replace some by new revisions
    #[arg(long)]
    pub add: bool,
    /// Go on although some card that the feed covers would lose its package
    #[arg(long)]
    pub allow_drop: bool,
    /// The channel of a new feed [default: stable]
    #[arg(long)]
    pub channel: Option<String>,
    /// How long clients accept the feed [default: 90]
    #[arg(long, value_name = "DAYS", value_parser = clap::value_parser!(u32).range(1..=3650))]
    pub expires: Option<u32>,
    /// The lowest number for the feed, after a site or its keys were lost
    #[arg(long, value_name = "N")]
    pub sequence: Option<u32>,
    /// Refuse unless each listed arch that is not experimental has this much [default: the matrix's `evidence.minimum`]
    #[arg(long, value_name = "same-code|reported|verified", help_heading = "Evidence")]
    pub min_evidence: Option<Level>,
    #[command(flatten)]
    pub reports: reports::Folder,
    /// Go on although reports that the published feed rests on are gone
    #[arg(long, help_heading = "Evidence")]
    pub forget_reports: bool,
    /// Sign the feed again, with a new expiry
    #[arg(long, help_heading = "Without a build")]
    pub renew: bool,
    /// Withdraw a version; if it is the current one, clients go back to the one before
    #[arg(long, value_name = "VERSION", requires = "reason", help_heading = "Without a build")]
    pub withdraw: Option<String>,
    /// Why it is withdrawn, for its users
    #[arg(long, value_name = "TEXT", requires = "withdraw", help_heading = "Without a build")]
    pub reason: Option<String>,
    /// Let this public key sign later feeds
    #[arg(long, value_name = "PUB", help_heading = "Without a build")]
    pub add_key: Vec<PathBuf>,
    /// Bar this key, given by its public file or its id, from signing later feeds
    #[arg(long, value_name = "PUB|ID", help_heading = "Without a build")]
    pub retire_key: Vec<PathBuf>,
    /// A public key that signed the published feed, if none of the signing keys did
    #[arg(long, value_name = "PUB", help_heading = "Keys")]
    pub trust: Vec<PathBuf>,
    /// Also write what Strata's own client reads, signed with this Strata key
    #[arg(long, value_name = "FILE|env:NAME", help_heading = "Strata")]
    pub strata_key: Option<PathBuf>,
    /// The lowest sequence for Strata's feed, to continue one that is published elsewhere
    #[arg(long, value_name = "N", requires = "strata_key", help_heading = "Strata")]
    pub strata_sequence: Option<u64>,
}

impl Changes {
    /// A bad version must be withdrawn whatever it alone covered.
    pub fn allows_drop(&self, packages: &[Built]) -> bool {
        self.allow_drop || (self.withdraw.is_some() && packages.is_empty())
    }

    /// Whether it changes the feed alone, unless archives are named.
    pub fn needs_no_packages(&self) -> bool {
        let keys = !self.add_key.is_empty() || !self.retire_key.is_empty();
        !self.add && (self.renew || self.withdraw.is_some() || keys)
    }
}
