//! An update: check the feed, pick, fetch beside the current engine, test, and switch.

use std::path::Path;
use std::time::Duration;

use fatship_feed_gen::{Feed, PublicKey, Timestamp, Trust};
use fatship_gpu::Catalog;
use fatship_packaging::smoke::{self, Record, Venue};
use fatship_packaging::{Digest, HipRuntime, Manifest, Package};

use crate::download::Download;
use crate::root::{Slot, State};
use crate::{Error, Installed, Network, Pc, Pick, Result, Root, Source, Wish, pick};

const SELFTEST_LIMIT: Duration = Duration::from_secs(300);

/// A step of an update, for a progress display.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Event {
    /// A package was picked that is not installed.
    Picked {
        /// Its name.
        package: String,
        /// Its version.
        version: String,
    },
    /// The whole archive is coming.
    Downloading {
        /// Bytes so far, those of an earlier run included.
        done: u64,
        /// Its size.
        total: u64,
    },
    /// Only the changed files are coming.
    DownloadingChanges {
        /// Bytes so far.
        done: u64,
    },
    /// The new engine's selftest is running.
    Testing,
    /// A report's selftest is running.
    Checking,
    /// A report's bench is running.
    Timing,
}

/// What an update came to.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Outcome {
    /// The engine that is now current.
    pub engine: Installed,
    /// Whether that is another than before.
    pub changed: bool,
    /// Bytes of the archive that were downloaded.
    pub downloaded_bytes: u64,
    /// The new engine's selftest.
    pub selftest: Option<Record>,
    /// What the user should know.
    pub notes: Vec<String>,
}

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
        let _lock = root.lock()?;
        let mut state = root.state()?;
        let before = state.trust.clone();
        let feed = self.newest(&source, &mut state.trust);
        // Keys and sequence are remembered even if no engine comes of it.
        if state.trust.has_learned_since(&before) {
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
        let withdrawal = |engine: &Installed| {
            feed.withdrawn.iter().find(|bad| {
                bad.version == engine.manifest.product.version && !engine.is_self_built()
            })
        };
        let withdrawn = current
            .as_ref()
            .and_then(withdrawal)
            .map(|bad| format!("Version {} has been withdrawn: {}", bad.version, bad.reason));

        if let Some(own) = current.as_ref().filter(|engine| {
            let other_wish = self.wish.package.is_some()
                || self.wish.backend.is_some_and(|backend| backend != engine.manifest.backend);
            engine.is_self_built() && !other_wish && engine.is_intact()
        }) {
            let card = pick::choose(
                &pc.machine,
                own.manifest.backend,
                &own.manifest.images,
                own.manifest.policy.hip_runtime,
            )
            .ok();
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

/// An engine that is unpacked and not yet current.
struct New<'a> {
    slot: Slot,
    dir: &'a Path,
    manifest: Manifest,
    archive: Digest,
}

impl Root {
    /// Installs a package that the user built, with no signature, and marks it as self-built.
    pub fn install_file(
        &self,
        archive: &Path,
        pc: &Pc,
        events: &mut dyn FnMut(Event),
    ) -> Result<Outcome> {
        let mut package = Package::open(archive)?;
        let manifest = package.manifest().clone();
        if Some(manifest.platform) != pc.platform {
            return Err(Error::Selftest {
                package: manifest.name,
                reason: "it is for another system than this PC's".into(),
            });
        }
        let _lock = self.lock()?;
        let mut state = self.state()?;
        let (slot, dir) = self.new_slot(package.manifest_sha256(), None);
        let new = New { slot, dir: &dir, manifest, archive: Digest::of_file(archive)? };
        let outcome = package
            .unpack(&dir)
            .map_err(Error::from)
            .and_then(|()| self.adopt(&mut state, new, pc, events));
        self.sweep(&self.state()?, None);
        outcome
    }

    /// Tests a new engine, and makes it the current one.
    fn adopt(
        &self,
        state: &mut State,
        new: New,
        pc: &Pc,
        events: &mut dyn FnMut(Event),
    ) -> Result<Outcome> {
        let New { slot, dir, manifest, archive } = new;
        let refuse = |reason: String| Error::Selftest { package: manifest.name.clone(), reason };
        // A described PC's GPU is not here to be tested on.
        let nothing = fatship_gpu::probe::Machine::new(pc.machine.os, Default::default());
        let mut venue =
            Venue::choose(&manifest, || if pc.probed { &pc.machine } else { &nothing }, None);
        match (&mut venue, manifest.backend.vendor()) {
            // The engine may turn to the system's runtime where the bundled one sees no card.
            (Venue::Gpu { own_runtime, env, .. }, _) if *own_runtime => {
                *own_runtime = false;
                let system = pc
                    .machine
                    .runtime(manifest.backend)
                    .and_then(|runtime| runtime.path.ancestors().nth(2));
                env.extend(system.map(|root| ("HIP_PATH".to_owned(), root.into())));
            }
            (Venue::Gpu { .. }, _) => {}
            (Venue::Cpu { why, .. }, Some(_)) if !pc.probed => {
                *why = Some("the GPU was named and not probed".into())
            }
            (_, Some(_)) if pc.probed => {
                let choice = pick::choose(
                    &pc.machine,
                    manifest.backend,
                    &manifest.images,
                    manifest.policy.hip_runtime,
                );
                let gpu = choice.map_err(|refusal| refuse(refusal.to_string()))?.gpu;
                let unseen = pc
                    .machine
                    .diagnose(Catalog::builtin(), &gpu)
                    .filter(|_| manifest.policy.hip_runtime != Some(HipRuntime::Bundled));
                unseen.map_or(Ok(()), |diagnosis| Err(refuse(diagnosis.to_string())))?;
            }
            _ => {}
        }
        events(Event::Testing);
        let record = smoke::run_unpacked(&manifest, dir, archive, &venue, SELFTEST_LIMIT)?;
        if record.failed() {
            return Err(refuse(format!(
                "its selftest {}\n`doctor` examines this PC, and `pick --verbose` lists the other packages, which --package takes",
                record.summary
            )));
        }
        let runtime = record
            .runtime
            .as_ref()
            .filter(|_| manifest.policy.hip_runtime == Some(HipRuntime::Bundled));
        let foreign = runtime
            .and_then(|runtime| runtime.path.as_ref().zip(runtime.version.as_ref()))
            .filter(|(path, _)| !path.contains(&slot.folder));
        let note = foreign.map(|(path, version)| format!("The bundled HIP runtime sees no card here, so the engine uses the system's, {version} at {path}."));

        // After a power cut, the state must not name files that never reached the disk.
        for path in manifest.files.iter().map(|file| file.path.as_str()).chain([Manifest::PATH]) {
            fs_err::OpenOptions::new()
                .read(true)
                .write(cfg!(windows))
                .open(dir.join(path))?
                .sync_all()?;
        }
        let engine = Installed { path: dir.to_owned(), revision: slot.revision, manifest };
        // A repair does not push out the engine to go back to.
        let replaced = state
            .current
            .replace(slot.clone())
            .filter(|old| old.manifest_sha256 != slot.manifest_sha256 && self.open(old).is_ok());
        (state.previous, state.rolled_back) = (replaced.or(state.previous.take()), None);
        self.save(state)?;
        Ok(Outcome {
            engine,
            changed: true,
            downloaded_bytes: 0,
            selftest: Some(record),
            notes: Vec::from_iter(note),
        })
    }
}
