//! Replaces the updater's own program with the one that the feed names.

use std::io::{self, Write};
use std::path::Path;
use std::process::{Command, Stdio};

use fatship_feed_gen::Fetch;
use fatship_gpu::Platform;
use fatship_packaging::{Digest, atomic};

use crate::{Error, Event, Result, Updater};

const NAME: &str = "fatship-update";

impl Updater {
    /// Replaces `program`, a copy of `fatship-update`, if the feed's installer has another for this
    /// platform. Returns whether it did.
    ///
    /// The new one must have the hash that the signed feed gives, and must start on this PC.
    pub fn update_program(&self, program: &Path, events: &mut dyn FnMut(Event)) -> Result<bool> {
        let mut source = self.source()?;
        let _lock = self.root().lock(events)?;
        let feed = self.check_feed(&mut source, &mut self.root().state()?)?;
        let published = feed.installer.as_ref().zip(Platform::host());
        let Some(new) = published.and_then(|(installer, host)| installer.updater(host)) else {
            return Ok(false);
        };
        if Digest::of_file(program)? == new.sha256 {
            return Ok(false);
        }
        let mismatch = |problem| Error::Mismatch { file: new.url.clone(), problem };
        let bytes = source.fetch(&new.url, new.size)?.ok_or_else(|| mismatch("is missing"))?;
        if Digest::of(&bytes) != new.sha256 {
            return Err(mismatch("does not have the hash that the feed gives"));
        }

        let scratch = self.root().scratch()?;
        let copy = scratch.path().join(format!("{NAME}{}", std::env::consts::EXE_SUFFIX));
        write_program(&copy, &bytes)?;
        let answer = Command::new(&copy).args(["setup", "--help"]).stdin(Stdio::null()).output();
        if !answer.is_ok_and(|answer| answer.status.success()) {
            let reason = "it does not start on this PC, or is too old to be a command".to_owned();
            return Err(Error::Selftest { package: "the new updater".to_owned(), reason });
        }
        write_program(program, &bytes)?;
        Ok(true)
    }
}

/// Writes a program in one step, even over one that is running.
pub fn write_program(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let dir = path.with_file_name("");
    atomic::remove_abandoned(&dir);
    let mut file = atomic::temporary(&dir)?;
    file.write_all(bytes)?;
    #[cfg(unix)]
    file.as_file().set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o755))?;
    file.as_file().sync_all()?;
    let file = file.into_temp_path();
    // Windows lets a running program be renamed, but not replaced. Such a copy counts as abandoned
    // once it has ended.
    let aside = if cfg!(windows) && path.exists() {
        let aside = atomic::temporary(&dir)?.path().to_owned();
        fs_err::rename(path, &aside)?;
        Some(aside)
    } else {
        None
    };
    file.persist(path).map_err(|failed| {
        if let Some(aside) = aside {
            let _ = std::fs::rename(aside, path);
        }
        io::Error::new(
            failed.error.kind(),
            format!("cannot write {}: {}", path.display(), failed.error),
        )
    })
}
