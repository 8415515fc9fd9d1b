//! Hashes the device code that a card would run from a package. A test result on a card stays valid
//! for as long as these hashes stay the same.

use std::collections::BTreeMap;
use std::path::Path;

use fatship_fatbin::Scan;
use fatship_gpu::{Arch, Catalog, Image, Vendor};
use serde::{Deserialize, Serialize};

use crate::{Digest, Error, Manifest, Result};

/// The hashes of all images in a package, those of bundled libraries too.
pub struct Code {
    units: Vec<HashedUnit>,
}

/// The images of one translation unit, each with its hash.
struct HashedUnit {
    /// The component, library or folder that it belongs to.
    owner: String,
    images: Vec<(Image, Digest)>,
}

/// By component, library or folder of data, the hash of the code that one card runs.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct CodeHashes(pub BTreeMap<String, Digest>);

impl CodeHashes {
    /// One hash for them all; `None` if there is no code.
    pub fn digest(&self) -> Option<Digest> {
        (!self.0.is_empty()).then(|| combine(self.0.values().copied().collect()))
    }
}

/// Combines hashes into one. File names contain the arch, so neither they nor the order may count.
fn combine(mut hashes: Vec<Digest>) -> Digest {
    hashes.sort();
    Digest::of(&hashes.iter().flat_map(|hash| hash.0).collect::<Vec<_>>())
}

impl Code {
    /// Reads an archive, or the folder that it was unpacked into.
    pub fn read(package: &Path, manifest: &Manifest, catalog: &Catalog) -> Result<Self> {
        let mut units = Vec::new();
        let mut damage = None;
        let walked = fatship_fatbin::walk(package, |member| match member.fingerprint(catalog) {
            Ok(scan) => units.extend(hashed_units(&member.path, &scan, manifest, catalog)),
            Err(error) => {
                damage.get_or_insert(format!("{}: {error}", member.path));
            }
        });
        if let Err(error) = walked {
            damage.get_or_insert(error.to_string());
        }
        match damage {
            Some(problem) => Err(Error::Damaged { archive: package.to_owned(), problem }),
            None => Ok(Self { units }),
        }
    }

    /// The hashes of the code that a card runs. A driver compiles PTX separately for each arch, so
    /// the hash of PTX includes the card's arch.
    ///
    /// Where a chip has an image for each setting of a feature, all of them count.
    pub fn for_card(&self, arch: &Arch, catalog: &Catalog) -> CodeHashes {
        let target = arch.base().into();
        let mut by_owner = BTreeMap::<&String, Vec<Digest>>::new();
        for unit in &self.units {
            let images = unit.images.iter().map(|(image, _)| image);
            let Ok((best, _)) = catalog.best(images, &target) else { continue };
            let hashes = by_owner.entry(&unit.owner).or_default();
            for (image, hash) in &unit.images {
                let is_same_amd_chip =
                    image.arch.vendor() == Vendor::Amd && image.arch.base() == best.arch.base();
                if image.arch != best.arch && !is_same_amd_chip {
                    continue;
                }
                if image.arch.is_ptx() {
                    hashes.push(Digest::of(format!("{hash} {}", arch.base()).as_bytes()));
                } else {
                    hashes.push(*hash);
                }
            }
        }
        let combined = by_owner.into_iter().map(|(owner, hashes)| (owner.clone(), combine(hashes)));
        CodeHashes(combined.collect())
    }
}

fn hashed_units(
    path: &str,
    scan: &Scan,
    manifest: &Manifest,
    catalog: &Catalog,
) -> Vec<HashedUnit> {
    let Some(first) = scan.units.first() else { return Vec::new() };
    // Device code at the very start of a file is not embedded in a program or library.
    let is_data = first.offset == 0 || path.ends_with(".kpack");
    let mut units = Vec::new();
    for unit in scan.units.iter().filter(|unit| unit.counts()) {
        let mut images = Vec::new();
        for found in unit.usable() {
            if let Some(fingerprint) = found.fingerprint {
                images.push((found.image(catalog), Digest(fingerprint)));
            }
        }
        units.push(HashedUnit { owner: owner(path, is_data, manifest), images });
    }
    units
}

/// The name that a file's code is listed under: its component if it has one, and otherwise the
/// folder of a data file or the name of a binary.
fn owner(path: &str, is_data: bool, manifest: &Manifest) -> String {
    let holds =
        |component: &&crate::Component| component.fatbins.iter().any(|fatbin| fatbin.path == path);
    let (folder, name) = path.rsplit_once('/').unwrap_or((".", path));
    match manifest.components.iter().find(holds) {
        Some(component) => &component.name,
        None if is_data => folder,
        None => name.split('.').next().unwrap_or(name),
    }
    .to_owned()
}
