//! An update: checks the feed, picks a package, and installs it beside the current engine.

use std::collections::HashSet;
use std::path::Path;

use fatship_feed_gen::channel::STABLE;
use fatship_feed_gen::{Feed, PackageEntry, PublicKey, Repository, Timestamp, Trust};
use fatship_gpu::{Backend, Catalog};
use fatship_packaging::Digest;

use crate::download::Download;
use crate::install::NewEngine;
use crate::pick::Picker;
use crate::root::{Failure, Settings, State};
use crate::selftest::selftest;
use crate::{
    Error, Event, FolderProblem, Installed, Network, Outcome, Pc, Pick, Preferences, Result, Root,
    Source, pick,
};

/// Keeps one folder's engine up to date from one feed.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Updater {
    feed: String,
    keys: Vec<PublicKey>,
    root: Root,
    /// The channel that the feed must be for. The default is `stable`.
    pub channel: String,
    /// The backend or package that the user wants, if not simply the best one.
    pub wish: Preferences,
    /// Time limits, retries and proxy.
    pub network: Network,
    /// The time that the feed's expiry is checked against, in place of this PC's clock.
    pub now: Option<Timestamp>,
    /// Whether to reinstall a package that the user has rolled back from. The default is false.
    pub undo_rollback: bool,
    /// Whether to test again the packages that have failed on this PC. The default is false.
    pub retry: bool,
}

impl Updater {
    /// Makes an updater for the feed at a folder or web address. One of `keys` must have signed it,
    /// or an earlier feed that names its key.
    pub fn new(
        feed: &str,
        keys: impl IntoIterator<Item = PublicKey>,
        root: impl AsRef<Path>,
    ) -> Self {
        Self {
            feed: feed.to_owned(),
            keys: keys.into_iter().collect(),
            root: Root::new(root),
            channel: STABLE.into(),
            wish: Preferences::default(),
            network: Network::default(),
            now: None,
            undo_rollback: false,
            retry: false,
        }
    }

    /// Makes an updater with the feed, the channel and the choices of a folder's last update.
    ///
    /// It trusts the keys that the folder has learned from that feed.
    pub fn remembered(root: impl AsRef<Path>) -> Result<Self> {
        let root = Root::new(root);
        let settings = root.settings()?.ok_or_else(|| root.error(FolderProblem::NoFeed))?;
        let Settings { feed, channel, backend, package, experimental } = settings;
        let wish = Preferences { backend, package, experimental };
        Ok(Self { channel, wish, ..Self::new(&feed, [], root.path()) })
    }

    /// Trusts these keys too.
    pub fn add_keys(&mut self, keys: impl IntoIterator<Item = PublicKey>) {
        self.keys.extend(keys);
    }

    /// The install folder.
    pub fn root(&self) -> &Root {
        &self.root
    }

    /// Finds out which of the feed's packages is for a PC. This changes nothing on the disk.
    pub fn pick(&self, pc: &Pc) -> Result<Pick> {
        Ok(self.pick_with_state(self.root.state()?, pc)?.0)
    }

    /// Does what [`Self::pick`] does, but starts from `state` in place of the install folder's.
    ///
    /// It also returns the source of the feed's files.
    pub(crate) fn pick_with_state(&self, mut state: State, pc: &Pc) -> Result<(Pick, Source)> {
        let mut source = self.source()?;
        let feed = self.newest_feed(&mut source, &mut state.trust)?;
        if self.retry {
            state.failed.clear();
        }
        Ok((self.pick_from(&feed, &state, pc), source))
    }

    /// Installs the feed's package for this PC, unless it is already installed.
    ///
    /// If the feed lists backends to fall back to, that is the best package that passes its test.
    /// Whatever fails, and whenever the process dies, the current engine stays as it was.
    pub fn update(&self, pc: &Pc, events: &mut dyn FnMut(Event)) -> Result<Outcome> {
        let mut source = self.source()?;
        let _lock = self.root.lock(events)?;
        let mut state = self.root.state()?;
        let feed = self.check_feed(&mut source, &mut state)?;
        self.forget_old_failures(&feed, &mut state, pc)?;
        let current = state.current.as_ref().and_then(|slot| self.root.open(slot).ok());
        let mut tried = HashSet::new();
        loop {
            let pick = self.pick_from(&feed, &state, pc);
            if let (Some(engine), Some(entry)) = (&current, &pick.entry) {
                check_same_platform(engine, entry)?;
            }
            let entry = pick.entry.clone().filter(|_| !self.fallback(&feed).is_empty());
            match (self.take(pick, current.clone(), &source, &mut state, pc, events), entry) {
                (Err(Error::Selftest { reason, .. }), Some(entry)) => {
                    let failure = Failure::new(&entry, pc, &reason);
                    // This ends the loop even if the driver's facts differ from call to call.
                    if !tried.insert(entry.manifest_sha256) {
                        return Err(Error::Selftest { package: entry.name, reason });
                    }
                    state.failed.push(failure);
                    self.root.save(&state)?;
                    events(Event::Failed { package: entry.name });
                }
                (Ok(outcome), _) => {
                    self.root.remember(&self.settings()?)?;
                    return Ok(outcome);
                }
                (error, _) => return error,
            }
        }
    }

    fn settings(&self) -> Result<Settings> {
        let is_folder =
            !self.feed.contains("://") && Repository::from_feed_address(&self.feed).is_none();
        let feed = if is_folder {
            std::path::absolute(Path::new(".").join(&self.feed))?.to_string_lossy().into_owned()
        } else {
            self.feed.clone()
        };
        let Preferences { backend, package, experimental } = self.wish.clone();
        Ok(Settings { feed, channel: self.channel.clone(), backend, package, experimental })
    }

    /// The backends to fall back to. A user who has named a backend or a package gets that or none.
    fn fallback(&self, feed: &Feed) -> Vec<Backend> {
        if self.wish.has_request() { Vec::new() } else { feed.fallback() }
    }

    /// Forgets each failure whose package or driver has changed since.
    fn forget_old_failures(&self, feed: &Feed, state: &mut State, pc: &Pc) -> Result<()> {
        let entries = feed.entries();
        let count = state.failed.len();
        state.failed.retain(|failure| !self.retry && failure.rejection(&entries, pc).is_some());
        if state.failed.len() < count {
            self.root.save(state)?;
        }
        Ok(())
    }

    /// Makes the picked package the current engine, unless there is a reason to keep that.
    fn take(
        &self,
        pick: Pick,
        current: Option<Installed>,
        source: &Source,
        state: &mut State,
        pc: &Pc,
        events: &mut dyn FnMut(Event),
    ) -> Result<Outcome> {
        let withdrawal = current.as_ref().and_then(Installed::withdrawal_notice);

        if let Some(engine) = &current
            && self.keeps_self_built(engine, &pick, pc)
        {
            let note = "The self-built engine stays until the feed has a package for its card.";
            return Ok(Outcome::unchanged(engine.clone(), vec![note.to_owned()]));
        }
        if let Some(engine) = &current
            && let Some(note) = keeps_faster_engine(engine, &pick, pc, events)
        {
            return Ok(Outcome::unchanged(engine.clone(), vec![note]));
        }
        let Pick { entry, mut advice, fallback, .. } = pick;
        let Some(entry) = entry else {
            advice.extend(withdrawal);
            return Err(Error::NothingFits(advice));
        };
        if let Some(engine) = current {
            if is_current(state, &entry) && engine.is_intact() {
                return Ok(Outcome {
                    fallback,
                    ..self.keep_current(state, engine, &entry, advice)?
                });
            }
            let was_rolled_back = state.rolled_back == Some(entry.manifest_sha256);
            if was_rolled_back && !self.undo_rollback && withdrawal.is_none() {
                let version = &entry.version;
                let note =
                    format!("Version {version} was rolled back from, and is not installed again.");
                return Ok(Outcome::unchanged(engine, vec![note]));
            }
        }

        let mut outcome = self.install(source, state, &entry, pc, events)?;
        outcome.fallback = fallback;
        outcome.notes = withdrawal.into_iter().chain(advice).chain(outcome.notes).collect();
        Ok(outcome)
    }

    pub(crate) fn source(&self) -> Result<Source> {
        Ok(Source::new(&self.feed, &self.network)?)
    }

    fn newest_feed(&self, source: &mut Source, trust: &mut Trust) -> Result<Feed> {
        trust.add_keys(self.keys.iter().cloned());
        let now = self.now.unwrap_or_else(Timestamp::now);
        Ok(source.newest(trust, &self.channel, now)?.feed)
    }

    /// Fetches the newest feed, and stores the keys, sequence and withdrawals that it brings.
    ///
    /// They are stored even if the feed turns out to be expired, or no engine is installed from it.
    pub(crate) fn check_feed(&self, source: &mut Source, state: &mut State) -> Result<Feed> {
        let trust_before = state.trust.clone();
        let feed = self.newest_feed(source, &mut state.trust);
        let mut changed = state.trust.has_learned_since(&trust_before);
        if let Ok(feed) = &feed {
            changed |= self.root.record_withdrawals(state, &feed.withdrawn);
        }
        if changed {
            self.root.save(state)?;
        }
        feed
    }

    fn pick_from(&self, feed: &Feed, state: &State, pc: &Pc) -> Pick {
        let entries = feed.entries();
        let installed = state.slots().find_map(|slot| self.root.open(slot).ok());
        let backend = installed.map(|engine| engine.manifest.backend);
        let fallback = self.fallback(feed);
        let failures = state.failed.iter().filter(|_| !fallback.is_empty());
        let failed: Vec<_> =
            failures.filter_map(|failure| failure.rejection(&entries, pc)).collect();
        let picker = Picker {
            product: &feed.product,
            entries: &entries,
            pc,
            preferences: &self.wish,
            installed: backend,
            fallback: &fallback,
            failed: &failed,
        };
        let mut pick = picker.pick();
        let unreadable = feed.package_count() - entries.len();
        if feed.version.is_none() {
            pick.advice =
                vec!["Every version in this feed has been withdrawn; wait for the next.".into()];
        } else if pick.entry.is_none() && unreadable > 0 {
            pick.advice.push(format!(
                "Or update this program: it cannot read {unreadable} of the feed's packages."
            ));
        }
        pick
    }

    /// Whether `engine` is a self-built one that stays, because the feed has nothing to replace it.
    fn keeps_self_built(&self, engine: &Installed, pick: &Pick, pc: &Pc) -> bool {
        let wants_another = self.wish.package.is_some()
            || self.wish.backend.is_some_and(|backend| backend != engine.manifest.backend);
        engine.is_self_built()
            && !wants_another
            && engine.is_intact()
            && !can_replace(pick, engine, pc)
    }

    /// Finishes an update whose package is the current engine already.
    fn keep_current(
        &self,
        state: &mut State,
        mut engine: Installed,
        entry: &PackageEntry,
        notes: Vec<String>,
    ) -> Result<Outcome> {
        // A self-built engine with the same manifest as the feed's package is that package.
        if engine.revision != Some(entry.revision) {
            engine.revision = Some(entry.revision);
            if let Some(slot) = &mut state.current {
                slot.revision = engine.revision;
            }
            self.root.save(state)?;
        }
        self.root.link_current(state);
        self.root.remove_unused(state, None);
        Ok(Outcome::unchanged(engine, notes))
    }

    /// Downloads a package beside the current engine, tests it and switches to it.
    fn install(
        &self,
        source: &Source,
        state: &mut State,
        entry: &PackageEntry,
        pc: &Pc,
        events: &mut dyn FnMut(Event),
    ) -> Result<Outcome> {
        let root = &self.root;
        events(Event::Picked { package: entry.name.clone(), version: entry.version.clone() });
        let partial_archive = root.partial_archive(entry.sha256);
        root.remove_unused(state, Some(&partial_archive));
        let (slot, dir) = root.new_slot(entry.manifest_sha256, Some(entry.revision));

        let mut download = Download::new(source, entry, events);
        let unpacked = download.unpack(&dir, &root.files_by_hash(state), &partial_archive);
        let downloaded_bytes = download.downloaded_bytes();
        let outcome = unpacked.and_then(|manifest| {
            // The user may have asked for a package that failed before.
            state.failed.retain(|failure| !failure.is_of(entry));
            let engine = NewEngine { slot, dir, manifest, archive_sha256: entry.sha256 };
            root.test_and_switch(state, engine, pc, events)
        });
        // The state is read again, since only the saved one says whether the switch took place.
        root.remove_unused(&root.state()?, Some(&partial_archive));
        Ok(Outcome { downloaded_bytes, ..outcome? })
    }
}

/// Says why the current engine stays, if it still works and the pick is of a slower backend.
fn keeps_faster_engine(
    engine: &Installed,
    pick: &Pick,
    pc: &Pc,
    events: &mut dyn FnMut(Event),
) -> Option<String> {
    let backend = engine.manifest.backend;
    let slower = pick.entry.as_ref().filter(|entry| entry.backend > backend)?;
    let why = pick.why_fallback.as_ref()?;
    let has_device = backend != Backend::Vulkan || pc.machine.vulkan().gpu().is_some();
    if !has_device || engine.withdrawn.is_some() || !engine.is_intact() {
        return None;
    }
    // An engine that is running may have all of the card's memory, and fail a test for that alone.
    let still_works = engine.is_running()
        || selftest(&engine.manifest, &engine.path, Digest::of(b""), pc, events).is_ok();
    still_works.then(|| {
        format!(
            "This engine stays, since version {} has only a slower package for this PC, which --backend {} takes. {why}",
            slower.version, slower.backend
        )
    })
}

/// Whether the picked package runs, without an override, wherever the self-built engine does.
fn can_replace(pick: &Pick, self_built: &Installed, pc: &Pc) -> bool {
    let Some(entry) = &pick.entry else { return false };
    let Some(choice) = &pick.choice else { return entry.backend == self_built.manifest.backend };
    if choice.overridden {
        return false;
    }
    match pick::choose_gpu(&pc.machine, &self_built.manifest) {
        Ok(its_gpu) => Catalog::builtin().runs(&choice.image, &its_gpu.target).is_ok(),
        // The self-built engine has no GPU on this PC, so replacing it loses nothing.
        Err(_) => true,
    }
}

fn is_current(state: &State, entry: &PackageEntry) -> bool {
    state.current.as_ref().is_some_and(|slot| slot.manifest_sha256 == entry.manifest_sha256)
}

fn check_same_platform(current: &Installed, entry: &PackageEntry) -> Result<()> {
    let platform = current.manifest.platform;
    if platform != entry.platform {
        let reason = format!("this folder has an engine for {platform}; use another folder");
        return Err(Error::Selftest { package: entry.name.clone(), reason });
    }
    Ok(())
}
