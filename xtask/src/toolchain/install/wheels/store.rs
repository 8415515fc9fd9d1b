//! Downloaded wheels, kept by their hash until they are unpacked.

use std::path::PathBuf;

use anyhow::{Context, Result};
use fatship_packaging::Digest;
use indicatif::ProgressBar;

use super::index::{Index, Link, WheelName};
use crate::cache::ToolchainsLayout;
use crate::toolchain::install::lock::{self, Package};
use crate::util::files;

pub fn name(package: &Package) -> Result<WheelName> {
    WheelName::parse(&package.file).with_context(|| {
        format!("`{}` in {} is not a wheel; run `fatship lock --update`", package.file, lock::NAME)
    })
}

pub fn path(package: &Package) -> Result<PathBuf> {
    name(package)?;
    Ok(ToolchainsLayout::find()?.wheels().join(package.sha256.short()).join(&package.file))
}

pub fn has(package: &Package) -> bool {
    path(package).is_ok_and(|file| Digest::of_file(&file).ok() == Some(package.sha256))
}

/// Downloads a wheel, and gives its name, size and hash as they turned out to be.
pub fn download(index: &Index, link: &Link, bar: &ProgressBar) -> Result<Package> {
    // The file lock keeps others from `download.part`, and a rerun overwrites what a killed run left.
    let dir = ToolchainsLayout::find()?.wheels();
    let _guard = files::lock(&dir.join("download.lock"), "the download of ROCm")?;
    let part = tempfile::TempPath::try_from_path(dir.join("download.part"))?;
    index.download(link, &part, bar)?;
    let package = Package {
        file: link.file.clone(),
        sha256: Digest::of_file(&part)?,
        size: fs_err::metadata(&part)?.len(),
    };
    let place = path(&package)?;
    fs_err::create_dir_all(place.with_file_name(""))?;
    part.persist(place)?;
    Ok(package)
}

/// Deletes a downloaded wheel, which is large and of no use once it is unpacked.
pub fn remove(package: &Package) {
    if let Ok(file) = path(package) {
        let _ = std::fs::remove_file(&file);
        let _ = std::fs::remove_dir(file.with_file_name(""));
    }
}
