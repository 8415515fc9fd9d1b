//! The target folder that packages share, and switching it from one package's inputs to another's.
//!
//! Most crates are the same for every package, and stay in place. What cargo made of the others is
//! parked while another package is built, and put back when its own package's turn comes again.
//! cargo then finds either the right files or none, whatever a build script has declared.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::inputs::Fingerprint;
use super::messages::Messages;
use super::readers::Readers;
use super::units::{Units, profiles};
use crate::util::files;

const RECORD: &str = "fatship-1.json";
/// How long parked files are kept for a package that is not built again.
const KEEP_PARKED: Duration = Duration::from_secs(30 * 24 * 60 * 60);

#[derive(Default, Serialize, Deserialize)]
struct FolderRecord {
    /// The inputs that the files in place were built from. There are none during a switch.
    inputs: Option<Fingerprint>,
    readers: Readers,
    /// Whether cargo has put a file where [`Units`] does not find it.
    has_unknown_layout: bool,
}

/// A target folder, locked for this build.
pub struct Folder {
    root: PathBuf,
    triple: String,
    cargo_lock: PathBuf,
    record: FolderRecord,
    /// cargo's own lock ends before the program is read, and another build could replace it then.
    _lock: std::fs::File,
}

impl Folder {
    pub fn open(root: &Path, triple: &str, workspace: &Path) -> Result<Self> {
        let _lock = files::lock(&root.join("fatship.lock"), "the engine's build folder")?;
        let record = std::fs::read(root.join(RECORD)).ok();
        Ok(Self {
            root: root.to_owned(),
            triple: triple.to_owned(),
            cargo_lock: workspace.join("Cargo.lock"),
            record: record.and_then(|json| serde_json::from_slice(&json).ok()).unwrap_or_default(),
            _lock,
        })
    }

    /// The file to which the compilers' scripts add the name of each crate that calls them.
    pub fn callers_file(&self) -> PathBuf {
        self.root.join("callers")
    }

    fn parked(&self) -> PathBuf {
        self.root.join("parked")
    }

    /// Leaves in place only what is right for these inputs.
    pub fn switch_to(&mut self, inputs: &Fingerprint) -> Result<()> {
        if self.record.inputs.as_ref() == Some(inputs) {
            return Ok(());
        }
        // Forgotten first, so that a switch that is cut short is not taken for whole.
        let old = self.record.inputs.take();
        self.save()?;
        match old {
            Some(old) if !self.record.has_unknown_layout => self.swap(&old, inputs)?,
            _ => self.clear()?,
        }
        self.record.inputs = Some(inputs.clone());
        self.save()?;
        // The record has them now.
        Ok(files::write_unsynced(&self.callers_file(), b"")?)
    }

    fn clear(&mut self) -> Result<()> {
        for folder in profiles(&self.root, &self.triple).iter().chain([&self.parked()]) {
            files::remove_folder(folder)?;
        }
        self.record = FolderRecord::default();
        Ok(())
    }

    fn swap(&mut self, old: &Fingerprint, new: &Fingerprint) -> Result<()> {
        let units = Units::list(&self.root, &self.triple);
        let callers = std::fs::read_to_string(self.callers_file()).unwrap_or_default();
        let mut searched = Vec::new();
        if self.record.readers.add_markers(old.keys().chain(new.keys())) {
            // What is parked has been searched for the others.
            for place in files::children(&self.parked()) {
                searched.push(Units::list(&place, &self.triple));
            }
        }
        let readers = &mut self.record.readers;
        readers.read_callers(&callers);
        readers.read_lock(&self.cargo_lock);
        for units in searched.iter().chain([&units]) {
            readers.search(units)?;
        }

        let new_keys = self.record.readers.keys(new);
        for (name, old_key) in self.record.readers.keys(old) {
            if new_keys[name] != old_key {
                let place = |key: &fatship_packaging::Digest| format!("{name}-{}", key.short());
                self.park(units.of(name), &self.parked().join(place(&old_key)))?;
                self.put_back(&self.parked().join(place(&new_keys[name])))?;
            }
        }
        self.remove_long_parked()
    }

    fn park(&self, units: &[PathBuf], place: &Path) -> Result<()> {
        files::remove_folder(place)?;
        for unit in units {
            let to = place.join(unit.strip_prefix(&self.root)?);
            fs_err::create_dir_all(to.with_file_name(""))?;
            fs_err::rename(unit, to)?;
        }
        Ok(())
    }

    fn put_back(&self, place: &Path) -> Result<()> {
        for profile in profiles(place, &self.triple) {
            for folder in files::children(&profile) {
                let to = self.root.join(folder.strip_prefix(place)?);
                fs_err::create_dir_all(&to)?;
                for unit in files::children(&folder) {
                    fs_err::rename(&unit, to.join(files::name_of(&unit)))?;
                }
            }
        }
        files::remove_folder(place)
    }

    fn remove_long_parked(&self) -> Result<()> {
        for place in files::children(&self.parked()) {
            if fs_err::metadata(&place)?.modified()?.elapsed().is_ok_and(|age| age > KEEP_PARKED) {
                files::remove_folder(&place)?;
            }
        }
        Ok(())
    }

    /// Notes a build, whether it worked or not.
    pub fn built(&mut self, messages: &Messages) -> Result<()> {
        if !messages.has_compiled {
            return Ok(());
        }
        self.record.readers.read_lock(&self.cargo_lock);
        let units = Units::list(&self.root, &self.triple);
        let with_script: BTreeSet<&String> =
            messages.scripts.iter().map(|run| &run.owner).collect();
        // cargo renews the copies in a profile's own folder at every build.
        let profiles = profiles(&self.root, &self.triple);
        let is_copy = |file: &Path| profiles.iter().any(|profile| file.parent() == Some(profile));
        let is_known =
            messages.files.iter().all(|(owner, file)| is_copy(file) || units.has(owner, file))
                && messages.scripts.iter().all(|run| units.has(&run.owner, &run.out_dir))
                && with_script.iter().all(|owner| !units.scripts(owner).is_empty());
        self.record.has_unknown_layout |= !is_known;
        self.save()
    }

    fn save(&self) -> Result<()> {
        Ok(files::write(&self.root.join(RECORD), &serde_json::to_vec(&self.record)?)?)
    }
}
