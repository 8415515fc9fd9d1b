//! Gets the package that a report is about: from an archive, an install folder or a feed.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use fatship_feed_gen::Trust;
use fatship_packaging::{Manifest, Package};

use crate::download::Download;
use crate::{Error, Event, FolderProblem, Pc, Result, Root, Source, Updater};

/// An unpacked package whose files have the hashes in its manifest.
pub struct Subject {
    pub dir: PathBuf,
    pub manifest: Manifest,
    pub self_built: bool,
}

impl Subject {
    pub fn unpack(archive: &Path, scratch: &Path) -> Result<Self> {
        let (mut package, dir) = (Package::open(archive)?, scratch.join("package"));
        package.unpack(&dir)?;
        Ok(Self { dir, manifest: package.manifest().clone(), self_built: true })
    }

    pub fn installed(root: &Path) -> Result<Self> {
        let refuse = |problem| Error::Folder { path: root.to_owned(), problem };
        let engine = Root::new(root).current()?.ok_or_else(|| refuse(FolderProblem::NoEngine))?;
        if !engine.is_intact() {
            return Err(refuse(FolderProblem::EngineChanged));
        }
        Ok(Self { self_built: engine.is_self_built(), dir: engine.path, manifest: engine.manifest })
    }

    /// Unlike an install, this does not test it: a package that fails is worth a report too.
    pub fn fetch(
        feed: &str,
        updater: &Updater,
        pc: &Pc,
        scratch: &Path,
        events: &mut dyn FnMut(Event),
    ) -> Result<Self> {
        let pick = updater.pick_trusting(Trust::default(), pc)?;
        let entry = pick.entry.ok_or(Error::NothingFits(pick.advice))?;
        events(Event::Picked { package: entry.name.clone(), version: entry.version.clone() });
        let (source, dir) = (Source::new(feed, &updater.network)?, scratch.join("package"));
        let mut download = Download { source: &source, entry: &entry, events, bytes: 0 };
        let manifest = download.unpack(&dir, &HashMap::new(), &scratch.join("archive.part"))?;
        Ok(Self { dir, manifest, self_built: false })
    }
}
