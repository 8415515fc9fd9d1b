//! The files of one release, laid out as they will be published.

use std::io;
use std::path::{Path, PathBuf};

use fatship_packaging::{Digest, atomic};
use serde::Serialize;

use super::SecretKey;
use crate::{Feed, Pointer, PublishProblem, Result, signature_name};

/// A folder that holds a release until it is published. It can be carried to another machine.
pub struct Outbox {
    dir: PathBuf,
}

impl Outbox {
    /// An outbox in `dir`, which is emptied of any earlier release.
    pub fn create(dir: &Path) -> Result<Self> {
        const MARK: &str = ".fatship-outbox";
        if dir.join(MARK).exists() {
            // The pointer goes first, since it is what says that an outbox is whole.
            let _ = std::fs::remove_file(dir.join(Pointer::FILE));
            for entry in fs_err::read_dir(dir)?.flatten().filter(|entry| entry.file_name() != MARK)
            {
                fs_err::remove_file(entry.path())
                    .or_else(|_| fs_err::remove_dir_all(entry.path()))?;
            }
        } else if std::fs::read_dir(dir).is_ok_and(|mut entries| entries.next().is_some()) {
            return Err(PublishProblem::NotAnOutbox { dir: dir.to_owned() }.into());
        }
        fs_err::create_dir_all(dir)?;
        fs_err::write(dir.join(MARK), "")?;
        Ok(Self { dir: dir.to_owned() })
    }

    /// Writes the pointer, which marks the release as whole.
    pub fn close(self, feed: &Feed) -> Result<()> {
        self.write_json(Pointer::FILE, &Pointer { schema: Feed::SCHEMA, sequence: feed.sequence })
    }

    pub(super) fn path(&self, file: &str) -> PathBuf {
        self.dir.join(file)
    }

    /// Adds a file that is to be published with the feed.
    pub fn write(&self, file: &str, bytes: &[u8]) -> Result<()> {
        Ok(atomic::write(&self.path(file), bytes)?)
    }

    pub(super) fn write_json(&self, file: &str, value: &impl Serialize) -> Result<()> {
        self.write(
            file,
            format!("{}\n", serde_json::to_string_pretty(value).map_err(io::Error::from)?)
                .as_bytes(),
        )
    }

    /// The path for a new file. One that is there may be a link to an input, and is never written to.
    pub(super) fn vacant(&self, file: &str) -> Result<PathBuf> {
        let path = self.path(file);
        if path.symlink_metadata().is_ok() {
            return Err(PublishProblem::DuplicateFile { file: file.to_owned() }.into());
        }
        fs_err::create_dir_all(path.with_file_name(""))?;
        Ok(path)
    }

    pub(super) fn link(&self, file: &str, from: &Path) -> Result<()> {
        let path = self.vacant(file)?;
        Ok(fs_err::hard_link(from, &path).or_else(|_| fs_err::copy(from, &path).map(drop))?)
    }

    /// Waiting for the disk took most of a large release's time, so [`super::Staged`] checks these instead.
    pub(super) fn sign(&self, file: &str, keys: &[SecretKey], comment: &str) -> Result<()> {
        sign_file(&self.path(file), keys, comment, atomic::write_unsynced)
    }
}

fn sign_file(
    path: &Path,
    keys: &[SecretKey],
    comment: &str,
    write: fn(&Path, &[u8]) -> io::Result<()>,
) -> Result<()> {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    for (index, key) in keys.iter().enumerate() {
        let signature = key.sign(fs_err::File::open(path)?, comment)?;
        write(
            &path.with_file_name(signature_name(&name, (index > 0).then(|| key.public().id()))),
            signature.as_bytes(),
        )?;
    }
    Ok(())
}

/// Signs archives where they are, and writes a signed `SHA256SUMS` of them into `dir`.
pub fn sign_archives(dir: &Path, archives: &[PathBuf], keys: &[SecretKey]) -> Result<PathBuf> {
    let mut sums = String::new();
    for archive in archives {
        let name = archive.file_name().unwrap_or_default().to_string_lossy();
        sign_file(archive, keys, &name.escape_debug().to_string(), atomic::write)?;
        sums += &format!("{}  {name}\n", Digest::of_file(archive)?);
    }
    let path = dir.join("SHA256SUMS");
    atomic::write(&path, sums.as_bytes())?;
    sign_file(&path, keys, "SHA256SUMS", atomic::write)?;
    Ok(path)
}
