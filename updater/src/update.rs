//! An update: check the feed, pick, fetch beside the current engine, test, and switch.

use std::path::Path;

use fatship_feed_gen::{Feed, PublicKey, Timestamp, Trust};
use fatship_gpu::Catalog;

use crate::download::Download;
use crate::install::New;
use crate::{
    Error, Event, Installed, Network, Outcome, Pc, Pick, Result, Root, Source, Wish, pick,
};

/// Keeps one folder's engine up to date from one feed.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Updater {
    feed: String,
    keys: Vec<PublicKey>,
    root: Root,
    /// The channel that the feed must be for: `stable` by default.
    pub channel: String,
    /// A backend or package in place of the best one.
    pub wish: Wish,
    /// Time limits, retries and proxy.
    pub network: Network,
    /// The time to judge expiry by, in place of this PC's clock.
    pub now: Option<Timestamp>,
    /// Whether to install a package again that the user has rolled back from. Off by default.
    pub undo_rollback: bool,
}

impl Updater {
    /// An updater for the feed at a folder or web address, which one of these keys must vouch for.
    pub fn new(
        feed: &str,
        keys: impl IntoIterator<Item = PublicKey>,
        root: impl AsRef<Path>,
    ) -> Self {
        Self {
            feed: feed.to_owned(),
            keys: keys.into_iter().collect(),
            root: Root::new(root),
            channel: "stable".into(),
            wish: Wish::default(),
            network: Network::default(),
            now: None,
            undo_rollback: false,
        }
    }

    /// Its install folder.
    pub fn root(&self) -> &Root {
        &self.root
    }

    /// Which package the feed has for a PC. It changes nothing.
    pub fn pick(&self, pc: &Pc) -> Result<Pick> {
        self.pick_trusting(self.root.state()?.trust, pc)
    }

    pub(crate) fn pick_trusting(&self, mut trust: Trust, pc: &Pc) -> Result<Pick> {
        let feed = self.newest(&Source::new(&self.feed, &self.network)?, &mut trust)?;
        Ok(self.pick_from(&feed, pc))
    }

    fn newest(&self, source: &Source, trust: &mut Trust) -> Result<Feed> {
        trust.add_keys(self.keys.iter().cloned());
        Ok(trust.newest(source, &self.channel, self.now.unwrap_or_else(Timestamp::now))?.feed)
    }

    fn pick_from(&self, feed: &Feed, pc: &Pc) -> Pick {
        let entries = feed.entries();
        let mut pick = pick(&entries, pc, &self.wish);
        let unread = feed.package_count() - entries.len();
        if feed.version.is_none() {
            pick.advice =
                vec!["Every version in this feed has been withdrawn; wait for the next.".into()];
        } else if pick.entry.is_none() && unread > 0 {
            pick.advice.push(format!(
                "Or update this program: it cannot read {unread} of the feed's packages."
            ));
        }
        pick
    }

    /// Installs the feed's package for this PC, unless it is installed.
    ///
    /// Whatever fails, and whenever the process dies, the current engine stays as it was.
    pub fn update(&self, pc: &Pc, events: &mut dyn FnMut(Event)) -> Result<Outcome> {
        let (root, source) = (&self.root, Source::new(&self.feed, &self.network)?);
        let _lock = root.lock(events)?;
        let mut state = root.state()?;
        let before = state.trust.clone();
        let feed = self.newest(&source, &mut state.trust);
        let marked = feed.as_ref().is_ok_and(|feed| root.mark(&mut state, &feed.withdrawn));
        // Keys, sequence and withdrawals are remembered even if no engine comes of it.
        if marked || state.trust.has_learned_since(&before) {
            root.save(&state)?;
        }
        let feed = feed?;
        let Pick { entry, choice, mut advice, .. } = self.pick_from(&feed, pc);
        let current = state.current.as_ref().and_then(|slot| root.open(slot).ok());
        let keep = |engine: &Installed, notes| {
            Ok(Outcome {
                engine: engine.clone(),
                changed: false,
                downloaded_bytes: 0,
                selftest: None,
                notes,
            })
        };
        let withdrawn = current.as_ref().and_then(Installed::withdrawal);

        if let Some(own) = current.as_ref().filter(|engine| {
            let other_wish = self.wish.package.is_some()
                || self.wish.backend.is_some_and(|backend| backend != engine.manifest.backend);
            engine.is_self_built() && !other_wish && engine.is_intact()
        }) {
            let card = pick::choose(&pc.machine, &own.manifest).ok();
            let same_kind =
                entry.as_ref().is_some_and(|entry| entry.backend == own.manifest.backend);
            let covered = choice.as_ref().map_or(same_kind, |choice| {
                !choice.overridden
                    && card.is_none_or(|card| {
                        Catalog::builtin().runs(&choice.image, &card.target).is_ok()
                    })
            });
            if !covered {
                return keep(
                    own,
                    vec![
                        "The self-built engine stays until the feed has a package for its card."
                            .into(),
                    ],
                );
            }
        }
        let Some(entry) = entry else {
            advice.extend(withdrawn);
            return Err(Error::NothingFits(advice));
        };
        if let Some(engine) = &current {
            if engine.manifest.platform != entry.platform {
                let reason = format!(
                    "this folder has an engine for {}; use another folder",
                    engine.manifest.platform
                );
                return Err(Error::Selftest { package: entry.name, reason });
            }
            if state
                .current
                .as_ref()
                .is_some_and(|slot| slot.manifest_sha256 == entry.manifest_sha256)
                && engine.is_intact()
            {
                // A self-build that equals the feed's package is that package.
                state.current.iter_mut().for_each(|slot| slot.revision = Some(entry.revision));
                if engine.revision != Some(entry.revision) {
                    root.save(&state)?;
                }
                root.sweep(&state, None);
                return keep(
                    &Installed { revision: Some(entry.revision), ..engine.clone() },
                    advice,
                );
            }
            if state.rolled_back == Some(entry.manifest_sha256)
                && !self.undo_rollback
                && withdrawn.is_none()
            {
                return keep(
                    engine,
                    vec![format!(
                        "Version {} was rolled back from, and is not installed again.",
                        entry.version
                    )],
                );
            }
        }

        events(Event::Picked { package: entry.name.clone(), version: entry.version.clone() });
        let part = root.partial_archive(entry.sha256);
        root.sweep(&state, Some(&part));
        let (slot, dir) = root.new_slot(entry.manifest_sha256, Some(entry.revision));
        let mut download = Download { source: &source, entry: &entry, events, bytes: 0 };
        let unpacked = download.unpack(&dir, &root.files(&state), &part);
        let Download { bytes: downloaded_bytes, events, .. } = download;
        let outcome = unpacked.and_then(|manifest| {
            root.adopt(
                &mut state,
                New { slot, dir: &dir, manifest, archive: entry.sha256 },
                pc,
                events,
            )
        });
        root.sweep(&root.state()?, Some(&part));
        outcome.map(|outcome| Outcome {
            downloaded_bytes,
            notes: [Vec::from_iter(withdrawn), advice, outcome.notes].concat(),
            ..outcome
        })
    }
}
