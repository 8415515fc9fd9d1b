//! Release notes: what changed, and which download is for which card.
#![cfg_attr(not(feature = "github"), expect(dead_code, reason = "only GitHub shows notes"))]

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;
use fatship_feed_gen::release::StagedRelease;
use fatship_feed_gen::{Feed, PackageEntry, channel};
use fatship_gpu::{ArchInfo, Catalog, Platform, join};
use serde_json::{Value, json};

use crate::installer::scripts;
use crate::term;
use crate::term::Problem;
use crate::util::files;
use crate::util::template::{Language, Template};

/// The template that is used if it stands beside the matrix.
const OWN_FILE: &str = "release-notes.tera";
const BUILT_IN: &str = include_str!("../../templates/release-notes.tera");
const MAX_TEMPLATE: u64 = 1 << 20;
const MAX_CHARACTERS: usize = 125_000;

/// The template for release notes, with the catalog that names the cards in them.
pub struct Notes {
    template: Template,
    catalog: Catalog,
}

impl Notes {
    /// Reads the named template, or else the project's own, or else the built-in one.
    pub fn load(named: Option<&Path>, project: &Path, catalog: &Catalog) -> Result<Self> {
        let own = project.join(OWN_FILE);
        let file = named.or(own.exists().then_some(&own));
        let text = file.map(|file| files::read_text(file, MAX_TEMPLATE)).transpose()?;
        let name = file.map_or(OWN_FILE.to_owned(), |file| file.display().to_string());
        let template =
            Template::parse(&name, text.as_deref().unwrap_or(BUILT_IN), Language::Markdown)?;
        Ok(Self { template, catalog: catalog.clone() })
    }

    pub fn render(
        &self,
        staged: &StagedRelease,
        repository: &str,
        repository_url: &str,
        apart: Option<&str>,
    ) -> Result<String> {
        let feed = &staged.signed.feed;
        let previous = staged.previous.as_ref();
        let before = previous.map(Feed::entries).unwrap_or_default();
        let mut entries = feed.entries();
        entries.sort_by(|a, b| a.name.cmp(&b.name));
        let packages: Vec<Value> =
            entries.iter().map(|entry| package_values(entry, &self.catalog)).collect();
        let files = match apart {
            Some(_) => format!("download/{}", channel::feed_tag(apart, feed.sequence)),
            None => "latest/download".to_owned(),
        };
        let text = self.template.render(&json!({
            "product": feed.product,
            "version": feed.version,
            "previous_version": previous.and_then(|feed| feed.version.as_ref()),
            "channel": feed.channel,
            "support_url": format!("{repository_url}/releases/{files}/support.html"),
            "sequence": feed.sequence,
            "expires": feed.expires_at.strftime("%F").to_string(),
            "repository": repository,
            "repository_url": repository_url,
            "keys": feed.keys.trusted,
            "changes": changes(feed, previous, &entries, &before, &self.catalog),
            "packages": packages,
            "installer": scripts::lines(feed),
        }))?;
        if text.chars().count() > MAX_CHARACTERS {
            let problem = Problem::new(format!(
                "the release notes are over GitHub's limit of {MAX_CHARACTERS} characters"
            ));
            return Err(problem.help("pass a shorter template with --notes").into());
        }
        Ok(text)
    }
}

/// The chips that a package has code for.
fn served_chips<'a>(
    entry: &PackageEntry,
    catalog: &'a Catalog,
) -> impl Iterator<Item = &'a ArchInfo> {
    let runs = move |info: &&ArchInfo| {
        entry.images.iter().any(|image| catalog.runs(image, &info.name.clone().into()).is_ok())
    };
    catalog
        .archs()
        .iter()
        .filter(|info| !info.is_generic() && info.occurs_on(entry.platform))
        .filter(runs)
}

/// The cards that a package serves. A series stands for its cards if all of them are served.
fn served_cards(entry: &PackageEntry, catalog: &Catalog) -> Vec<String> {
    let chips: Vec<&ArchInfo> = served_chips(entry, catalog).collect();
    let all_series: BTreeSet<&String> = chips.iter().flat_map(|info| info.cards.keys()).collect();
    let mut cards = Vec::new();
    for series in all_series {
        let members = catalog.archs().iter().filter_map(|info| info.cards.get(series)).flatten();
        let served: Vec<&String> =
            chips.iter().filter_map(|info| info.cards.get(series)).flatten().collect();
        if served.len() > 1 && served.len() == members.count() {
            cards.push(format!("{series} series"));
        } else {
            cards.extend(served.into_iter().cloned());
        }
    }
    cards
}

/// What the template is told of one package.
fn package_values(entry: &PackageEntry, catalog: &Catalog) -> Value {
    let unpromoted = entry.experimental.iter().filter(|(_, trial)| !trial.promoted);
    let experimental: Vec<_> = unpromoted.map(|(arch, _)| arch).collect();
    json!({
        "name": entry.name,
        "platform": entry.platform,
        "backend": entry.backend,
        "revision": entry.revision,
        "archs": entry.archs,
        "experimental": experimental,
        "cards": served_cards(entry, catalog),
        "driver": entry.images.iter().filter_map(|image| image.min_driver.as_ref()).min(),
        "needs": entry.needs(),
        "evidence": entry.evidence,
        "url": entry.url,
        "size": term::size(entry.size),
        "sha256": entry.sha256,
    })
}

/// A sentence for each difference from the feed before.
fn changes(
    feed: &Feed,
    previous: Option<&Feed>,
    entries: &[PackageEntry],
    before: &[PackageEntry],
    catalog: &Catalog,
) -> Vec<String> {
    let Some(previous) = previous else { return vec!["This is the first release.".into()] };
    let mut changes = Vec::new();
    for withdrawn in &feed.withdrawn {
        if !previous.withdrawn.contains(withdrawn) {
            changes
                .push(format!("Version {} is withdrawn: {}", withdrawn.version, withdrawn.reason));
        }
    }
    if let (Some(new), Some(old)) = (&feed.version, &previous.version)
        && new != old
    {
        changes.push(format!("Version {new} replaces {old}."));
    }
    changes.extend(package_changes(entries, before));
    changes.extend(coverage_changes(entries, before, catalog));
    if feed.keys != previous.keys {
        changes.push("The signing keys have changed.".into());
    }
    if changes.is_empty() {
        changes.push("The feed is signed again. No package has changed.".into());
    }
    changes
}

/// A sentence for each package that is new, rebuilt, newly tested or gone.
fn package_changes(entries: &[PackageEntry], before: &[PackageEntry]) -> Vec<String> {
    let mut changes = Vec::new();
    for entry in entries {
        let name = &entry.name;
        match before.iter().find(|old| old.name == *name) {
            None => changes.push(format!("{name} is new.")),
            // One sentence on the new version stands for all its packages.
            Some(old) if old.version != entry.version => {}
            Some(old) if old.sha256 != entry.sha256 => {
                changes.push(format!("{name} is rebuilt, as revision {}.", entry.revision));
            }
            Some(old) if old.evidence != entry.evidence => {
                changes.push(format!("{name} has new test results."));
            }
            Some(_) => {}
        }
    }
    for old in before {
        if entries.iter().all(|entry| entry.name != old.name) {
            changes.push(format!("{} is gone.", old.name));
        }
    }
    changes
}

/// For each platform, a sentence on the cards that have gained a package, and one on those that lost theirs.
fn coverage_changes(
    entries: &[PackageEntry],
    before: &[PackageEntry],
    catalog: &Catalog,
) -> Vec<String> {
    let mut changes = Vec::new();
    let platforms: BTreeSet<Platform> =
        entries.iter().chain(before).map(|entry| entry.platform).collect();
    for platform in platforms {
        let covered_by = |entries: &[PackageEntry]| -> BTreeSet<&str> {
            entries
                .iter()
                .filter(|entry| entry.platform == platform)
                .flat_map(|entry| served_chips(entry, catalog))
                .flat_map(ArchInfo::card_names)
                .collect()
        };
        let covered_now = covered_by(entries);
        let covered_before = covered_by(before);
        let gained = &covered_now - &covered_before;
        if !gained.is_empty() {
            changes.push(format!("Now covered on {platform}: {}.", join(gained)));
        }
        let lost = &covered_before - &covered_now;
        if !lost.is_empty() {
            changes.push(format!("No longer covered on {platform}: {}.", join(lost)));
        }
    }
    changes
}
