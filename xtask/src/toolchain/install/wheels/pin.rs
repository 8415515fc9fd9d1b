//! Finds the wheels of an SDK in an index, and writes them into the lock.
//!
//! For each platform the lock has one entry for the SDK and one for each chip's device wheel.
//! So it grows as archs are added, and one install serves every selection.

use anyhow::{Context, Result, bail};
use fatship_gpu::{Arch, Platform, join};
use pep440_rs::Version;

use super::index::{Index, Link};
use super::release::Wanted;
use super::sdk::{CORE, Sdk};
use super::store;
use crate::term;
use crate::toolchain::install::conda;
use crate::toolchain::install::lock::{self, Environment, Package};

const LIBRARIES: &str = "rocm-sdk-libraries";
const DEVEL: &str = "rocm-sdk-devel";

impl Sdk<'_> {
    /// Locks what is not locked, or with `update`, all of it afresh, and gives its entries.
    pub fn pin(&self, update: bool) -> Result<Vec<Environment>> {
        let locked_entry = |name: &str| if update { None } else { self.environments.entry(name) };
        if let Some(entries) = self.names().map(|name| locked_entry(&name)).collect() {
            return Ok(entries);
        }
        term::step("Locking", format_args!("{} in {}", self.describe(), lock::NAME));
        // Wheels work only with others of exactly their version, so new ones follow what is locked.
        let locked = if update { None } else { self.locked_version() };
        let is_fresh = locked.is_none();
        let wanted = locked.map_or_else(|| self.wanted.clone(), Wanted::Exact);
        let (index, version) = self.find_release(&wanted)?;

        let mut entries = Vec::new();
        let mut found = Vec::new();
        for (name, platform, chip) in self.parts() {
            match locked_entry(&name).filter(|_| !is_fresh) {
                Some(entry) => entries.push(entry),
                None => found.push((name, find_wheels(&index, &version, platform, chip)?)),
            }
        }
        let mut packages = lock_packages(&index, found.iter().flat_map(|(_, links)| links))?;
        let host = conda::subdir(self.environments.host)?.to_string();
        for (name, links) in found {
            let packages = packages.drain(..links.len()).collect();
            entries.push(Environment { name, host: host.clone(), packages });
        }
        self.environments.record(&entries, |name| is_fresh && self.owns(name))?;
        Ok(entries)
    }

    /// Whether an entry of the lock is this SDK's, for whichever platform and chip.
    fn owns(&self, entry: &str) -> bool {
        let Some(rest) = entry.strip_prefix(&self.name) else { return false };
        let rest = rest.strip_prefix("-windows").unwrap_or(rest);
        rest.is_empty() || rest.strip_prefix('-').is_some_and(|chip| chip.parse::<Arch>().is_ok())
    }

    /// The best version that an index has for every platform. A nightly may lack one.
    fn find_release(&self, wanted: &Wanted) -> Result<(Index, Version)> {
        let mut asked = Vec::new();
        for url in self.indexes(wanted)? {
            let index = Index::new(url);
            let cores = index.wheels(CORE)?;
            let is_complete = |version: &Version| {
                let has = |platform| cores.iter().any(|core| is_build_for(core, version, platform));
                self.chips.keys().copied().all(has)
            };
            let versions = cores.iter().map(|core| core.name.version.clone());
            if let Some(version) = wanted.best(versions.filter(is_complete)) {
                return Ok((index, version));
            }
            let newest = cores.iter().map(|core| &core.name.version).max();
            asked.push(match newest {
                Some(newest) => format!("{index}, whose newest is {newest}"),
                None => format!("{index}, which has no {CORE}"),
            });
        }
        let platforms: Vec<String> = self.chips.keys().map(Platform::to_string).collect();
        bail!("there is no {wanted} for {} at {}", platforms.join(" and "), asked.join(", or at "))
    }
}

fn is_build_for(link: &Link, version: &Version, platform: Platform) -> bool {
    link.name.version == *version && link.name.is_for(platform)
}

/// The wheels of the SDK itself, or of one chip.
fn find_wheels(
    index: &Index,
    version: &Version,
    platform: Platform,
    chip: Option<&Arch>,
) -> Result<Vec<Link>> {
    let find = |project: &str| {
        let links = index.wheels(project)?;
        anyhow::Ok(links.into_iter().find(|link| is_build_for(link, version, platform)))
    };
    if let Some(chip) = chip {
        let device = find(&format!("rocm-sdk-device-{chip}"))?;
        // The compiler alone may be all that is needed.
        if device.is_none() {
            term::warn(format_args!(
                "the index has no device wheel of ROCm {version} for {chip} on {platform}"
            ));
        }
        return Ok(device.into_iter().collect());
    }
    let required = |project: &str| {
        find(project)?.with_context(|| format!("{index} has no {project} {version} for {platform}"))
    };
    let libraries = match find(LIBRARIES)? {
        Some(libraries) => libraries,
        // An index for one family of chips has the family in this name, and no device wheels.
        None => {
            let mut projects = index.projects()?.into_iter();
            let of_family = projects.find(|name| name.starts_with(LIBRARIES));
            required(&of_family.map_or(LIBRARIES.into(), |name| name.to_lowercase()))?
        }
    };
    Ok(vec![required(CORE)?, libraries, required(DEVEL)?])
}

/// What the lock says of each wheel. One whose hash the index does not give is downloaded for it.
fn lock_packages<'a>(index: &Index, links: impl Iterator<Item = &'a Link>) -> Result<Vec<Package>> {
    let sized = links.map(|link| Ok((link, index.size(link)?))).collect::<Result<Vec<_>>>()?;
    let unhashed: Vec<_> = sized.iter().filter(|(link, _)| link.sha256.is_none()).collect();
    let bytes = unhashed.iter().map(|(_, size)| size).sum();
    if !unhashed.is_empty() {
        let projects = join(unhashed.iter().map(|(link, _)| &link.name.project));
        let size = term::size(bytes);
        term::step("Fetching", format_args!("{projects} ({size}), since {index} gives no hashes"));
    }
    let bar = term::download_bar(bytes);
    let package = |(link, size): &(&Link, u64)| match link.sha256 {
        Some(sha256) => Ok(Package { file: link.file.clone(), sha256, size: *size }),
        None => store::download(index, link, &bar),
    };
    sized.iter().map(package).collect()
}
