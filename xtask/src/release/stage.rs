//! Turns packages and changes into a signed release in an outbox: a folder that is then published.

use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use fatship_feed_gen::channel::STABLE;
use fatship_feed_gen::release::{BuiltPackage, Draft, Outbox, PlannedPackage, Site, strata};
use fatship_feed_gen::report::{AcceptedReport, VulkanReport};
use fatship_feed_gen::{Feed, PackageEntry, PublicKey, Timestamp};
use fatship_gpu::Catalog;
use fatship_packaging::Product;
use serde::Serialize;

use super::changes::{Changes, Promotion};
use super::checks;
use super::destination::Destination;
use super::installer::{self, Updaters};
use super::place::Place;
use super::{keys, prune};
use crate::evidence::{reports, support};
use crate::matrix::Matrix;
use crate::plan::Package;
use crate::term::Problem;
use crate::toolchain::install::{Network, lock};
use crate::{cache, term};

const DEFAULT_LIFETIME_DAYS: u32 = 90;
const SECONDS_PER_DAY: u64 = 86_400;

/// The feed that clients get once the release is published.
#[derive(Serialize)]
pub struct Staged {
    /// False if the published feed needs no change, in which case nothing was staged.
    pub changed: bool,
    channel: String,
    pub sequence: u64,
    version: Option<String>,
    expires_at: Timestamp,
    packages: Vec<PackageEntry>,
    #[serde(skip)]
    pub feed: Feed,
}

impl Staged {
    fn new(feed: &Feed, changed: bool) -> Self {
        Self {
            changed,
            channel: feed.channel.clone(),
            sequence: feed.sequence,
            version: feed.version.clone(),
            expires_at: feed.expires_at,
            packages: feed.entries(),
            feed: feed.clone(),
        }
    }
}

/// Drafts, checks and signs a release on one channel.
pub struct Stager<'a> {
    changes: &'a Changes,
    destination: &'a dyn Destination,
    matrix: Option<&'a Matrix>,
    pub place: Place,
    reports: Vec<AcceptedReport>,
    vulkan_reports: Vec<VulkanReport>,
    /// What building an updater may download.
    pub network: Network,
    /// Whether the project's lock file must stay as it is.
    pub is_dry_run: bool,
}

impl<'a> Stager<'a> {
    /// Checks the changes against the published feed.
    ///
    /// `project` is the matrix's folder, which may be known although the matrix is not needed.
    pub fn new(
        changes: &'a Changes,
        destination: &'a dyn Destination,
        place: Place,
        project: &Path,
        matrix: Option<&'a Matrix>,
    ) -> Result<Self> {
        let named_reports = changes.reports.as_deref();
        let stager = Self {
            changes,
            destination,
            matrix,
            place,
            reports: reports::read(named_reports, project, Matrix::catalog_or_builtin(matrix))?,
            vulkan_reports: reports::read_vulkan(named_reports, project)?,
            network: Network::default(),
            is_dry_run: false,
        };
        let site = stager.place.site()?;
        // Drafting shows whether the keys and the changes suit the published feed.
        stager.draft(&site)?;
        if let Some(matrix) = matrix {
            installer::check(matrix, &site)?;
        }
        if stager.place.keys.strata.is_none() && strata::is_published(&site) {
            let message = "this folder has a feed in Strata's format, which would go stale";
            let help = "pass --strata-key, or delete strata-feed.json to give that format up";
            return Err(Problem::new(message).help(help).into());
        }
        Ok(stager)
    }

    fn catalog(&self) -> &'a Catalog {
        Matrix::catalog_or_builtin(self.matrix)
    }

    /// Refuses if a report that a feed rests on is gone, unless that is allowed.
    fn check_reports(&self, feed: &Feed) -> Result<()> {
        if !self.changes.forget_reports {
            reports::check_none_is_lost(feed, &self.reports)?;
        }
        Ok(())
    }

    /// Drafts the next feed with the changes that need no package: keys, sequence and withdrawal.
    fn draft<'s>(&self, site: &'s Site) -> Result<Draft<'s>> {
        if let Some(live) = site.newest() {
            self.check_reports(&live.feed)?;
        }
        let channel = self.changes.channel.as_deref();
        let mut draft = Draft::new(site, channel, &self.place.keys.signing)?;
        if let Some(sibling) = self.place.sibling.as_ref().filter(|_| site.newest().is_none()) {
            draft.join(sibling)?;
        }
        draft.continue_from(self.changes.lowest_sequence.unwrap_or(0));
        // A tag becomes a folder of the outbox and a part of an address, and so has to be plain.
        let prefix = self.matrix.and_then(|matrix| matrix.product.tag_prefix.as_deref());
        if let Some(prefix) = prefix.filter(|prefix| !prefix.contains(['/', '@'])) {
            draft.set_tag_prefix(prefix);
        }
        if self.changes.allow_older {
            draft.allow_older_version();
        }
        for key in &self.changes.add_keys {
            draft.add_key(&PublicKey::load(key)?)?;
        }
        for key in &self.changes.retire_keys {
            draft.retire_key(keys::id(key)?)?;
        }
        if let Some(withdrawal) = &self.changes.withdraw {
            draft.withdraw(&withdrawal.version, &withdrawal.reason)?;
        }
        Ok(draft)
    }

    /// Refuses what can be known to fail before these packages are built.
    pub fn check_ahead(&self, product: &Product, packages: &[Package]) -> Result<()> {
        if self.place.keys.strata.is_some() {
            strata::check_version(&product.version)?;
        }
        let site = self.place.site()?;
        let mut draft = self.draft(&site)?;
        draft.discard_unpublished()?;
        draft.check_version(&product.name, &product.version, self.changes.add)?;
        let names: Vec<String> = packages.iter().map(|package| package.name.clone()).collect();
        draft.check_names(&product.version, &names, self.changes.add)?;
        if draft.version() != Some(&product.version) {
            let planned: Vec<PlannedPackage> = packages.iter().map(checks::planned).collect();
            let drops = draft.planned_drops(&planned, self.catalog());
            checks::no_drops(&drops, self.changes.allow_drop, "the feed will no longer cover")?;
        }
        Ok(())
    }

    /// Drafts the next feed with its packages and evidence, and runs every check on it.
    fn checked_draft<'s>(
        &self,
        site: &'s Site,
        packages: &'s [BuiltPackage],
        is_audited: bool,
    ) -> Result<Draft<'s>> {
        let changes = self.changes;
        let catalog = self.catalog();
        let mut draft = self.draft(site)?;
        if let Some(first) = packages.first() {
            draft.discard_unpublished()?;
            let published = draft.version().map(str::to_owned);
            draft.release(packages, changes.add)?;
            if let Some(published) = published {
                checks::announce_order(&first.manifest.product.version, &published);
            }
        }
        if let Some(promotion) = &changes.promote {
            self.promote(&mut draft, promotion)?;
        }
        if let Some(withdrawal) = &changes.withdraw {
            checks::announce_if_pruned(site, &withdrawal.version);
        }
        checks::announce_unfinished(site, &draft.entries(), packages);
        draft.update_evidence(&self.reports, catalog)?;
        let matrix_minimum = self.matrix.and_then(|matrix| matrix.evidence.minimum);
        if let Some(minimum) = changes.min_evidence.or(matrix_minimum) {
            let mut entries = draft.entries();
            if changes.promote.is_none() {
                entries
                    .retain(|entry| packages.iter().any(|built| built.manifest.name == entry.name));
            }
            checks::enough_evidence(&entries, minimum, catalog)?;
        }
        checks::announce_experimental_changes(site, &draft.entries());
        // What is published already has passed the checks of its day, which may have been fewer.
        let unpublished = checks::unpublished(packages, site);
        checks::one_commit(&unpublished, self.destination.is_tagged())?;
        if !is_audited {
            checks::audit_all(&unpublished, catalog, changes.allow_findings)?;
        }
        for file in &changes.attach {
            if !draft.attach(file)? {
                term::warn(format_args!(
                    "no package is new, so {} is not attached",
                    file.display()
                ));
            }
        }
        let allows_drop = changes.allows_drop(!packages.is_empty());
        checks::no_drops(&draft.drops(catalog), allows_drop, "the feed no longer covers")?;
        if let Some(count) = changes.keep {
            prune::announce(&draft.keep(count)?);
        }
        Ok(draft)
    }

    fn promote(&self, draft: &mut Draft, promotion: &Promotion) -> Result<()> {
        let Some(source) = &self.place.source else { return Ok(()) };
        let feed = source.site.feed_of(&promotion.version)?;
        self.check_reports(&feed)?;
        let published = draft.version().map(str::to_owned);
        for name in draft.promote(&source.site, &feed)? {
            term::warn(format_args!(
                "{name} is left behind, since the key that signed it is retired"
            ));
        }
        if published.as_ref() == Some(&promotion.version) {
            return Ok(());
        }
        term::step("Promoting", format_args!("{} from {}", promotion.version, promotion.from));
        if let Some(published) = published {
            checks::announce_order(&promotion.version, &published);
        }
        if feed.installer.is_some() {
            installer::move_to(draft, source.channel.apart.as_deref(), self.place.apart());
        }
        Ok(())
    }

    /// Writes the signed release into `outbox`, unless the published feed needs no change.
    ///
    /// `is_audited` says that this run has built the packages, and so has audited them already.
    pub fn stage(
        &self,
        packages: &[BuiltPackage],
        is_audited: bool,
        outbox: &Path,
    ) -> Result<Staged> {
        let site = self.place.site()?;
        let mut draft = self.checked_draft(&site, packages, is_audited)?;
        let scratch = cache::scratch()?;
        self.add_installer(&mut draft, !packages.is_empty(), scratch.path())?;
        let outbox = Outbox::create(outbox)?;
        let now = Timestamp::now();
        // Without a key, all that can be done is to make the feed of a killed rotation live.
        let needs_new_feed = if self.place.keys.signing.is_empty() {
            draft.differs_from_newest()
        } else {
            self.is_new_feed_requested(&site) || draft.is_changed()
        };
        if !needs_new_feed
            && let Some(live) = site.newest()
            && live.feed.expires_at > now
        {
            term::step(
                "Unchanged",
                format_args!("feed {} already has all this", live.feed.sequence),
            );
            return Ok(Staged::new(&live.feed, false));
        }
        if self.place.keys.signing.is_empty() {
            let problem = Problem::new("every key that was given has been retired");
            return Err(problem.help("sign with a key that the feed trusts").into());
        }
        let days = self.changes.lifetime_days.unwrap_or(DEFAULT_LIFETIME_DAYS);
        let lifetime = Duration::from_secs(u64::from(days) * SECONDS_PER_DAY);
        let feed = draft.finish(&outbox, &self.place.keys.signing, now, lifetime.try_into()?)?;
        if let Some(key) = &self.place.keys.strata {
            let lowest_sequence = self.changes.strata_sequence.unwrap_or(0);
            let allows_drop = self.changes.allows_drop(!packages.is_empty());
            let left_out = strata::write(&feed, &site, &outbox, key, lowest_sequence, allows_drop)?;
            for name in left_out {
                term::warn(format_args!("Strata's format cannot hold {name}"));
            }
        }
        self.write_support(&feed, &site, &outbox)?;
        announce_signed(&feed);
        installer::write_scripts(&feed, &outbox)?;
        outbox.close(&feed)?;
        Ok(Staged::new(&feed, true))
    }

    /// Without a matrix, the feed keeps the installer that it has.
    fn add_installer(&self, draft: &mut Draft, has_packages: bool, scratch: &Path) -> Result<()> {
        let Some(matrix) = self.matrix else { return Ok(()) };
        let mut lock_dir = matrix.dir.as_path();
        if self.is_dry_run {
            lock::copy_into(&lock_dir.join(lock::NAME), scratch)?;
            lock_dir = scratch;
        }
        let updaters =
            Updaters { network: self.network, lock_dir, scratch, may_replace: has_packages };
        installer::apply(matrix, draft, self.place.apart(), &updaters)
    }

    /// Whether the user has asked for something that takes a new feed even if no package has changed.
    fn is_new_feed_requested(&self, site: &Site) -> bool {
        self.changes.renew
            || self.changes.lifetime_days.is_some()
            || self.changes.strata_sequence.is_some()
            || (self.place.keys.strata.is_some() && !strata::is_published(site))
    }

    fn write_support(&self, feed: &Feed, site: &Site, outbox: &Outbox) -> Result<()> {
        let page = support::render(feed, &self.reports, &self.vulkan_reports, "", self.catalog())?;
        // A tagged release has a place of its own. In a folder no published file may change, so
        // each feed's page has the feed's number in its name.
        let stem = if self.destination.is_tagged() {
            "support".into()
        } else {
            format!("support-{}", feed.sequence)
        };
        outbox.write(&format!("{stem}.html"), page.html.as_bytes())?;
        outbox.write(&format!("{stem}.md"), page.markdown.as_bytes())?;
        if !self.destination.is_tagged() && !site.store().has("support.html")? {
            outbox.write("support.html", support::forwarder().as_bytes())?;
        }
        Ok(())
    }
}

fn announce_signed(feed: &Feed) {
    let Feed { sequence, product, expires_at, .. } = feed;
    let version = feed.version.as_deref().unwrap_or("no version");
    let packages = term::count(feed.package_count(), "package");
    let channel =
        if feed.channel == STABLE { String::new() } else { format!(" of {}", feed.channel) };
    term::step(
        "Signed",
        format_args!(
            "feed {sequence}{channel}: {product} {version}, {packages}, until {expires_at:.0}"
        ),
    );
}
