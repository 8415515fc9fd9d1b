//! An archive, checked and described as a feed lists it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use fatship_gpu::{Backend, Catalog};
use fatship_packaging::smoke::{Evidence, Record};
use fatship_packaging::{Code, Digest, Manifest, Package, member};

use crate::{Component, Entry, ReleaseProblem, Requirement, Result, Trial};

/// A package that is ready to be published.
pub struct Built {
    /// Its archive.
    pub archive: PathBuf,
    /// Its manifest.
    pub manifest: Manifest,
    pub(super) entry: Entry,
}

impl Built {
    /// Checks an archive against its manifest, and reads its smoke records.
    pub fn open(archive: &Path) -> Result<Self> {
        Self::open_with(archive, &records_beside([archive]))
    }

    /// [`Self::open`] for many archives, whose folders are then read once.
    pub fn open_all(archives: &[PathBuf]) -> Result<Vec<Self>> {
        let records = records_beside(archives.iter().map(PathBuf::as_path));
        archives.iter().map(|archive| Self::open_with(archive, &records)).collect()
    }

    fn open_with(archive: &Path, records: &Records) -> Result<Self> {
        let mut package = Package::open(archive)?;
        package.check()?;
        let manifest = package.manifest().clone();
        let sha256 = Digest::of_file(archive)?;
        let records = records.get(&sha256).map_or(&[][..], Vec::as_slice);
        if let Some(record) = records.iter().find(|record| record.failed()) {
            return Err(ReleaseProblem::SmokeTestFailed {
                package: manifest.name,
                summary: record.summary.clone(),
            }
            .into());
        }
        let mut evidence: BTreeMap<String, String> = BTreeMap::new();
        let devices = manifest
            .archs
            .iter()
            .map(ToString::to_string)
            .chain((manifest.backend == Backend::Cpu).then(|| "cpu".into()));
        evidence.extend(devices.map(|device| (device, Evidence::Built.to_string())));
        // A run speaks for the card that it was on, not for the arch whose code served that card.
        evidence.extend(records.iter().filter(|record| record.evidence > Evidence::Built).map(
            |record| {
                (
                    record.arch.as_ref().map_or("cpu".into(), |arch| arch.base().to_string()),
                    record.evidence.to_string(),
                )
            },
        ));
        let code = code(archive, &manifest)?;
        let trial = |(arch, needed): (&String, &u32)| {
            (arch.clone(), Trial { needed: *needed, ..Trial::default() })
        };
        let experimental = manifest.experimental.iter().map(trial).collect();
        let on = manifest.components.iter().filter(|component| !component.archs.is_empty());
        let entry = Entry {
            name: manifest.name.clone(),
            version: manifest.product.version.clone(),
            revision: 1,
            platform: manifest.platform,
            backend: manifest.backend,
            archs: manifest.archs.clone(),
            images: manifest.images.clone(),
            components: on
                .map(|c| Component { name: c.name.clone(), archs: c.archs.clone() })
                .collect(),
            gaps: manifest.gaps.clone(),
            floors: manifest.floors.clone(),
            hip_runtime: manifest.policy.hip_runtime,
            evidence,
            code,
            failing: BTreeMap::new(),
            experimental,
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

/// What an updater must know to install and start the package.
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

/// Smoke records, by the hash of their archive.
type Records = BTreeMap<Digest, Vec<Record>>;

fn records_beside<'a>(archives: impl IntoIterator<Item = &'a Path>) -> Records {
    let folders: BTreeSet<PathBuf> =
        archives.into_iter().map(|archive| archive.with_file_name("")).collect();
    let mut records = Records::new();
    for record in folders.iter().flat_map(|dir| Record::all_in(dir)) {
        records.entry(record.archive_sha256).or_default().push(record);
    }
    records
}

/// By chip, the hash of the code that it runs, for each that the package covers.
fn code(archive: &Path, manifest: &Manifest) -> Result<BTreeMap<String, Digest>> {
    if manifest.images.is_empty() {
        return Ok(BTreeMap::new());
    }
    let catalog = Catalog::builtin();
    let code = Code::read(archive, manifest, catalog)?;
    let chips = super::chips(catalog, &manifest.archs).into_iter();
    let covered = chips.filter(|arch| catalog.best(&manifest.images, &arch.clone().into()).is_ok());
    Ok(covered
        .filter_map(|arch| Some((arch.to_string(), code.for_card(&arch, catalog).digest()?)))
        .collect())
}
