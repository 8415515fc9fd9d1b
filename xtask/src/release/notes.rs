//! Release notes: what changed, and which download is for which card.
#![cfg_attr(not(feature = "github"), expect(dead_code, reason = "only GitHub shows notes"))]

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;
use fatship_feed_gen::release::StagedRelease;
use fatship_feed_gen::{Feed, PackageEntry};
use fatship_gpu::{ArchInfo, Catalog, Platform, join};
use serde_json::{Value, json};

use crate::term;
use crate::term::Problem;
use crate::util::files;
use crate::util::template::{Language, Template};

/// The template that is used if it stands beside the matrix.
const OWN_FILE: &str = "release-notes.tera";
const BUILT_IN: &str = include_str!("../../templates/release-notes.tera");
const MAX_TEMPLATE: u64 = 1 << 20;
const MAX_CHARACTERS: usize = 125_000;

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
    ) -> Result<String> {
        let (feed, previous) = (&staged.signed.feed, staged.previous.as_ref());
        let (mut entries, before) =
            (feed.entries(), previous.map(Feed::entries).unwrap_or_default());
        entries.sort_by(|a, b| a.name.cmp(&b.name));
        let text = self.template.render(&json!({
            "product": feed.product,
            "version": feed.version,
            "previous_version": previous.and_then(|feed| feed.version.as_ref()),
            "sequence": feed.sequence,
            "expires": feed.expires_at.strftime("%F").to_string(),
            "repository": repository,
            "repository_url": repository_url,
            "keys": feed.keys.trusted,
            "changes": changes(feed, previous, &entries, &before, &self.catalog),
            "packages": entries.iter().map(|entry| package(entry, &self.catalog)).collect::<Vec<_>>(),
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
fn served<'a>(entry: &PackageEntry, catalog: &'a Catalog) -> impl Iterator<Item = &'a ArchInfo> {
    let runs = move |info: &&ArchInfo| {
        entry.images.iter().any(|image| catalog.runs(image, &info.name.clone().into()).is_ok())
    };
    catalog
        .archs()
        .iter()
        .filter(|info| !info.is_generic() && info.occurs_on(entry.platform))
        .filter(runs)
}

fn package(entry: &PackageEntry, catalog: &Catalog) -> Value {
    let series: BTreeSet<&String> =
        served(entry, catalog).flat_map(|info| info.cards.keys()).collect();
    // A series stands for its cards only if all of them are served.
    let cards = series.into_iter().flat_map(|series| {
        let members = catalog.archs().iter().filter_map(|info| info.cards.get(series)).flatten();
        let ours: Vec<String> = served(entry, catalog)
            .filter_map(|info| info.cards.get(series))
            .flatten()
            .cloned()
            .collect();
        if ours.len() > 1 && ours.len() == members.count() {
            vec![format!("{series} series")]
        } else {
            ours
        }
    });
    json!({
        "name": entry.name,
        "platform": entry.platform,
        "backend": entry.backend,
        "revision": entry.revision,
        "archs": entry.archs,
        "experimental": entry.experimental.iter().filter(|(_, trial)| !trial.promoted).map(|(arch, _)| arch).collect::<Vec<_>>(),
        "cards": cards.collect::<Vec<_>>(),
        "driver": entry.images.iter().filter_map(|image| image.min_driver.as_ref()).min(),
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
    let withdrawn = feed.withdrawn.iter().filter(|bad| !previous.withdrawn.contains(bad));
    let mut changes: Vec<String> = withdrawn
        .map(|bad| format!("Version {} is withdrawn: {}", bad.version, bad.reason))
        .collect();
    if let (Some(new), Some(old)) = (&feed.version, &previous.version)
        && new != old
    {
        changes.push(format!("Version {new} replaces {old}."));
    }
    for entry in entries {
        let name = &entry.name;
        changes.extend(match before.iter().find(|old| old.name == *name) {
            None => Some(format!("{name} is new.")),
            Some(old) if old.version != entry.version => None,
            Some(old) if old.sha256 != entry.sha256 => {
                Some(format!("{name} is rebuilt, as revision {}.", entry.revision))
            }
            Some(old) => {
                (old.evidence != entry.evidence).then(|| format!("{name} has new test results."))
            }
        });
    }
    let gone = before.iter().filter(|old| entries.iter().all(|entry| entry.name != old.name));
    changes.extend(gone.map(|old| format!("{} is gone.", old.name)));

    let platforms: BTreeSet<Platform> =
        entries.iter().chain(before).map(|entry| entry.platform).collect();
    for platform in platforms {
        let cards = |entries: &[PackageEntry]| -> BTreeSet<&str> {
            entries
                .iter()
                .filter(|entry| entry.platform == platform)
                .flat_map(|entry| served(entry, catalog))
                .flat_map(ArchInfo::card_names)
                .collect()
        };
        let (now, then) = (cards(entries), cards(before));
        for (verb, cards) in [("Now", &now - &then), ("No longer", &then - &now)] {
            changes.extend(
                (!cards.is_empty())
                    .then(|| format!("{verb} covered on {platform}: {}.", join(cards))),
            );
        }
    }
    changes.extend((feed.keys != previous.keys).then(|| "The signing keys have changed.".into()));
    if changes.is_empty() {
        changes.push("The feed is signed again. No package has changed.".into());
    }
    changes
}
