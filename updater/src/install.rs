//! The last step of any install: test the unpacked engine on this PC, and switch to it.

use std::path::Path;
use std::time::Duration;

use fatship_gpu::Catalog;
use fatship_gpu::probe::Machine;
use fatship_packaging::smoke::{self, Record, Venue};
use fatship_packaging::{Digest, HipRuntime, Manifest, Package};

use crate::root::{Slot, State};
use crate::{Error, Event, Installed, Pc, Result, Root, pick};

const SELFTEST_LIMIT: Duration = Duration::from_secs(300);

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

/// An engine that is unpacked and not yet current.
pub(crate) struct New<'a> {
    pub slot: Slot,
    pub dir: &'a Path,
    pub manifest: Manifest,
    pub archive: Digest,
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
        let _lock = self.lock(events)?;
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
    pub(crate) fn adopt(
        &self,
        state: &mut State,
        new: New,
        pc: &Pc,
        events: &mut dyn FnMut(Event),
    ) -> Result<Outcome> {
        let New { slot, dir, manifest, archive } = new;
        let refuse = |reason: String| Error::Selftest { package: manifest.name.clone(), reason };
        // A described PC's GPU is not here to be tested on.
        let nothing = Machine::new(pc.machine.os, Default::default());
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
                let choice = pick::choose(&pc.machine, &manifest);
                let gpu = choice.map_err(|refusal| refuse(crate::advice::refusal(&refusal)))?.gpu;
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
        let engine =
            Installed { path: dir.to_owned(), revision: slot.revision, withdrawn: None, manifest };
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
