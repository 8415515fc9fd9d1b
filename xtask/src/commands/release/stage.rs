//! From the command line's changes to a signed release in an outbox.

use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use fatship_feed_gen::release::{Built, Draft, Outbox, SecretKey, Site, strata};
use fatship_feed_gen::report::Filed;
use fatship_feed_gen::{Entry, Feed, KeyId, PublicKey, Timestamp};
use fatship_gpu::Catalog;
use fatship_packaging::Product;
use serde::Serialize;

use super::changes::Changes;
use super::checks;
use super::destination::Destination;
use super::keys::strata_key;
use crate::matrix::Matrix;
use crate::problem::{Problem, Problems};
use crate::{reports, support, ui};

#[derive(Serialize)]
pub struct Staged {
    /// False if the published feed already says it all.
    pub changed: bool,
    pub sequence: u64,
    version: Option<String>,
    expires_at: Timestamp,
    packages: Vec<Entry>,
    #[serde(skip)]
    pub feed: Feed,
}

/// The keys, opened and checked against the published feed.
pub struct Stager<'a> {
    changes: &'a Changes,
    pub keys: Vec<SecretKey>,
    trusted: Vec<PublicKey>,
    strata: Option<strata::Key>,
    pub destination: Destination,
    matrix: Option<&'a Matrix>,
    reports: Vec<Filed>,
}

impl<'a> Stager<'a> {
    /// `project` is the matrix's folder, which may be known although the matrix is not needed.
    pub fn new(changes: &'a Changes, project: &Path, matrix: Option<&'a Matrix>) -> Result<Self> {
        let trusted =
            changes.trust.iter().map(|key| PublicKey::load(key)).collect::<Result<_, _>>()?;
        let strata = changes.strata_key.as_deref().map(strata_key).transpose()?;
        if strata.is_some() && changes.to.repository()?.is_some() {
            let problem = Problem::new(
                "Strata's format replaces its files, which a GitHub release cannot do in one step",
            );
            return Err(problem
                .help("publish that format to a folder, such as one for GitHub Pages")
                .into());
        }
        if let Some(file) = changes.attach.iter().find(|file| !file.is_file()) {
            return Err(Problem::new(format!("--attach: {} is not a file", file.display())).into());
        }
        let keys = changes.keys.load()?;
        let destination = changes.to.open(changes.withdraw.is_some())?;
        let mut stager =
            Self { changes, keys, trusted, strata, destination, matrix, reports: Vec::new() };
        let site = stager.site()?;
        stager.reports = changes.reports.read(project, stager.catalog())?;
        stager.draft(&site)?;
        if stager.strata.is_none() && strata::is_published(&site) {
            let problem =
                Problem::new("this folder has a feed in Strata's format, which would go stale");
            return Err(problem
                .help("pass --strata-key, or delete strata-feed.json to give that format up")
                .into());
        }
        Ok(stager)
    }

    fn catalog(&self) -> &'a Catalog {
        self.matrix.map_or(Catalog::builtin(), |matrix| &matrix.catalog)
    }

    fn site(&self) -> Result<Site> {
        self.destination.site(&self.keys, &self.trusted)
    }

    /// Reads again what is published, after a build that may have taken hours.
    pub fn refresh(&mut self) -> Result<()> {
        self.destination = self.changes.to.open(self.changes.withdraw.is_some())?;
        Ok(())
    }

    fn draft<'s>(&self, site: &'s Site) -> Result<Draft<'s>> {
        if let Some(live) = site.newest().filter(|_| !self.changes.forget_reports) {
            reports::check_none_is_lost(&live.feed, &self.reports)?;
        }
        let mut draft = Draft::new(site, self.changes.channel.as_deref(), &self.keys)?;
        draft.continue_from(self.changes.sequence.unwrap_or(0));
        for key in &self.changes.add_key {
            draft.add_key(&PublicKey::load(key)?)?;
        }
        for key in &self.changes.retire_key {
            let id =
                key.to_str().filter(|_| !key.exists()).and_then(|text| text.parse::<KeyId>().ok());
            draft.retire_key(id.map_or_else(|| PublicKey::load(key).map(|key| key.id()), Ok)?)?;
        }
        if let (Some(version), Some(reason)) = (&self.changes.withdraw, &self.changes.reason) {
            draft.withdraw(version, reason)?;
        }
        Ok(draft)
    }

    /// Refuses what can be known to fail before the packages of these names are built.
    pub fn check_ahead(&self, product: &Product, names: &[String]) -> Result<()> {
        self.strata.iter().try_for_each(|_| strata::check_version(&product.version))?;
        let site = self.site()?;
        let draft = self.draft(&site)?;
        draft.check_version(&product.name, &product.version, self.changes.add)?;
        Ok(draft.check_names(&product.version, names, self.changes.add)?)
    }

    /// The next feed, if it passes every check.
    fn decide<'s>(
        &self,
        site: &'s Site,
        packages: &'s [Built],
        audited: bool,
    ) -> Result<Draft<'s>> {
        let (changes, catalog) = (self.changes, self.catalog());
        let mut draft = self.draft(site)?;
        if !packages.is_empty() {
            draft.release(packages, changes.add)?;
        }
        draft.weigh(&self.reports, catalog)?;
        let in_matrix = self.matrix.and_then(|matrix| matrix.evidence.minimum);
        if let Some(minimum) = changes.min_evidence.or(in_matrix) {
            checks::enough_evidence(&draft.entries(), packages, minimum, catalog)?;
        }
        checks::announce_trials(site, &draft.entries());
        if self.destination.is_github() {
            let new = checks::new_ones(packages, site);
            checks::one_commit(&new)?;
            checks::audited(if audited { &[] } else { &new }, catalog)?;
        }
        for file in &changes.attach {
            if !draft.attach(file)? {
                ui::warn(format_args!("no package is new, so {} is not attached", file.display()));
            }
        }
        let drops = draft.drops(catalog);
        if !changes.allows_drop(packages) {
            let problem = |lost| {
                Problem::new(format!("this release would drop {lost}"))
                    .help("build those too, or pass --allow-drop")
            };
            Problems::check(drops.iter().map(problem).collect())?;
        }
        drops.iter().for_each(|lost| ui::warn(format_args!("the feed no longer covers {lost}")));
        Ok(draft)
    }

    /// `audited` says that this run has built the packages.
    pub fn stage(&self, packages: &[Built], audited: bool, outbox: &Path) -> Result<Staged> {
        let (site, changes) = (self.site()?, self.changes);
        let draft = self.decide(&site, packages, audited)?;
        let outbox = Outbox::create(outbox)?;
        let staged = |feed: &Feed, changed| Staged {
            changed,
            sequence: feed.sequence,
            version: feed.version.clone(),
            expires_at: feed.expires_at,
            packages: feed.entries(),
            feed: feed.clone(),
        };
        let now = Timestamp::now();
        let asked = changes.renew
            || changes.expires.is_some()
            || changes.strata_sequence.is_some()
            || (self.strata.is_some() && !strata::is_published(&site));
        if let Some(live) =
            site.newest().filter(|live| !draft.is_changed() && !asked && live.feed.expires_at > now)
        {
            ui::step("Unchanged", format_args!("feed {} already has all this", live.feed.sequence));
            return Ok(staged(&live.feed, false));
        }
        let lifetime = Duration::from_secs(u64::from(changes.expires.unwrap_or(90)) * 86_400);
        let feed = draft.finish(&outbox, &self.keys, now, lifetime.try_into()?)?;
        if let Some(key) = &self.strata {
            for name in strata::write(
                &feed,
                &site,
                &outbox,
                key,
                changes.strata_sequence.unwrap_or(0),
                changes.allows_drop(packages),
            )? {
                ui::warn(format_args!("Strata's format cannot hold {name}"));
            }
        }
        self.write_support(&feed, &site, &outbox)?;
        outbox.close(&feed)?;
        let version = feed.version.as_deref().unwrap_or("no version");
        ui::step(
            "Signed",
            format_args!(
                "feed {}: {} {version}, {}, until {:.0}",
                feed.sequence,
                feed.product,
                ui::count(feed.package_count(), "package"),
                feed.expires_at
            ),
        );
        Ok(staged(&feed, true))
    }

    fn write_support(&self, feed: &Feed, site: &Site, outbox: &Outbox) -> Result<()> {
        let page = support::render(feed, &self.reports, "", self.catalog())?;
        // On GitHub each feed has a release of its own. In a folder, no published file may change.
        let stem = if self.destination.is_github() {
            "support".into()
        } else {
            format!("support-{}", feed.sequence)
        };
        outbox.write(&format!("{stem}.html"), page.html.as_bytes())?;
        outbox.write(&format!("{stem}.md"), page.markdown.as_bytes())?;
        if !self.destination.is_github() && !site.path("support.html").exists() {
            outbox.write("support.html", support::forwarder().as_bytes())?;
        }
        Ok(())
    }
}
