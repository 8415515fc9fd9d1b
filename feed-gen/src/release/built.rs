//! Checks a built archive, and makes its entry for the feed.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use fatship_gpu::Backend;
use fatship_packaging::smoke::{Evidence, Record};
use fatship_packaging::{Code, Digest, Manifest, Package, member};

use crate::package_entry::{VULKAN_KEY, evidence_key};
use crate::{Component, PackageEntry, ReleaseProblem, Requirement, Result, Trial};

/// Smoke records, by the hash of the archive that was tested.
type SmokeRecords = BTreeMap<Digest, Vec<Record>>;

/// A package that is ready to be published.
pub struct BuiltPackage {
    /// The path of its archive.
    pub archive: PathBuf,
    /// Its manifest.
    pub manifest: Manifest,
    /// Its entry for the feed. The draft fills in the address and the revision.
    pub(super) entry: PackageEntry,
}

impl BuiltPackage {
    /// Checks an archive against its manifest, and reads the smoke records beside it.
    pub fn open(archive: &Path) -> Result<Self> {
        Self::open_with(archive, &smoke_records_beside([archive]))
    }

    /// Does what [`Self::open`] does for many archives, and reads each of their folders only once.
    pub fn open_all(archives: &[PathBuf]) -> Result<Vec<Self>> {
        let records = smoke_records_beside(archives.iter().map(PathBuf::as_path));
        archives.iter().map(|archive| Self::open_with(archive, &records)).collect()
    }

    fn open_with(archive: &Path, records: &SmokeRecords) -> Result<Self> {
        let mut package = Package::open(archive)?;
        package.check()?;
        let manifest = package.manifest().clone();
        let sha256 = Digest::of_file(archive)?;
        let records = records.get(&sha256).map(Vec::as_slice).unwrap_or_default();
        if let Some(failure) = records.iter().find(|record| record.failed()) {
            let summary = failure.summary.clone();
            return Err(ReleaseProblem::SmokeTestFailed { package: manifest.name, summary }.into());
        }
        let entry = PackageEntry {
            name: manifest.name.clone(),
            version: manifest.product.version.clone(),
            revision: 1,
            platform: manifest.platform,
            backend: manifest.backend,
            archs: manifest.archs.clone(),
            images: manifest.images.clone(),
            declared_archs: manifest.declared_archs.clone(),
            components: enabled_components(&manifest),
            gaps: manifest.gaps.clone(),
            floors: manifest.floors.clone(),
            min_macos: manifest.min_macos.clone(),
            hip_runtime: manifest.policy.hip_runtime,
            evidence: evidence(&manifest, records),
            code: code_hashes(archive, &manifest)?,
            failing: BTreeMap::new(),
            experimental: trials(&manifest),
            format: "zip".into(),
            url: String::new(),
            size: fs_err::metadata(archive)?.len(),
            sha256,
            manifest_sha256: package.manifest_sha256(),
            installed_size: manifest.files.iter().map(|file| file.size).sum(),
            requires: requirements(&manifest),
        };
        Ok(Self { archive: archive.to_owned(), manifest, entry })
    }

    /// The archive's hash.
    pub fn sha256(&self) -> Digest {
        self.entry.sha256
    }
}

fn smoke_records_beside<'a>(archives: impl IntoIterator<Item = &'a Path>) -> SmokeRecords {
    let folders: BTreeSet<PathBuf> =
        archives.into_iter().map(|archive| archive.with_file_name("")).collect();
    let mut records = SmokeRecords::new();
    for record in folders.iter().flat_map(|dir| Record::all_in(dir)) {
        records.entry(record.archive_sha256).or_default().push(record);
    }
    records
}

fn enabled_components(manifest: &Manifest) -> Vec<Component> {
    manifest
        .components
        .iter()
        .filter(|component| !component.archs.is_empty())
        .map(|component| Component { name: component.name.clone(), archs: component.archs.clone() })
        .collect()
}

/// The level of evidence for each arch: `built`, unless a smoke record shows more.
fn evidence(manifest: &Manifest, records: &[Record]) -> BTreeMap<String, String> {
    let mut evidence = BTreeMap::new();
    for arch in &manifest.archs {
        evidence.insert(arch.to_string(), Evidence::Built.to_string());
    }
    if manifest.backend == Backend::Cpu {
        evidence.insert(evidence_key(None), Evidence::Built.to_string());
    }
    // A run is evidence for the card that it was on, not for the arch whose code that card ran.
    for record in records.iter().filter(|record| record.evidence > Evidence::Built) {
        let key = match (&record.device, record.vulkan) {
            (Some(name), Some(_)) => format!("{VULKAN_KEY}{name}"),
            _ => evidence_key(record.arch.as_ref()),
        };
        evidence.insert(key, record.evidence.to_string());
    }
    evidence
}

/// For each chip that the package covers, the hash of the code that such a chip runs.
fn code_hashes(archive: &Path, manifest: &Manifest) -> Result<BTreeMap<String, Digest>> {
    let mut hashes = BTreeMap::new();
    if manifest.images.is_empty() {
        return Ok(hashes);
    }
    let catalog = &manifest.catalog();
    let code = Code::read(archive, manifest, catalog)?;
    for chip in super::chips(catalog, &manifest.archs) {
        let is_covered = catalog.best(&manifest.images, &chip.clone().into()).is_ok();
        if is_covered && let Some(hash) = code.for_card(&chip, catalog).digest() {
            hashes.insert(chip.to_string(), hash);
        }
    }
    Ok(hashes)
}

/// A trial with no passing reports yet, for each arch that the matrix calls experimental.
fn trials(manifest: &Manifest) -> BTreeMap<String, Trial> {
    let mut trials = BTreeMap::new();
    for (arch, &needed) in &manifest.experimental {
        trials.insert(arch.clone(), Trial { needed, ..Trial::default() });
    }
    trials
}

/// What an updater must understand to install and start the package.
fn requirements(manifest: &Manifest) -> Vec<String> {
    let mut requirements = Vec::new();
    if !manifest.library_path.is_empty() {
        requirements.push(Requirement::LibraryPath.to_string());
    }
    if manifest.files.iter().any(|file| member::is_named_for_setting(&file.path)) {
        requirements.push(Requirement::TargetIdNames.to_string());
    }
    requirements
}
