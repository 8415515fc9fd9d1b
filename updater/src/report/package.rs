//! Gets the package that a report is about: from an archive, an install folder or a feed.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use fatship_packaging::{Manifest, Package};

use crate::download::Download;
use crate::root::State;
use crate::{Error, Event, FolderProblem, Pc, Result, Root, Updater};

/// An unpacked package whose files have been checked against its manifest.
pub struct UnpackedPackage {
    pub dir: PathBuf,
    pub manifest: Manifest,
    pub self_built: bool,
}

impl UnpackedPackage {
    /// Unpacks an archive under `scratch`. It is taken to be self-built.
    pub fn from_archive(archive: &Path, scratch: &Path) -> Result<Self> {
        let mut package = Package::open(archive)?;
        let dir = scratch.join("package");
        package.unpack(&dir)?;
        Ok(Self { dir, manifest: package.manifest().clone(), self_built: true })
    }

    /// Takes an install folder's current engine, where it is.
    pub fn from_install_folder(root: &Path) -> Result<Self> {
        let error = |problem| Error::Folder { path: root.to_owned(), problem };
        let Some(engine) = Root::new(root).current()? else {
            return Err(error(FolderProblem::NoEngine));
        };
        if !engine.is_intact() {
            return Err(error(FolderProblem::EngineChanged));
        }
        Ok(Self { self_built: engine.is_self_built(), dir: engine.path, manifest: engine.manifest })
    }

    /// Downloads the feed's package for this PC, and unpacks it under `scratch`.
    ///
    /// Unlike an install, this runs no selftest, since a package that fails is worth a report too.
    pub fn from_feed(
        updater: &Updater,
        pc: &Pc,
        scratch: &Path,
        events: &mut dyn FnMut(Event),
    ) -> Result<Self> {
        let (pick, source) = updater.pick_with_state(State::default(), pc)?;
        let entry = pick.entry.ok_or(Error::NothingFits(pick.advice))?;
        events(Event::Picked { package: entry.name.clone(), version: entry.version.clone() });
        let dir = scratch.join("package");
        let mut download = Download::new(&source, &entry, events);
        let manifest = download.unpack(&dir, &HashMap::new(), &scratch.join("archive.part"))?;
        Ok(Self { dir, manifest, self_built: false })
    }
}
