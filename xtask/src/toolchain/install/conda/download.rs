//! Downloads conda packages, and unpacks each once into a store that all environments share.

use std::io::{BufReader, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use fatship_packaging::Digest;
use indicatif::ProgressBar;
use url::Url;

use crate::term;
use crate::toolchain::install::lock::{self, Package};
use crate::util::{files, http, jobs};

const DOWNLOADS_AT_ONCE: usize = 4;

#[derive(Clone, Copy)]
enum Format {
    /// A zip of two tars that are compressed with zstd: the files, and the `info` folder.
    Conda,
    /// One tar, as older packages are.
    TarBz2,
}

/// Returns the folder of each package, after downloading those that `store` lacks.
pub fn unpack_all(packages: &[Package], store: &Path, channel: &Url) -> Result<Vec<PathBuf>> {
    let bar = term::download_bar(packages.iter().map(|package| package.size).sum());
    let unpack = |package| unpack(package, store, channel, &bar);
    jobs::run(packages, DOWNLOADS_AT_ONCE, unpack).into_iter().collect()
}

fn unpack(package: &Package, store: &Path, channel: &Url, bar: &ProgressBar) -> Result<PathBuf> {
    let (stem, format) = parse_name(&package.file)
        .with_context(|| format!("the lock file's `{}` is not a conda package", package.file))?;
    let name = format!("{stem}-{}", package.sha256.short());
    let dir = store.join(&name);
    let _guard = files::lock(&store.join(format!("{name}.lock")), stem)?;
    if dir.is_dir() {
        bar.inc(package.size);
        return Ok(dir);
    }

    // Under the lock this folder is ours alone, so what a killed run left is simply cleared.
    let work = store.join(format!("{name}.part"));
    files::remove_folder(&work)?;
    let content = work.join("content");
    fs_err::create_dir_all(&content)?;
    let archive = work.join("archive");
    bar.set_message(stem.to_owned());
    let url = channel.join(&package.file)?;
    http::download(&url, &archive, bar)?;
    if Digest::of_file(&archive)? != package.sha256 {
        files::remove_folder(&work)?;
        bail!("{} does not have the hash in {}", http::shown(&url), lock::NAME);
    }
    extract(&archive, format, &content).with_context(|| format!("cannot unpack {stem}"))?;
    fs_err::rename(&content, &dir)?;
    files::remove_folder(&work)?;
    Ok(dir)
}

/// Reads `SUBDIR/NAME-VERSION-BUILD.conda`. The name becomes part of a path and of an address.
fn parse_name(file: &str) -> Option<(&str, Format)> {
    let is_plain = |part: &str| {
        part.starts_with(|c: char| c.is_ascii_alphanumeric() || c == '_')
            && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_.+!".contains(c))
    };
    let (subdir, name) = file.split_once('/')?;
    if !is_plain(subdir) || !is_plain(name) {
        return None;
    }
    match name.strip_suffix(".conda") {
        Some(stem) => Some((stem, Format::Conda)),
        None => Some((name.strip_suffix(".tar.bz2")?, Format::TarBz2)),
    }
}

fn extract(archive: &Path, format: Format, dir: &Path) -> Result<()> {
    let file = BufReader::new(fs_err::File::open(archive)?);
    if let Format::TarBz2 = format {
        return untar(bzip2::bufread::MultiBzDecoder::new(file), dir);
    }
    let mut zip = zip::ZipArchive::new(file)?;
    for index in 0..zip.len() {
        let member = zip.by_index(index)?;
        if member.name_raw().ends_with(b".tar.zst") {
            untar(zstd::Decoder::new(member)?, dir)?;
        }
    }
    Ok(())
}

/// A member that would land outside `dir` is left out.
fn untar(tar: impl Read, dir: &Path) -> Result<()> {
    for member in tar::Archive::new(tar).entries()? {
        let mut member = member?;
        // Windows lets only an administrator make links, and its own packages have none.
        if !(cfg!(windows) && member.header().entry_type().is_symlink()) {
            member.unpack_in(dir)?;
        }
    }
    Ok(())
}
