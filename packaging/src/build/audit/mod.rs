//! The audit checks that a package would start on a clean PC, which has only its operating system
//! and its GPU driver.

mod coverage;
mod files;
mod finding;
mod links;
mod loader;
mod unused;

use std::collections::HashMap;
use std::path::Path;

use fatship_gpu::{Arch, Catalog, Image, Platform};
use serde::Serialize;

pub use finding::{Finding, FindingKind};

use super::libraries::file_name;
use super::native::{COMPILE_COMMANDS, read_compile_commands};
use super::package_file::PackageFile;
use crate::{Cpu, Digest, Error, Floors, Manifest, OptionalLibrary, Policy, Result};

/// What a package claims about itself, which the audit checks.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Claims {
    /// Its platform. If this is `None`, the platform of its programs is used.
    pub platform: Option<Platform>,
    /// The archs that it is for. If this is empty, the archs of its own code are used.
    pub archs: Vec<Arch>,
    /// If true, `archs` are cards, and any code that runs on them is enough. If false, the package
    /// must have code for exactly these archs.
    pub are_cards: bool,
    /// The archs that some component was deliberately not built for.
    pub partly: Vec<Arch>,
    /// Its main program.
    pub engine: Option<String>,
    /// Its folders that are on `PATH` when a Windows program of it starts.
    pub library_path: Vec<String>,
    /// The places of the libraries that its engine opens by name, where that is known.
    pub opened: Vec<String>,
    /// Its floors, and what it expects the PC to have.
    pub policy: Policy,
}

impl From<&Manifest> for Claims {
    fn from(manifest: &Manifest) -> Self {
        // A component that is off is not in any binary, so it cannot explain missing code in one.
        let on = manifest.components.iter().filter(|component| !component.archs.is_empty());
        Self {
            platform: Some(manifest.platform),
            archs: manifest.archs.clone(),
            are_cards: false,
            partly: on
                .flat_map(|component| &component.dropped)
                .map(|dropped| dropped.arch.clone())
                .collect(),
            engine: manifest.engine.as_ref().map(|engine| engine.path.clone()),
            library_path: manifest.library_path.clone(),
            opened: Vec::new(),
            policy: manifest.policy.clone(),
        }
    }
}

/// The result of an audit.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Audit {
    /// What is wrong; empty if the package passes.
    pub findings: Vec<Finding>,
    /// Things that are worth knowing and are not faults.
    pub notes: Vec<String>,
    /// The platform that was checked for.
    pub platform: Option<Platform>,
    /// The archs that were checked for.
    pub archs: Vec<Arch>,
    /// The package's device code.
    pub images: Vec<Image>,
    /// The newest glibc, libstdc++ and CPU that any of its files needs.
    pub floors: Floors,
    /// The libraries that lack code or data for an arch on which the policy declares them optional.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub gaps: Vec<OptionalLibrary>,
    /// The libraries that lack an arch and are never used on it, such as a hipBLASLt that only
    /// rocBLAS imports.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unused: Vec<OptionalLibrary>,
    /// How many files it has.
    pub files: usize,
    /// How many of them are programs and libraries.
    pub binaries: usize,
}

impl Audit {
    /// The images that satisfy the claimed archs.
    pub fn claimed_images(&self) -> impl Iterator<Item = &Image> {
        self.images
            .iter()
            .filter(|image| self.archs.iter().any(|claim| coverage::meets(claim, &image.arch)))
    }
}

/// Audits a zip, tar.gz or folder, whoever made it.
///
/// The claims are those of its manifest, if fatship made it; `adjust` may then change them.
pub fn audit(path: &Path, catalog: &Catalog, adjust: impl FnOnce(&mut Claims)) -> Result<Audit> {
    let mut items = Vec::new();
    let mut hashes = HashMap::new();
    let mut findings = Vec::new();
    let mut manifest = None;
    let mut compile_commands = Vec::new();
    let walked = fatship_fatbin::walk(path, |member| {
        let mut item = PackageFile::of_member(&member, catalog);
        if let Ok(content) = member.content() {
            match Digest::copy(content.reader(), std::io::sink()) {
                Ok((hash, _)) => {
                    hashes.insert(item.path.clone(), hash);
                }
                Err(error) => item.damage = Some(error.to_string()),
            }
            if item.path == Manifest::PATH {
                manifest = Manifest::recognise(content.reader(), path).transpose();
            } else if file_name(&item.path) == COMPILE_COMMANDS {
                match read_compile_commands(&item.path, content.reader()) {
                    Ok(levels) => compile_commands.push((item.path.clone(), levels)),
                    Err(finding) => findings.push(finding),
                }
            }
        }
        if let Err(error) = member.verify() {
            item.damage.get_or_insert(error.to_string());
        }
        items.push(item);
    });
    let container = walked
        .map_err(|error| Error::Unreadable { path: path.to_owned(), problem: error.to_string() })?;
    if items.is_empty()
        || (container == fatship_fatbin::Container::File && items[0].binary.is_none())
    {
        let problem = "it is not a zip, a tar.gz, a program or a folder with files in it".into();
        return Err(Error::Unreadable { path: path.to_owned(), problem });
    }

    let manifest: Option<Manifest> = manifest.transpose()?;
    let mut claims = manifest.as_ref().map(Claims::from).unwrap_or_default();
    adjust(&mut claims);
    if let Some(manifest) = &manifest {
        files::check_against_manifest(manifest, hashes, &mut findings);
    }
    let policy = claims.policy.clone();
    let mut audit = check(items, claims, catalog, findings);
    for (name, levels) in compile_commands {
        let need =
            audit.platform.and_then(|platform| levels.highest(platform, &policy.cpu_dispatch));
        let Some(need) = need else { continue };
        audit.findings.extend(need.above(policy.floors.cpu.unwrap_or(Cpu::V1), &name));
        audit.floors.cpu = audit.floors.cpu.max(Some(need.level));
    }
    audit.findings.sort();
    Ok(audit)
}

pub(super) fn check(
    mut items: Vec<PackageFile>,
    mut claims: Claims,
    catalog: &Catalog,
    mut findings: Vec<Finding>,
) -> Audit {
    PackageFile::attach_kpacks(&mut items);
    let mut images = coverage::images(&items, catalog);
    if claims.platform.is_none() {
        // Generic code is not taken as a claim, because nobody has said that it is meant for every
        // chip of its family.
        let exact =
            images.iter().map(|image| image.arch.clone()).filter(|arch| !catalog.is_generic(arch));
        if claims.archs.is_empty() {
            claims.archs = exact.collect();
        }
        let platforms =
            PackageFile::binaries(&items).filter(|(_, binary)| binary.platform.is_some());
        claims.platform = platforms
            .min_by_key(|(_, binary)| !binary.is_program)
            .and_then(|(_, binary)| binary.platform);
    }

    let mut notes = Vec::new();
    notes.extend(links::raise_floors_for_hip_import(&items, &claims, &mut images));
    notes.extend(links::raise_floors_for_os(&claims, &mut images, catalog));
    coverage::check_claimed_archs(&items, &claims, &images, catalog, &mut findings);
    let unused = unused::libraries(&items, &claims, catalog);
    let gaps = coverage::check_gaps(&items, &claims, &unused, catalog, &mut findings, &mut notes);
    for OptionalLibrary { library, arch, reason } in &gaps {
        notes.push(format!("on {arch} it does without {library}: {reason}"));
    }
    let loader = loader::Loader::new(&items, &claims.library_path);
    let floors = links::check(&items, &loader, &claims, &mut findings, &mut notes);
    for folder in &claims.library_path {
        notes.push(format!("it starts only with its folder {folder} on PATH"));
    }
    files::check(&items, &claims, &mut findings);
    findings.sort();
    findings.dedup();
    let files = items.len();
    let binaries = PackageFile::binaries(&items).count();
    Audit {
        findings,
        notes,
        platform: claims.platform,
        archs: claims.archs,
        images,
        floors,
        gaps,
        unused,
        files,
        binaries,
    }
}

/// Checks only the libraries, which can be done before the engine is built.
pub(super) fn check_libraries(
    mut items: Vec<PackageFile>,
    claims: &Claims,
    catalog: &Catalog,
) -> Vec<Finding> {
    PackageFile::attach_kpacks(&mut items);
    let mut findings = Vec::new();
    let unused = unused::libraries(&items, claims, catalog);
    coverage::check_gaps(&items, claims, &unused, catalog, &mut findings, &mut Vec::new());
    findings.extend(links::missing_comgr(&items, claims));
    findings
}
