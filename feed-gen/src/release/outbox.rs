//! Writes and signs the files of one release, laid out as they will be published.

use std::io;
use std::path::{Path, PathBuf};

use fatship_packaging::{Digest, atomic, text};
use serde::Serialize;

use super::{CHECKSUMS, SecretKey, outbox_files};
use crate::{Feed, Pointer, PublishProblem, Result, signature_name};

/// A folder that holds a release until it is published. It can be carried to another machine.
pub struct Outbox {
    dir: PathBuf,
}

impl Outbox {
    /// Makes an outbox in `dir`, and deletes any earlier release from it.
    ///
    /// A folder that holds any other file is refused.
    pub fn create(dir: &Path) -> Result<Self> {
        outbox_files::clear(dir)?;
        Ok(Self { dir: dir.to_owned() })
    }

    /// Writes the pointer, which marks the release as complete.
    pub fn close(self, feed: &Feed) -> Result<()> {
        self.write_json(Pointer::FILE, &Pointer { schema: Feed::SCHEMA, sequence: feed.sequence })
    }

    /// Adds a file that is to be published with the feed.
    pub fn write(&self, file: &str, bytes: &[u8]) -> Result<()> {
        outbox_files::record(&self.dir, file)?;
        Ok(atomic::write(&self.path(file), bytes)?)
    }

    pub(super) fn write_json(&self, file: &str, value: &impl Serialize) -> Result<()> {
        let json = serde_json::to_string_pretty(value).map_err(io::Error::from)?;
        self.write(file, format!("{json}\n").as_bytes())
    }

    pub(super) fn path(&self, file: &str) -> PathBuf {
        self.dir.join(file)
    }

    /// Returns the path for a file that must not exist yet, and makes its folder.
    ///
    /// An existing file may be a hard link to one of the user's, so it must never be written to.
    pub(super) fn path_for_new(&self, file: &str) -> Result<PathBuf> {
        let path = self.path(file);
        if path.symlink_metadata().is_ok() {
            return Err(PublishProblem::DuplicateFile { file: file.to_owned() }.into());
        }
        outbox_files::record(&self.dir, file)?;
        fs_err::create_dir_all(path.with_file_name(""))?;
        Ok(path)
    }

    pub(super) fn link_or_copy(&self, file: &str, from: &Path) -> Result<()> {
        let path = self.path_for_new(file)?;
        if fs_err::hard_link(fs_err::canonicalize(from)?, &path).is_err() {
            fs_err::copy(from, &path)?;
        }
        Ok(())
    }

    /// Signs one of the outbox's files with each key.
    ///
    /// Syncing every signature to the disk would take most of a large release's time. They are
    /// written without it, and [`super::StagedRelease::open`] checks that each is complete.
    pub(super) fn sign(&self, file: &str, keys: &[SecretKey], comment: &str) -> Result<()> {
        for (index, key) in keys.iter().enumerate() {
            outbox_files::record(&self.dir, &signature_file(file, index, key))?;
        }
        sign_file(&self.path(file), keys, comment, atomic::write_unsynced)
    }
}

/// Signs archives where they are, and writes a signed `SHA256SUMS` of them into `dir`.
///
/// Returns the path of that file.
pub fn sign_archives(dir: &Path, archives: &[PathBuf], keys: &[SecretKey]) -> Result<PathBuf> {
    let path = dir.join(CHECKSUMS);
    if !text::is_replaceable(&path, lists_only_archives) {
        return Err(PublishProblem::OtherChecksums { path }.into());
    }
    let mut checksums = String::new();
    for archive in archives {
        let name = archive.file_name().unwrap_or_default().to_string_lossy();
        sign_file(archive, keys, &name.escape_debug().to_string(), atomic::write)?;
        checksums += &format!("{}  {name}\n", Digest::of_file(archive)?);
    }
    atomic::write(&path, checksums.as_bytes())?;
    sign_file(&path, keys, CHECKSUMS, atomic::write)?;
    Ok(path)
}

/// Whether a list of hashes has only zips, in `sha256sum`'s text or binary form.
fn lists_only_archives(checksums: &str) -> bool {
    checksums.lines().all(|line| {
        let Some((hash, name)) = line.split_once(' ') else { return false };
        hash.parse::<Digest>().is_ok() && name.ends_with(".zip")
    })
}

/// The name of the signature of `file` by `key`, which is at `index` among the signing keys.
fn signature_file(file: &str, index: usize, key: &SecretKey) -> String {
    let later_signer = if index == 0 { None } else { Some(key.public().id()) };
    signature_name(file, later_signer)
}

/// Writes each key's signature beside a file, through `write`.
fn sign_file(
    path: &Path,
    keys: &[SecretKey],
    comment: &str,
    write: fn(&Path, &[u8]) -> io::Result<()>,
) -> Result<()> {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    for (index, key) in keys.iter().enumerate() {
        let signature = key.sign(fs_err::File::open(path)?, comment)?;
        let signature_path = path.with_file_name(signature_file(&name, index, key));
        write(&signature_path, signature.as_bytes())?;
    }
    Ok(())
}
