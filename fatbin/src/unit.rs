//! The result of a scan: a list of units. A card needs one image from each unit.

use fatship_gpu::{Arch, Catalog, Target, Vendor, Version, keywords};

use crate::{Coverage, CoverageIndex, ForeignImage, Format, FoundImage, KpackRef};

keywords! {
    /// The kind of container that holds a unit's images.
    pub enum UnitKind: "kind of unit" {
        /// A clang offload bundle, or an object's sections in place of one.
        Bundle = "bundle",
        /// A compressed bundle.
        Ccob = "ccob",
        /// LLVM offload binaries.
        Offload = "offload-binary",
        /// A CUDA fatbin.
        Fatbin = "fatbin",
        /// A bundle that was moved to kpack archives.
        Kpack = "kpack",
        /// There is no container: the file itself is the image, or the images are among its constants.
        Bare = "bare",
    }
}

keywords! {
    /// What a unit is there for.
    pub enum Role: "role" {
        /// The runtime loads it.
        Loaded = "loaded",
        /// It runs once it is linked.
        LinkerInput = "linker-input",
        /// It is linker input that was left in the file beside the linked code.
        Linked = "linked",
        /// It is the fatbin without code or data that nvcc adds when it links.
        LinkStub = "link-stub",
    }
}

/// The images of one translation unit.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Unit {
    /// What holds the images.
    pub kind: UnitKind,
    /// What it is there for.
    pub role: Role,
    /// Whose cards it is for.
    pub vendor: Option<Vendor>,
    /// Its object in a static archive, or its key in a kpack archive.
    pub name: Option<String>,
    /// Where it starts in the file.
    pub offset: u64,
    /// Its images.
    pub images: Vec<FoundImage>,
    /// Its images that name no arch.
    pub foreign: Vec<ForeignImage>,
    /// For device-linked CUDA code, the PTX that all its inputs have, which a driver can link anew.
    pub relink: Vec<FoundImage>,
}

impl Unit {
    pub(crate) fn new(kind: UnitKind, offset: u64) -> Self {
        Self {
            kind,
            role: Role::Loaded,
            vendor: None,
            name: None,
            offset,
            images: Vec::new(),
            foreign: Vec::new(),
            relink: Vec::new(),
        }
    }

    /// Whether the unit counts for coverage, which means that a card of its vendor needs code from
    /// it.
    pub fn counts(&self) -> bool {
        self.vendor.is_some() && matches!(self.role, Role::Loaded | Role::LinkerInput)
    }

    /// Whether it is the code among a program's constants. Nothing shows whether a card needs that.
    pub fn is_embedded(&self) -> bool {
        self.images.first().is_some_and(|found| found.constant.is_some())
    }

    fn imply_toolkit(&mut self, toolkit: &Version) {
        for found in &mut self.images {
            let is_nvidia_machine_code =
                found.arch.vendor() == Vendor::Nvidia && found.format != Format::Ptx;
            if is_nvidia_machine_code && found.toolkit.is_none() {
                found.implied_toolkit.get_or_insert_with(|| toolkit.clone());
            }
        }
    }

    /// The images that could serve a card.
    pub fn usable(&self) -> impl Iterator<Item = &FoundImage> {
        self.images.iter().chain(&self.relink).filter(|found| {
            found.format != Format::Unknown && (!found.relocatable || self.role != Role::Loaded)
        })
    }
}

/// The device code in one file.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Scan {
    /// Its units. Those of a split binary have no images until [`Scan::attach`] gives them some.
    pub units: Vec<Unit>,
    /// Where its code went, if it is a split binary.
    pub kpack: Option<KpackRef>,
    /// Oddities that do not make the file unreadable. These messages may quote the file.
    pub warnings: Vec<String>,
}

impl Scan {
    /// Whether the file neither has device code nor points to any.
    pub fn is_empty(&self) -> bool {
        self.units.is_empty()
    }

    /// Every image.
    pub fn images(&self) -> impl Iterator<Item = &FoundImage> {
        self.units.iter().flat_map(|unit| &unit.images)
    }

    /// Every arch that has an image, in order.
    pub fn archs(&self) -> Vec<Arch> {
        crate::archs(&self.units)
    }

    /// The archs that some unit of their vendor lacks, in order.
    pub fn partial(&self) -> Vec<Arch> {
        crate::partial(&self.units)
    }

    /// Takes each cubin whose toolkit is still unknown to be from this one.
    pub fn imply_toolkit(&mut self, toolkit: &Version) {
        for unit in &mut self.units {
            unit.imply_toolkit(toolkit);
        }
    }

    /// Works out the toolkit of each cubin that does not show its own. It is that of the PTX beside
    /// the cubin, or else the newest in the file.
    pub(crate) fn imply_toolkits_from_neighbours(&mut self, catalog: &Catalog) {
        let mut newest = None;
        for unit in &mut self.units {
            let own = unit.images.iter().filter_map(|found| found.own_toolkit(catalog)).max();
            if let Some(toolkit) = &own {
                unit.imply_toolkit(toolkit);
            }
            newest = newest.max(own);
        }
        if let Some(toolkit) = newest {
            self.imply_toolkit(&toolkit);
        }
    }

    /// Which units have code for `target`. For many targets, make a [`CoverageIndex`] once.
    pub fn coverage(&self, catalog: &Catalog, target: &Target) -> Coverage {
        CoverageIndex::new(&self.units, catalog).coverage(target)
    }
}
