//! Which device code a card would run from a package, as hashes. Evidence is bound to these.

use std::collections::BTreeMap;
use std::path::Path;

use fatship_gpu::{Arch, Catalog, Image, Vendor};
use serde::{Deserialize, Serialize};

use crate::{Digest, Error, Manifest, Result};

/// The hashes of all images in a package, those of bundled libraries too.
pub struct Code {
    /// Each translation unit's owner, its images, and their hashes.
    units: Vec<(String, Vec<Image>, Vec<Digest>)>,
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

/// Neither names nor order count, since file names hold the arch.
fn combine(mut hashes: Vec<Digest>) -> Digest {
    hashes.sort();
    Digest::of(&hashes.iter().flat_map(|hash| hash.0).collect::<Vec<_>>())
}

impl Code {
    /// Reads an archive, or the folder that it was unpacked into.
    pub fn read(package: &Path, manifest: &Manifest, catalog: &Catalog) -> Result<Self> {
        let (mut units, mut damage) = (Vec::new(), None);
        let walked = fatship_fatbin::walk(package, |member| match member.fingerprint(catalog) {
            Err(error) => drop(damage.get_or_insert(format!("{}: {error}", member.path))),
            Ok(scan) => units.extend(scan.units.iter().filter(|unit| unit.counts()).map(|unit| {
                let hashed = unit
                    .usable()
                    .filter_map(|found| Some((found.image(catalog), Digest(found.fingerprint?))));
                let (images, hashes) = hashed.unzip();
                let is_data = scan.units[0].offset == 0 || member.path.ends_with(".kpack");
                (owner(&member.path, is_data, manifest), images, hashes)
            })),
        });
        match damage.or(walked.err().map(|error| error.to_string())) {
            Some(problem) => Err(Error::Damaged { archive: package.to_owned(), problem }),
            None => Ok(Self { units }),
        }
    }

    /// What a card runs. A driver compiles PTX anew for each arch, so its hash includes the card's.
    ///
    /// Where a chip has an image for each setting of a feature, all of them count.
    pub fn for_card(&self, arch: &Arch, catalog: &Catalog) -> CodeHashes {
        let (mut owners, target) = (BTreeMap::<&String, Vec<Digest>>::new(), arch.base().into());
        for (owner, images, hashes) in &self.units {
            let Ok((best, _)) = catalog.best(images, &target) else { continue };
            let chosen = images.iter().zip(hashes).filter(|(image, _)| {
                image.arch == best.arch
                    || (image.arch.vendor() == Vendor::Amd && image.arch.base() == best.arch.base())
            });
            owners.entry(owner).or_default().extend(chosen.map(|(image, hash)| {
                match image.arch.is_ptx() {
                    true => Digest::of(format!("{hash} {}", arch.base()).as_bytes()),
                    false => *hash,
                }
            }));
        }
        CodeHashes(
            owners.into_iter().map(|(owner, hashes)| (owner.clone(), combine(hashes))).collect(),
        )
    }
}

/// The component that a file belongs to; else for data its folder, and for a binary its name.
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
