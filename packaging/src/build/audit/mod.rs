//! The audit checks that a package would start on a clean PC, which has only its operating system
//! and its GPU driver.

mod backend;
mod binaries;
mod claims;
mod contents;
mod coverage;
mod files;
mod finding;
mod floors;
mod hip;
mod image_floors;
mod imports;
mod links;
mod loader;
mod macos_floor;
mod results;
mod symbol_versions;
mod symbols;
mod tree;
mod unused;
mod wheel;

use std::path::Path;

use fatship_gpu::{Arch, Catalog, Image, Platform, Version};
use serde::Serialize;

pub use claims::Claims;
use contents::Contents;
use coverage::OwnDevices;
pub use finding::{Declaration, Finding, FindingKind, Repeated};
use loader::Loader;
use results::Results;

use super::package_file::PackageFile;
use crate::folder::name_of;
use crate::{Cpu, Floors, OptionalLibrary, Result};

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
    /// The newest macOS that any of its files needs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub min_macos: Option<Version>,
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

/// Audits a zip, wheel, tar.gz or folder, whoever made it.
///
/// The claims are those of its manifest, if fatship made it; `adjust` may then change them.
pub fn audit(path: &Path, catalog: &Catalog, adjust: impl FnOnce(&mut Claims)) -> Result<Audit> {
    let (contents, container) = Contents::read(path, catalog)?;
    let Contents { items, hashes, manifest, wheel, compile_commands, mut findings } = contents;
    let manifest = manifest.transpose()?;
    let declared = manifest.as_ref().map_or(&[][..], |manifest| &manifest.declared_archs);
    let catalog = &catalog.with_declared(declared);
    let mut claims = match manifest {
        Some(manifest) => {
            files::check_against_manifest(&manifest, hashes, &mut findings);
            Claims::from(&manifest)
        }
        None => Claims::foreign(container, wheel.finish(&name_of(path))),
    };
    adjust(&mut claims);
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
    findings: Vec<Finding>,
) -> Audit {
    PackageFile::attach_kpacks(&mut items);
    let mut images = coverage::images(&items, &claims, catalog);
    let infers_archs = claims.is_foreign && claims.archs.is_empty();
    if infers_archs {
        // Generic code is not taken as a claim, because nobody has said that it is meant for every
        // chip of its family.
        let archs = images.iter().map(|image| image.arch.clone());
        claims.archs = archs.filter(|arch| !catalog.is_generic(arch)).collect();
    }
    let mut results = Results::new(findings);
    match &claims.wheel {
        Some(wheel) if wheel.has_tags() => results.notes.extend(wheel.note_on_unknown_platform()),
        _ => claims.platform = claims.platform.or_else(|| platform_of(&items)),
    }
    let loader = Loader::new(&items, &claims.library_path, claims.is_wheel());
    // Another tool's package may hold builds for several toolkits, of which a PC needs one.
    if !claims.is_foreign {
        image_floors::raise_for_cuda_libraries(&items, &mut images);
    }
    results.notes.extend(image_floors::raise_for_hip_import(&items, &claims, &mut images));
    results.notes.extend(image_floors::raise_for_os(&claims, &mut images, catalog));

    coverage::check_claimed_archs(&items, &claims, &images, catalog, &mut results.findings);
    let unused = unused::libraries(&items, &claims, catalog);
    let own_devices = if infers_archs {
        coverage::devices_by_load(&loader.loads, catalog)
    } else {
        OwnDevices::new()
    };
    let gaps = coverage::check_gaps(&items, &claims, &unused, &own_devices, catalog, &mut results);
    for OptionalLibrary { library, arch, reason } in &gaps {
        results.notes.push(format!("on {arch} it does without {library}: {reason}"));
    }

    let floors = check_loading(&items, &loader, &claims, &mut results);
    let min_macos = macos_floor::check(&items, &claims, &mut results);
    backend::check_device_code(&items, &claims, &mut results);
    files::check(&items, &claims, &mut results);
    let (findings, notes) = results.finish();
    Audit {
        findings,
        notes,
        platform: claims.platform,
        archs: claims.archs,
        images,
        floors,
        min_macos,
        gaps,
        unused,
        files: items.len(),
        binaries: PackageFile::binaries(&items).count(),
    }
}

/// The platform of a package's first program, or else of its first library.
fn platform_of(items: &[PackageFile]) -> Option<Platform> {
    let binaries = PackageFile::binaries(items).filter(|(_, binary)| binary.platform.is_some());
    binaries.min_by_key(|(_, binary)| !binary.is_program)?.1.platform
}

/// Checks all that a loader would refuse, and returns the floors of the binaries.
fn check_loading(
    items: &[PackageFile],
    loader: &Loader,
    claims: &Claims,
    results: &mut Results,
) -> Floors {
    let binaries = binaries::for_platform(items, claims, results);
    binaries::check(&binaries, loader, claims, results);
    links::check(items, &loader.tree, claims, results);
    imports::check(&binaries, loader, claims, results);
    symbols::check(&binaries, loader, results);
    backend::check_drivers(&binaries, loader, claims, results);
    hip::check_runtime(items, claims, &mut results.findings);
    results.findings.extend(hip::missing_comgr(items, claims));
    for folder in &claims.library_path {
        results.notes.push(format!("it starts only with its folder {folder} on PATH"));
    }
    floors::check(&binaries, loader, claims, results)
}

/// Checks only the libraries, which can be done before the engine is built.
pub(super) fn check_libraries(
    mut items: Vec<PackageFile>,
    claims: &Claims,
    catalog: &Catalog,
) -> Vec<Finding> {
    PackageFile::attach_kpacks(&mut items);
    let mut results = Results::default();
    let unused = unused::libraries(&items, claims, catalog);
    coverage::check_gaps(&items, claims, &unused, &OwnDevices::new(), catalog, &mut results);
    results.findings.extend(hip::missing_comgr(&items, claims));
    results.findings
}
