//! The files of one release, laid out as they will be published, and the step that publishes them.

use std::io;
use std::path::{Path, PathBuf};

use fatship_packaging::{Digest, atomic};
use serde::Serialize;

use super::{SecretKey, strata};
use crate::feed::parse_versioned;
use crate::{Error, Feed, Link, Pointer, Result, Signed, Trust, signature_name};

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
            return Err(Error::refused(
                format!("{} has files that are not a staged release", dir.display()),
                "move them, or name another folder",
            ));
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

    pub(super) fn write(&self, file: &str, bytes: &[u8]) -> Result<()> {
        Ok(atomic::write(&self.path(file), bytes)?)
    }

    pub(super) fn write_json(&self, file: &str, value: &impl Serialize) -> Result<()> {
        self.write(
            file,
            format!("{}\n", serde_json::to_string_pretty(value).map_err(io::Error::from)?)
                .as_bytes(),
        )
    }

    pub(super) fn link(&self, file: &str, from: &Path) -> Result<()> {
        let path = self.path(file);
        fs_err::create_dir_all(path.with_file_name(""))?;
        Ok(fs_err::hard_link(from, &path).or_else(|_| fs_err::copy(from, &path).map(drop))?)
    }

    pub(super) fn sign(&self, file: &str, keys: &[SecretKey], comment: &str) -> Result<()> {
        sign_file(&self.path(file), keys, comment)
    }
}

fn sign_file(path: &Path, keys: &[SecretKey], comment: &str) -> Result<()> {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    for (index, key) in keys.iter().enumerate() {
        let signature = key.sign(fs_err::File::open(path)?, comment)?;
        atomic::write(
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
        sign_file(archive, keys, &name.escape_debug().to_string())?;
        sums += &format!("{}  {name}\n", Digest::of_file(archive)?);
    }
    let path = dir.join("SHA256SUMS");
    atomic::write(&path, sums.as_bytes())?;
    sign_file(&path, keys, "SHA256SUMS")?;
    Ok(path)
}

/// Copies an outbox's files to the site, and then moves the pointer. Gives the files that it copied.
///
/// A rerun copies only what is missing. No key is needed.
pub fn publish(outbox: &Path, site: &Path) -> Result<Vec<String>> {
    let sequence_in = |dir: &Path| -> Result<Option<u64>> {
        let bytes =
            crate::Fetch::fetch(&crate::Folder(dir.to_owned()), Pointer::FILE, Feed::LIMIT)?;
        Ok(bytes
            .map(|bytes| parse_versioned::<Pointer>(Pointer::FILE, &bytes))
            .transpose()?
            .map(|pointer| pointer.sequence))
    };
    let sequence = sequence_in(outbox)?;
    let sequence = sequence.ok_or_else(|| {
        Error::refused(
            format!("{} holds no staged release", outbox.display()),
            "run `fatship feed` first",
        )
    })?;
    let staged = whole_release(outbox, site, sequence)?;
    let link = |sequence| {
        Ok::<_, Error>(Link {
            sequence,
            sha256: Digest::of_file(&site.join(Feed::file(sequence)))?,
        })
    };
    let live = super::site::head(site)?.map(link).transpose()?;
    if live != Some(staged.link) && live != staged.feed.previous {
        return Err(Error::refused(
            "the published feed has changed since this release was staged",
            "stage it again, so that nothing of the other is lost",
        ));
    }

    let (mut last, mut files): (Vec<String>, Vec<String>) = listing(outbox, "")?
        .into_iter()
        .partition(|file| file == Pointer::FILE || strata::is_feed_file(file));
    // Creating the feed claims its number, so its signatures come after it.
    files.sort_by_key(|file| (file.ends_with(".minisig"), file.starts_with("feed-")));
    last.sort_by_key(|file| file == Pointer::FILE);
    let mut copied = Vec::new();
    for file in files {
        let (from, to) = (outbox.join(&file), site.join(&file));
        if !to.try_exists()? && atomic::create(&to, fs_err::File::open(&from)?)? {
            copied.push(file);
        // Signatures are salted, so one that a killed release left differs and is as good.
        } else if !file.ends_with(".minisig") && Digest::of_file(&from)? != Digest::of_file(&to)? {
            return Err(Error::refused(
                format!("{} is published with other content", to.display()),
                "stage the release again",
            ));
        }
    }
    for file in last {
        let bytes = fs_err::read(outbox.join(&file))?;
        if !std::fs::read(site.join(&file)).is_ok_and(|old| old == bytes) {
            atomic::write(&site.join(&file), &bytes)?;
            copied.push(file);
        }
    }
    Ok(copied)
}

/// The staged feed, if it has its signature and all its archives: an outbox may have been carried badly.
fn whole_release(outbox: &Path, site: &Path, sequence: u64) -> Result<Signed> {
    let read = |dir: &Path, sequence| {
        Feed::parse(sequence, &fs_err::read(dir.join(Feed::file(sequence)))?)
    };
    let feed = read(outbox, sequence)?;
    // A key that a feed retires may be the one that signs it.
    let earlier = feed.previous.and_then(|link| read(site, link.sequence).ok());
    let mut trust = Trust::default();
    trust.add_keys(earlier.into_iter().chain([feed]).flat_map(|feed| feed.keys.trusted));
    let staged = trust.take(&crate::Folder(outbox.to_owned()), sequence, None)?;
    for entry in staged.feed.entries().iter().filter(|entry| !entry.url.starts_with("https://")) {
        let whole = match outbox.join(&entry.url) {
            new if new.exists() => Digest::of_file(&new)? == entry.sha256,
            _ => site.join(&entry.url).metadata().is_ok_and(|old| old.len() == entry.size),
        };
        if !whole {
            return Err(Error::refused(
                format!("{} is missing or damaged", entry.url),
                "restore it, or stage the release again",
            ));
        }
    }
    Ok(staged)
}

/// The files under `dir/prefix`, without hidden ones.
fn listing(dir: &Path, prefix: &str) -> io::Result<Vec<String>> {
    let mut files = Vec::new();
    for entry in fs_err::read_dir(dir.join(prefix))? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().into_owned();
        match entry.file_type()?.is_dir() {
            _ if name.starts_with('.') => {}
            true => files.extend(listing(dir, &format!("{prefix}{name}/"))?),
            false => files.push(format!("{prefix}{name}")),
        }
    }
    files.sort();
    Ok(files)
}
