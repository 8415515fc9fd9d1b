//! Puts the list of backends to fall back to, the installer and its updaters into a draft.

use std::path::Path;

use fatship_gpu::{Backend, Platform};
use fatship_packaging::Digest;

use super::Draft;
use crate::release::Outbox;
use crate::{Installer, Result, UpdaterFile, channel, is_web};

impl Draft<'_> {
    /// Sets the backends that clients fall back to, in order.
    pub fn set_fallback(&mut self, backends: &[Backend]) {
        self.feed.fallback = backends.iter().map(Backend::to_string).collect();
    }

    /// The installer as it is now.
    pub fn installer(&self) -> Option<&Installer> {
        self.feed.installer.as_ref()
    }

    /// Replaces the installer. Its updaters must be published, or come from [`Self::add_updater`].
    pub fn set_installer(&mut self, installer: Option<Installer>) {
        self.feed.installer = installer;
    }

    /// Publishes an updater beside the feed, and returns its entry for the installer.
    ///
    /// `source` is the hash of its source, if that is known.
    pub fn add_updater(
        &mut self,
        platform: Platform,
        program: &Path,
        source: Option<Digest>,
    ) -> Result<UpdaterFile> {
        let sha256 = Digest::of_file(program)?;
        let prefix = UpdaterFile::NAME_PREFIX;
        let url = format!("{prefix}{platform}-{}{}", sha256.short(), platform.exe_suffix());
        let published = self.installer().and_then(|installer| installer.updater(platform));
        if let Some(same) = published.filter(|old| old.sha256 == sha256 && is_web(&old.url)) {
            return Ok(UpdaterFile { source, ..same.clone() });
        }
        if !self.site.store.has(&url)? {
            self.updaters.insert(url.clone(), program.to_owned());
        }
        Ok(UpdaterFile { url, size: fs_err::metadata(program)?.len(), sha256, source })
    }

    /// Puts the new updaters into the outbox, once the feed has its number.
    pub(super) fn write_updaters(&mut self, outbox: &Outbox) -> Result<()> {
        let installer = self.feed.installer.iter_mut();
        for updater in installer.flat_map(|installer| installer.updaters.values_mut()) {
            let Some(program) = self.updaters.get(&updater.url) else { continue };
            outbox.write(&updater.url, &fs_err::read(program)?)?;
            // A later feed is in another release, and must still lead to this file.
            if let Some(tags) = &self.site.tags {
                let tag = channel::feed_tag(tags.apart.as_deref(), self.feed.sequence);
                updater.url = tags.address(&format!("{tag}/{}", updater.url));
            }
        }
        Ok(())
    }
}
