//! The last step of any install: tests the unpacked engine on this PC, and switches to it.

use std::io;
use std::path::{Path, PathBuf};

use fatship_packaging::smoke::Record;
use fatship_packaging::{Digest, Manifest, Package};

use crate::root::{Slot, State};
use crate::selftest::selftest;
use crate::{Error, Event, Installed, Pc, Result, Root};

/// The result of an update.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Outcome {
    /// The engine that is now current.
    pub engine: Installed,
    /// Whether an engine was installed. If not, the current one was kept.
    pub changed: bool,
    /// How many bytes of the archive were downloaded.
    pub downloaded_bytes: u64,
    /// The result of the new engine's selftest.
    pub selftest: Option<Record>,
    /// Lines that the user should see.
    pub notes: Vec<String>,
    /// If the engine is one that the feed falls back to: the line of `notes` that says why.
    pub fallback: Option<String>,
}

impl Outcome {
    pub(crate) fn unchanged(engine: Installed, notes: Vec<String>) -> Self {
        Self { engine, changed: false, downloaded_bytes: 0, selftest: None, notes, fallback: None }
    }
}

/// An engine that is unpacked and not yet current.
pub(crate) struct NewEngine {
    pub slot: Slot,
    pub dir: PathBuf,
    pub manifest: Manifest,
    pub archive_sha256: Digest,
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
            let reason = "it is for another system than this PC's".into();
            return Err(Error::Selftest { package: manifest.name, reason });
        }
        let _lock = self.lock(events)?;
        let mut state = self.state()?;
        let (slot, dir) = self.new_slot(package.manifest_sha256(), None);
        let engine = NewEngine { slot, dir, manifest, archive_sha256: Digest::of_file(archive)? };
        let outcome = match package.unpack(&engine.dir) {
            Ok(()) => self.test_and_switch(&mut state, engine, pc, events),
            Err(error) => Err(error.into()),
        };
        self.remove_unused(&self.state()?, None);
        outcome
    }

    /// Runs a new engine's selftest and, if it passes, makes that engine the current one.
    pub(crate) fn test_and_switch(
        &self,
        state: &mut State,
        new: NewEngine,
        pc: &Pc,
        events: &mut dyn FnMut(Event),
    ) -> Result<Outcome> {
        let record = selftest(&new.manifest, &new.dir, new.archive_sha256, pc, events)?;
        let notes = new.system_runtime_note(&record).into_iter().collect();
        // After a power cut, the state must not name files that never reached the disk.
        new.sync_files()?;

        let NewEngine { slot, dir, manifest, .. } = new;
        let engine = Installed { path: dir, manifest, revision: slot.revision, withdrawn: None };
        // A damaged engine, or one that is only being repaired, is not kept for a rollback.
        if let Some(old) = state.current.take()
            && old.manifest_sha256 != slot.manifest_sha256
            && self.open(&old).is_ok()
        {
            state.previous = Some(old);
        }
        state.current = Some(slot);
        state.rolled_back = None;
        self.save(state)?;
        self.link_current(state);
        Ok(Outcome { changed: true, selftest: Some(record), ..Outcome::unchanged(engine, notes) })
    }
}

impl NewEngine {
    /// Tells the user if the selftest loaded the system's runtime and not the bundled one.
    fn system_runtime_note(&self, record: &Record) -> Option<String> {
        let runtime = record.runtime.as_ref()?;
        let path = runtime.path.as_ref()?;
        let version = runtime.version.as_ref()?;
        if !self.manifest.policy.bundles_hip_runtime() || path.contains(&self.slot.folder) {
            return None;
        }
        Some(format!(
            "The bundled HIP runtime sees no card here, \
             so the engine uses the system's, {version} at {path}."
        ))
    }

    fn sync_files(&self) -> io::Result<()> {
        let listed = self.manifest.files.iter().map(|file| file.path.as_str());
        for path in listed.chain([Manifest::PATH]) {
            // Windows only syncs a file that is open for writing.
            let mut options = fs_err::OpenOptions::new();
            options.read(true).write(cfg!(windows));
            options.open(self.dir.join(path))?.sync_all()?;
        }
        Ok(())
    }
}
