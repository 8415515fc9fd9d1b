//! Archives of source, which are fetched once and kept by their hash.

use std::io::{BufReader, Read, Seek};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use fatship_packaging::Digest;
use url::Url;

use super::slot::Slot;
use crate::matrix::Matrix;
use crate::matrix::source::{Archive, Origin};
use crate::term;
use crate::term::Problem;
use crate::toolchain::install::pip;
use crate::util::files;
use crate::util::http;
use crate::util::process::{self, Tool};

/// The folder of an archive's content in the cache. It is fetched and unpacked if it is not there.
pub fn unpacked(matrix: &Matrix, archive: &Archive, offline: bool) -> Result<PathBuf> {
    let hash = archive.sha256.to_string();
    let (Origin::Url(name) | Origin::Pip(name)) = &archive.origin;
    let slot = Slot::open(archive.sha256, name)?;
    slot.keep()?;
    let dir = slot.dir.clone();
    // Under the lock this is ours alone, so what a killed run left is simply cleared.
    let work = dir.with_extension("part");
    files::remove_folder(&work)?;
    if slot.content() == hash {
        return Ok(dir);
    }

    fs_err::create_dir_all(&work)?;
    let file = match &archive.origin {
        Origin::Url(path) if !path.contains("://") => matrix.dir.join(path),
        _ if offline => {
            let problem = Problem::new(format!("{name} is not fetched, and --offline was given"));
            return Err(problem.help("run once without --offline").into());
        }
        Origin::Url(url) => download(url, &work)?,
        Origin::Pip(pin) => pip(pin, archive.sha256, &work)?,
    };
    let found =
        Digest::of_file(&file).with_context(|| format!("cannot read {}", file.display()))?;
    if found != archive.sha256 {
        files::remove_folder(&work)?;
        let problem = Problem::new(format!("{name} has the SHA-256 {found}, not {hash}"));
        return Err(problem.help("if you trust this archive, write its hash as `sha256`").into());
    }
    let content = work.join("content");
    unpack(&file, &content).with_context(|| format!("cannot unpack {name}"))?;
    let top = match files::children(&content).as_slice() {
        [only] if only.is_dir() && !only.is_symlink() => only.clone(),
        _ => content,
    };
    slot.set_content("")?;
    files::remove_folder(&dir)?;
    fs_err::rename(top, &dir)?;
    slot.set_content(&hash)?;
    files::remove_folder(&work)?;
    Ok(dir)
}

fn download(address: &str, work: &Path) -> Result<PathBuf> {
    let url: Url = address.parse().context("the source's `url` is not a web address")?;
    term::step("Fetching", http::shown(&url));
    let file = work.join("archive");
    let bar = term::busy("Fetching", http::shown(&url));
    http::download(&url, &file, &bar)?;
    Ok(file)
}

/// pip knows the user's index and credentials. Given the hash, it takes the one file that has it.
fn pip(pin: &str, sha256: Digest, work: &Path) -> Result<PathBuf> {
    let python = pip::python().map_err(|why| {
        Problem::new(format!("cannot fetch {pin}: {why}"))
            .help("install them, or give the archive's `url`")
    })?;
    term::step("Fetching", format_args!("{pin} with pip"));
    fs_err::write(work.join("pin.txt"), format!("{pin} --hash=sha256:{sha256}\n"))?;
    let output = Tool::new(python)
        .dir(work)
        .args("-m pip download --quiet --no-input --no-deps --require-hashes".split(' '))
        .args(["--requirement", "pin.txt", "--dest", "got"])
        .output()?;
    if output.status.success()
        && let Some(file) = files::children(&work.join("got")).pop()
    {
        return Ok(file);
    }
    let problem = Problem::new(format!("pip cannot fetch {pin}")).output(process::text(&output));
    Err(problem.help("check the version and the hash, and that pip reaches its index").into())
}

/// Both readers refuse a member that would land outside `dir`.
fn unpack(archive: &Path, dir: &Path) -> Result<()> {
    let mut file = BufReader::new(fs_err::File::open(archive)?);
    let mut magic = Vec::new();
    file.by_ref().take(2).read_to_end(&mut magic)?;
    file.rewind()?;
    fs_err::create_dir_all(dir)?;
    match magic.as_slice() {
        b"PK" => zip::ZipArchive::new(file)?.extract(dir)?,
        b"\x1f\x8b" => tar::Archive::new(flate2::bufread::MultiGzDecoder::new(file)).unpack(dir)?,
        _ => anyhow::bail!("it is neither a zip nor a tar.gz"),
    }
    Ok(())
}
