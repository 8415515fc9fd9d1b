//! Works out which cards a file covers. A card is covered only if every unit for its vendor has
//! code that runs on it.

use std::collections::{BTreeMap, BTreeSet};

use fatship_gpu::{Arch, Catalog, Fit, Image, Mismatch, Target, Vendor, keywords};

use crate::Unit;

keywords! {
    /// How many units have code for a device.
    pub enum Extent: "extent" {
        /// Every unit has code for the device.
        Every = "every",
        /// Only some units have code for it. Launching a kernel from one of the others fails.
        Some = "some",
        /// No unit has code for it, or there is no unit for the device's vendor.
        None = "none",
    }
}

/// Which units have code for one device.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Coverage {
    /// How many units have code for the device.
    pub covered: usize,
    /// The indexes of the units that have none, in order.
    pub missing: Vec<usize>,
    /// The images that would be loaded, best fit first.
    pub via: BTreeSet<(Fit, Image)>,
    /// Why the closest image in a `missing` unit does not run. It is `None` if all their code is
    /// for other chips.
    pub mismatch: Option<Mismatch>,
}

impl Coverage {
    /// Whether all, some or none of the units have code for the device.
    pub fn extent(&self) -> Extent {
        match (self.covered, self.missing.len()) {
            (0, _) => Extent::None,
            (_, 0) => Extent::Every,
            _ => Extent::Some,
        }
    }
}

/// Answers coverage questions for many devices quickly. It groups units that have the same images,
/// since a library has thousands of units but few such groups.
pub struct CoverageIndex<'a> {
    catalog: &'a Catalog,
    groups: BTreeMap<(Option<Vendor>, BTreeSet<Image>), Vec<usize>>,
}

impl<'a> CoverageIndex<'a> {
    /// Groups units, of one file or of many.
    pub fn new<'u>(units: impl IntoIterator<Item = &'u Unit>, catalog: &'a Catalog) -> Self {
        let mut groups = BTreeMap::<_, Vec<usize>>::new();
        for (index, unit) in units.into_iter().enumerate().filter(|(_, unit)| unit.counts()) {
            let images = unit.usable().map(|found| found.image(catalog)).collect();
            groups.entry((unit.vendor, images)).or_default().push(index);
        }
        Self { catalog, groups }
    }

    /// Which units have code for `target`. Those for another vendor's cards are left out.
    pub fn coverage(&self, target: &Target) -> Coverage {
        let mut coverage = Coverage::default();
        let mut misses = Vec::new();
        for ((vendor, images), units) in &self.groups {
            if *vendor != Some(target.arch.vendor()) {
                continue;
            }
            match self.catalog.best(images, target) {
                Ok((image, fit)) => {
                    coverage.covered += units.len();
                    coverage.via.insert((fit, image.clone()));
                }
                Err(miss) => {
                    coverage.missing.extend(units);
                    misses.extend(miss);
                }
            }
        }
        coverage.missing.sort_unstable();
        // Report the highest driver version that is needed, since the driver must load every unit.
        coverage.mismatch = misses.into_iter().max_by_key(|miss| match miss {
            Mismatch::Driver { needs, .. } => Some(needs.clone()),
            _ => None,
        });
        coverage
    }
}

/// Every arch that has an image in these units, in order.
pub fn archs<'u>(units: impl IntoIterator<Item = &'u Unit>) -> Vec<Arch> {
    let images = units.into_iter().flat_map(|unit| &unit.images);
    images.map(|found| &found.arch).collect::<BTreeSet<_>>().into_iter().cloned().collect()
}

/// The archs that some unit of their vendor lacks, in order.
pub fn partial<'u>(units: impl IntoIterator<Item = &'u Unit>) -> Vec<Arch> {
    let mut units_with_arch = BTreeMap::<&Arch, usize>::new();
    let mut totals = BTreeMap::<Vendor, usize>::new();
    for unit in units {
        for found in &unit.images {
            units_with_arch.entry(&found.arch).or_default();
        }
        let Some(vendor) = unit.vendor else { continue };
        if !unit.counts() {
            continue;
        }
        *totals.entry(vendor).or_default() += 1;
        let own = unit.images.iter().chain(&unit.relink).map(|found| &found.arch);
        for arch in own.filter(|arch| arch.vendor() == vendor).collect::<BTreeSet<_>>() {
            *units_with_arch.entry(arch).or_default() += 1;
        }
    }
    units_with_arch
        .retain(|arch, count| totals.get(&arch.vendor()).is_some_and(|total| *count < *total));
    units_with_arch.into_keys().cloned().collect()
}
