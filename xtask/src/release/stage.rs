//! Turns packages and changes into a signed release in an outbox.

use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use fatship_feed_gen::release::{BuiltPackage, Draft, Outbox, SecretKey, Site, strata};
use fatship_feed_gen::report::AcceptedReport;
use fatship_feed_gen::{Feed, KeyId, PackageEntry, PublicKey, Timestamp};
use fatship_gpu::Catalog;
use fatship_packaging::Product;
use serde::Serialize;

use super::changes::Changes;
use super::checks;
use super::destination::{Connection, Destination};
use super::keys;
use crate::evidence::{reports, support};
use crate::matrix::Matrix;
use crate::term;
use crate::term::{Problem, Problems};

#[derive(Serialize)]
pub struct Staged {
    /// False if the published feed already says it all.
    pub changed: bool,
    pub sequence: u64,
    version: Option<String>,
    expires_at: Timestamp,
    packages: Vec<PackageEntry>,
    #[serde(skip)]
    pub feed: Feed,
}

/// The keys, opened and checked against the published feed.
pub struct Stager<'a> {
    changes: &'a Changes,
    pub keys: Vec<SecretKey>,
    trusted: Vec<PublicKey>,
    strata: Option<strata::Key>,
    destination: &'a dyn Destination,
    pub connection: Box<dyn Connection>,
    matrix: Option<&'a Matrix>,
    reports: Vec<AcceptedReport>,
}

impl<'a> Stager<'a> {
    /// `project` is the matrix's folder, which may be known although the matrix is not needed.
    pub fn new(
        changes: &'a Changes,
        destination: &'a dyn Destination,
        project: &Path,
        matrix: Option<&'a Matrix>,
    ) -> Result<Self> {
        let trusted =
            changes.trust.iter().map(|key| PublicKey::load(key)).collect::<Result<_, _>>()?;
        let strata = changes.strata_key.as_deref().map(keys::load_strata).transpose()?;
        if strata.is_some() {
            destination.check_takes_strata()?;
        }
        if let Some(file) = changes.attach.iter().find(|file| !file.is_file()) {
            return Err(Problem::new(format!("--attach: {} is not a file", file.display())).into());
        }
        let keys = keys::load(&changes.keys)?;
        let connection = destination.connect(changes.withdraw.is_some())?;
        let mut stager = Self {
            changes,
            keys,
            trusted,
            strata,
            destination,
            connection,
            matrix,
            reports: Vec::new(),
        };
        let site = stager.site()?;
        stager.reports = reports::read(changes.reports.as_deref(), project, stager.catalog())?;
        // Drafting shows whether the keys and the changes suit the published feed.
        stager.draft(&site)?;
        if stager.strata.is_none() && strata::is_published(&site) {
            let message = "this folder has a feed in Strata's format, which would go stale";
            let help = "pass --strata-key, or delete strata-feed.json to give that format up";
            return Err(Problem::new(message).help(help).into());
        }
        Ok(stager)
    }

    fn catalog(&self) -> &'a Catalog {
        Matrix::catalog_or_builtin(self.matrix)
    }

    fn site(&self) -> Result<Site> {
        self.connection.site(&self.keys, &self.trusted)
    }

    /// Reads again what is published, after a build that may have taken hours.
    pub fn reconnect(&mut self) -> Result<()> {
        self.connection = self.destination.connect(self.changes.withdraw.is_some())?;
        Ok(())
    }

    fn draft<'s>(&self, site: &'s Site) -> Result<Draft<'s>> {
        if let Some(live) = site.newest().filter(|_| !self.changes.forget_reports) {
            reports::check_none_is_lost(&live.feed, &self.reports)?;
        }
        let mut draft = Draft::new(site, self.changes.channel.as_deref(), &self.keys)?;
        draft.continue_from(self.changes.lowest_sequence.unwrap_or(0));
        for key in &self.changes.add_keys {
            draft.add_key(&PublicKey::load(key)?)?;
        }
        for key in &self.changes.retire_keys {
            let id =
                key.to_str().filter(|_| !key.exists()).and_then(|text| text.parse::<KeyId>().ok());
            draft.retire_key(id.map_or_else(|| PublicKey::load(key).map(|key| key.id()), Ok)?)?;
        }
        if let Some(withdrawal) = &self.changes.withdraw {
            draft.withdraw(&withdrawal.version, &withdrawal.reason)?;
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
        packages: &'s [BuiltPackage],
        audited: bool,
    ) -> Result<Draft<'s>> {
        let (changes, catalog) = (self.changes, self.catalog());
        let mut draft = self.draft(site)?;
        if !packages.is_empty() {
            draft.release(packages, changes.add)?;
        }
        draft.update_evidence(&self.reports, catalog)?;
        let in_matrix = self.matrix.and_then(|matrix| matrix.evidence.minimum);
        if let Some(minimum) = changes.min_evidence.or(in_matrix) {
            checks::enough_evidence(&draft.entries(), packages, minimum, catalog)?;
        }
        checks::announce_trials(site, &draft.entries());
        if self.destination.is_tagged() {
            let new = checks::new_ones(packages, site);
            checks::one_commit(&new)?;
            checks::audited(if audited { &[] } else { &new }, catalog)?;
        }
        for file in &changes.attach {
            if !draft.attach(file)? {
                term::warn(format_args!(
                    "no package is new, so {} is not attached",
                    file.display()
                ));
            }
        }
        let drops = draft.drops(catalog);
        if !changes.allows_drop(!packages.is_empty()) {
            let problem = |lost| {
                Problem::new(format!("this release would drop {lost}"))
                    .help("build those too, or pass --allow-drop")
            };
            Problems::check(drops.iter().map(problem).collect())?;
        }
        drops.iter().for_each(|lost| term::warn(format_args!("the feed no longer covers {lost}")));
        Ok(draft)
    }

    /// `audited` says that this run has built the packages.
    pub fn stage(&self, packages: &[BuiltPackage], audited: bool, outbox: &Path) -> Result<Staged> {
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
            || changes.lifetime_days.is_some()
            || changes.strata_sequence.is_some()
            || (self.strata.is_some() && !strata::is_published(&site));
        if let Some(live) =
            site.newest().filter(|live| !draft.is_changed() && !asked && live.feed.expires_at > now)
        {
            term::step(
                "Unchanged",
                format_args!("feed {} already has all this", live.feed.sequence),
            );
            return Ok(staged(&live.feed, false));
        }
        let lifetime = Duration::from_secs(u64::from(changes.lifetime_days.unwrap_or(90)) * 86_400);
        let feed = draft.finish(&outbox, &self.keys, now, lifetime.try_into()?)?;
        if let Some(key) = &self.strata {
            for name in strata::write(
                &feed,
                &site,
                &outbox,
                key,
                changes.strata_sequence.unwrap_or(0),
                changes.allows_drop(!packages.is_empty()),
            )? {
                term::warn(format_args!("Strata's format cannot hold {name}"));
            }
        }
        self.write_support(&feed, &site, &outbox)?;
        outbox.close(&feed)?;
        let version = feed.version.as_deref().unwrap_or("no version");
        term::step(
            "Signed",
            format_args!(
                "feed {}: {} {version}, {}, until {:.0}",
                feed.sequence,
                feed.product,
                term::count(feed.package_count(), "package"),
                feed.expires_at
            ),
        );
        Ok(staged(&feed, true))
    }

    fn write_support(&self, feed: &Feed, site: &Site, outbox: &Outbox) -> Result<()> {
        let page = support::render(feed, &self.reports, "", self.catalog())?;
        // Under tags each feed has a place of its own. In a folder, no published file may change.
        let stem = if self.destination.is_tagged() {
            "support".into()
        } else {
            format!("support-{}", feed.sequence)
        };
        outbox.write(&format!("{stem}.html"), page.html.as_bytes())?;
        outbox.write(&format!("{stem}.md"), page.markdown.as_bytes())?;
        if !self.destination.is_tagged() && !site.path("support.html").exists() {
            outbox.write("support.html", support::forwarder().as_bytes())?;
        }
        Ok(())
    }
}
