//! The flags that `release` shares with its steps.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use fatship_feed_gen::Level;
use fatship_feed_gen::channel::{NIGHTLY, STABLE};

use crate::cli::options::ReportsArgs;
use crate::matrix::Matrix;
use crate::release::destination::{self, Destination, RetryPolicy};
use crate::release::notes::Notes;
use crate::release::{Changes, Promotion, Withdrawal};

#[derive(clap::Args)]
pub struct KeyArgs {
    /// A secret key: its file, or env:NAME for a variable that holds its content. May be repeated
    /// [default: env:FATSHIP_KEY]
    #[arg(long, value_name = "FILE|env:NAME")]
    pub key: Vec<PathBuf>,
}

#[derive(clap::Args)]
pub struct DestinationArgs {
    /// The folder that is served; a bucket, with credentials in the AWS_ variables; or a repository, with a token in GITHUB_TOKEN
    #[arg(long, value_name = "DIR|s3://BUCKET/PREFIX|github:OWNER/REPO")]
    pub to: PathBuf,
    /// How often a request that fails is made again
    #[arg(long, value_name = "N", default_value_t = RetryPolicy::default().retries, help_heading = "GitHub and S3")]
    retries: u32,
    /// How long a request may move no byte
    #[arg(long, value_name = "SECONDS", default_value_t = RetryPolicy::default().stall_timeout.as_secs() as u32, help_heading = "GitHub and S3", value_parser = clap::value_parser!(u32).range(1..))]
    stall: u32,
}

impl DestinationArgs {
    pub fn destination(&self) -> Result<Box<dyn Destination>> {
        let stall_timeout = Duration::from_secs(self.stall.into());
        destination::parse(&self.to, RetryPolicy { retries: self.retries, stall_timeout })
    }
}

#[derive(clap::Args)]
pub struct SendArgs {
    /// Make every check and show each action, but publish nothing
    #[arg(long)]
    pub dry_run: bool,
    /// A tera template for the release notes [default: release-notes.tera beside the matrix, if it is there]
    #[arg(long, value_name = "FILE", help_heading = "GitHub")]
    notes: Option<PathBuf>,
}

impl SendArgs {
    pub fn notes(&self, project: &Path, matrix: Option<&Matrix>) -> Result<Notes> {
        Notes::load(self.notes.as_deref(), project, Matrix::catalog_or_builtin(matrix))
    }
}

#[derive(clap::Args)]
pub struct ChangeArgs {
    #[command(flatten)]
    keys: KeyArgs,
    #[command(flatten)]
    pub to: DestinationArgs,
    /// Another file to publish beside new packages, signed and in SHA256SUMS. May be repeated
    #[arg(long, value_name = "FILE")]
    attach: Vec<PathBuf>,
    /// Extend the published version: add packages, or replace some by new revisions
    #[arg(long)]
    add: bool,
    /// Go on although some card that the feed covers would lose its package
    #[arg(long)]
    allow_drop: bool,
    /// Go on although the version is older than the published one, so that clients go back to it
    #[arg(long)]
    allow_older: bool,
    /// Go on although the audit finds fault with an archive that was built before
    #[arg(long)]
    allow_findings: bool,
    /// The channel to release on [default: the one at the top, which is usually stable; for a `release` that renews or changes keys, every channel]
    #[arg(long)]
    channel: Option<String>,
    /// How long clients accept the feed [default: 90]
    #[arg(long, value_name = "DAYS", value_parser = clap::value_parser!(u32).range(1..=3650))]
    expires: Option<u32>,
    /// The lowest number for the feed, after a site or its keys were lost
    #[arg(long, value_name = "N")]
    sequence: Option<u32>,
    /// Refuse unless each listed arch that is not experimental has this much [default: the matrix's `evidence.minimum`]
    #[arg(long, value_name = "same-code|reported|verified", help_heading = "Evidence")]
    min_evidence: Option<Level>,
    #[command(flatten)]
    reports: ReportsArgs,
    /// Go on although reports that the published feed rests on are gone
    #[arg(long, help_heading = "Evidence")]
    forget_reports: bool,
    /// Sign the feed again, with a new expiry
    #[arg(long, help_heading = "Without a build")]
    renew: bool,
    /// Withdraw a version; if it is the current one, clients go back to the one before
    #[arg(long, value_name = "VERSION", requires = "reason", help_heading = "Without a build")]
    withdraw: Option<String>,
    /// Why it is withdrawn, for its users
    #[arg(long, value_name = "TEXT", requires = "withdraw", help_heading = "Without a build")]
    reason: Option<String>,
    /// Release a version that another channel has, with the same bytes and its evidence
    #[arg(long, value_name = "VERSION", conflicts_with_all = ["add", "attach", "withdraw", "archives"], help_heading = "Without a build")]
    promote: Option<String>,
    /// The channel to promote it from [default: nightly]
    #[arg(long, value_name = "CHANNEL", requires = "promote", help_heading = "Without a build")]
    from: Option<String>,
    /// Let this public key sign later feeds
    #[arg(long, value_name = "PUB", help_heading = "Without a build")]
    add_key: Vec<PathBuf>,
    /// Bar this key, given by its public file or its id, from signing later feeds
    #[arg(long, value_name = "PUB|ID", help_heading = "Without a build")]
    retire_key: Vec<PathBuf>,
    /// A public key that signed the published feed, if none of the signing keys did
    #[arg(long, value_name = "PUB", help_heading = "Keys")]
    trust: Vec<PathBuf>,
    /// Also write what Strata's own client reads, signed with this Strata key
    #[arg(long, value_name = "FILE|env:NAME", help_heading = "Strata")]
    strata_key: Option<PathBuf>,
    /// The lowest sequence for Strata's feed, to continue one that is published elsewhere
    #[arg(long, value_name = "N", requires = "strata_key", help_heading = "Strata")]
    strata_sequence: Option<u64>,
}

impl ChangeArgs {
    pub fn changes(&self) -> Changes {
        let withdrawal = self.withdraw.clone().zip(self.reason.clone());
        let from = self.from.clone().unwrap_or(NIGHTLY.to_owned());
        // Without this, the channel would be the top's, which may be the one to promote from.
        let promoted_to = self.promote.is_some().then(|| STABLE.to_owned());
        Changes {
            keys: self.keys.key.clone(),
            trust: self.trust.clone(),
            add_keys: self.add_key.clone(),
            retire_keys: self.retire_key.clone(),
            attach: self.attach.clone(),
            add: self.add,
            allow_drop: self.allow_drop,
            allow_older: self.allow_older,
            allow_findings: self.allow_findings,
            withdraw: withdrawal.map(|(version, reason)| Withdrawal { version, reason }),
            promote: self.promote.clone().map(|version| Promotion { version, from }),
            keep: None,
            channel: self.channel.clone().or(promoted_to),
            renew: self.renew,
            lifetime_days: self.expires,
            lowest_sequence: self.sequence,
            min_evidence: self.min_evidence,
            reports: self.reports.reports.clone(),
            forget_reports: self.forget_reports,
            strata_key: self.strata_key.clone(),
            strata_sequence: self.strata_sequence,
        }
    }
}
