//! Checks that each claimed arch has code in the engine, and code and data in each library.

use std::collections::{BTreeSet, HashMap};

use fatship_fatbin::{CoverageIndex, Extent, FoundImage, Unit, UnitKind};
use fatship_gpu::{Arch, Catalog, Image, Vendor, join};

use super::claims::Claims;
use super::finding::{Finding, FindingKind};
use super::image_floors;
use super::loader::Load;
use super::results::Results;
use crate::OptionalLibrary;
use crate::build::arch_data::{
    archs_in, archs_with_data, devices, is_arch_data, is_data_of, is_unserved, serves,
};
use crate::build::libraries::{declared_optional, has_arch_data};
use crate::build::package_file::PackageFile;
use crate::library_name::short_name;

fn has_code_for(item: &PackageFile, vendor: Vendor) -> bool {
    item.code.units.iter().any(|unit| unit.counts() && unit.vendor == Some(vendor))
}

/// The files that determine the package's archs, each with its units that do.
///
/// Those are the engine's own or, if there are none, the SDK's libraries'. A program may do without
/// the code among its constants, so that counts only where it is claimed, or is all there is.
fn units_with_code<'a>(
    items: &'a [PackageFile],
    claims: &Claims,
    vendor: Vendor,
) -> Vec<(&'a PackageFile, Vec<&'a Unit>)> {
    let is_claimed =
        |found: &FoundImage| claims.archs.iter().any(|claim| meets(claim, &found.arch));
    let mut own = Vec::new();
    let mut of_sdk = Vec::new();
    let mut unclaimed = Vec::new();
    for item in items.iter().filter(|item| !is_arch_data(&item.path)) {
        let units =
            item.code.units.iter().filter(|unit| unit.counts() && unit.vendor == Some(vendor));
        let (needed, optional): (Vec<&Unit>, Vec<&Unit>) =
            units.partition(|unit| !unit.is_embedded() || unit.images.iter().any(is_claimed));
        let group = if item.is_sdk_library() { &mut of_sdk } else { &mut own };
        group.extend((!needed.is_empty()).then_some((item, needed)));
        unclaimed.extend((!optional.is_empty()).then_some((item, optional)));
    }
    [own, of_sdk, unclaimed].into_iter().find(|group| !group.is_empty()).unwrap_or_default()
}

/// The package's images, each arch once, with the highest floor that it has anywhere.
pub fn images(items: &[PackageFile], claims: &Claims, catalog: &Catalog) -> Vec<Image> {
    let with_code = Vendor::ALL.iter().flat_map(|&vendor| units_with_code(items, claims, vendor));
    Image::highest_floors(with_code.flat_map(|(item, units)| {
        let found = units.into_iter().flat_map(Unit::usable);
        let mut images = Image::highest_floors(found.map(|found| found.image(catalog)));
        image_floors::raise_for_other_units(item, &mut images, catalog);
        image_floors::raise_for_cuda_libraries(std::slice::from_ref(item), &mut images);
        images
    }))
}

/// Whether code for `arch` satisfies a claim. A claim for an AMD chip without feature settings is
/// satisfied by code with any settings.
pub fn meets(claim: &Arch, arch: &Arch) -> bool {
    claim == arch || (claim.vendor() == Vendor::Amd && claim.stands_for(arch))
}

/// Reports each claimed arch that no file has an image for.
pub fn check_claimed_archs(
    items: &[PackageFile],
    claims: &Claims,
    images: &[Image],
    catalog: &Catalog,
    findings: &mut Vec<Finding>,
) {
    let counted = || images.iter().filter(|image| claims.policy.counts(&image.arch, catalog));
    let runs_on =
        |claim: &Arch| claims.are_cards && catalog.best(counted(), &claim.base().into()).is_ok();
    for claim in &claims.archs {
        if runs_on(claim) || images.iter().any(|image| meets(claim, &image.arch)) {
            continue;
        }
        let holder = units_with_code(items, claims, claim.vendor()).first().map(|(item, _)| *item);
        let file = holder
            .map(|item| &item.path)
            .or(claims.engine.as_ref())
            .map_or("the package", String::as_str);
        let has = holder.map_or("none".into(), |item| join(item.code.archs()));
        let problem = format!("has no code for {claim}, which the package claims (it has {has})");
        findings.push(Finding::new(
            FindingKind::ArchMissing,
            file,
            problem,
            format!("compile it for {claim}, or stop claiming that arch"),
        ));
    }
}

/// For each file that need not serve all of the package's devices, those that it must serve.
pub type OwnDevices<'a> = HashMap<&'a str, BTreeSet<Arch>>;

/// For a package that claims no archs, holds each file to those of the own code that is loaded
/// with it. Builds of one library for several SDKs then do not have to cover each other's archs.
pub fn devices_by_load<'a>(loads: &[Load<'a>], catalog: &Catalog) -> OwnDevices<'a> {
    let mut by_file = OwnDevices::new();
    for load in loads {
        let own = load.files.iter().filter(|file| !file.is_sdk_library());
        let archs: Vec<Arch> = own.flat_map(|file| file.code.archs()).collect();
        if archs.is_empty() {
            continue;
        }
        let devices = devices(&archs, catalog);
        for file in &load.files {
            by_file.entry(&file.path).or_default().extend(devices.iter().cloned());
        }
    }
    by_file
}

/// Reports the programs and libraries that lack code or data for a device of the claimed archs.
///
/// A gap that the policy declares optional is not a finding. Those gaps are returned.
pub fn check_gaps(
    items: &[PackageFile],
    claims: &Claims,
    unused: &[OptionalLibrary],
    own_devices: &OwnDevices,
    catalog: &Catalog,
    results: &mut Results,
) -> Vec<OptionalLibrary> {
    let devices = devices(&claims.archs, catalog);
    let mut check = GapCheck { claims, catalog, results, allowed: Vec::new() };
    for item in items.iter().filter(|item| item.binary.is_some() || is_standalone_fatbin(item)) {
        let is_used = |device: &&Arch| declared_optional(unused, &item.path, device).is_none();
        let mut used_on: Vec<&Arch> = devices.iter().filter(is_used).collect();
        if let Some(own) = own_devices.get(item.path.as_str()) {
            used_on.retain(|device| own.contains(device));
        }
        check.check_code(item, &used_on);
        if item.is_library() && has_arch_data(&short_name(&item.path)) {
            check.check_data(item, &used_on, items);
        }
    }
    let mut allowed = check.allowed;
    allowed.sort_by(|a, b| (&a.arch, &a.library).cmp(&(&b.arch, &b.library)));
    allowed.dedup();
    allowed
}

/// Whether a file is a fatbin that must cover every claimed arch. One whose path names an arch
/// belongs to a set with a file for each arch, and need not.
fn is_standalone_fatbin(item: &PackageFile) -> bool {
    item.code.units.iter().any(|unit| unit.kind != UnitKind::Bare)
        && !is_arch_data(&item.path)
        && archs_in(&item.path).next().is_none()
}

/// Checks files for missing code and data, and collects the results.
struct GapCheck<'a> {
    claims: &'a Claims,
    catalog: &'a Catalog,
    results: &'a mut Results,
    /// The gaps that the policy declares optional.
    allowed: Vec<OptionalLibrary>,
}

impl GapCheck<'_> {
    fn check_code(&mut self, item: &PackageFile, devices: &[&Arch]) {
        let is_reported = |finding: &Finding| {
            finding.kind == FindingKind::ArchMissing && finding.file == item.path
        };
        if self.results.findings.iter().any(is_reported) {
            return;
        }
        let is_sdk_library = item.is_sdk_library();
        let index = CoverageIndex::new(&item.code.units, self.catalog);
        let mut lacking = Vec::new();
        for &device in devices.iter().filter(|device| has_code_for(item, device.vendor())) {
            let coverage = index.coverage(&device.clone().into());
            let missing = coverage.missing.len();
            let total = missing + coverage.covered;
            let partial = format!("has no code for {device} in {missing} of its {total} units");
            let is_dropped =
                self.claims.partly.iter().any(|arch| serves(arch, device, self.catalog));
            // Vendors and CUDA projects keep units for single archs, and a plan may drop a
            // component.
            let partial_is_allowed =
                is_sdk_library || device.vendor() == Vendor::Nvidia || is_dropped;
            let declared = declared_optional(&self.claims.policy.optional, &item.path, device);
            let is_embedded = |unit: &usize| item.code.units[*unit].is_embedded();
            match (coverage.extent(), declared) {
                (Extent::Every, _) => {}
                (_, None) if coverage.missing.iter().all(is_embedded) => {
                    let problem = format!("holds device code as a constant, and none for {device}");
                    self.results.remark(FindingKind::LibraryCode, &item.path, problem);
                }
                (_, Some(_)) if coverage.missing.iter().all(is_embedded) => {}
                (Extent::None, _) if item.binary.is_none() && is_dropped => {}
                (Extent::Some, Some(_)) if partial_is_allowed => {}
                (_, Some(declared)) => self.allow(item, device, declared),
                (Extent::None, None) => lacking.push(device),
                (Extent::Some, None) if partial_is_allowed => {
                    self.results.remark(FindingKind::LibraryCode, &item.path, partial);
                }
                (Extent::Some, None) => {
                    let fix = "compile every source for it, or give the component that lacks it an `exclude`";
                    self.results.report(FindingKind::LibraryCode, &item.path, partial, fix);
                }
            }
        }
        if lacking.is_empty() {
            return;
        }
        let has = match &item.code.kpack {
            Some(kpack) => format!("its code is in {}", join(&kpack.search_paths)),
            None => format!("it has {}", join(item.code.archs())),
        };
        let problem = format!("has no code for {} ({has})", join(&lacking));
        let fix = self.fix(item, &lacking, "take a build that has it");
        self.results.report(FindingKind::LibraryCode, &item.path, problem, fix);
    }

    fn check_data(&mut self, library: &PackageFile, devices: &[&Arch], items: &[PackageFile]) {
        let paths = items.iter().map(|item| item.path.as_str());
        let has = archs_with_data(paths.filter(|path| is_data_of(path, &library.path)));
        let mut lacking = Vec::new();
        for &device in devices {
            if !is_unserved(device, &has, self.catalog) {
                continue;
            }
            match declared_optional(&self.claims.policy.optional, &library.path, device) {
                Some(declared) => self.allow(library, device, declared),
                None => lacking.push(device),
            }
        }
        if lacking.is_empty() {
            return;
        }
        let name = short_name(&library.path);
        let problem = format!("has no data for {} in {name}/library", join(&lacking));
        let fix = self.fix(library, &lacking, "take it from an SDK that has that data");
        self.results.report(FindingKind::LibraryData, &library.path, problem, fix);
    }

    fn allow(&mut self, item: &PackageFile, device: &Arch, declared: &OptionalLibrary) {
        self.allowed.push(OptionalLibrary {
            library: short_name(&item.path),
            arch: device.clone(),
            reason: declared.reason.clone(),
        });
    }

    /// The fix for a file that lacks these devices. `first_choice` says where to get what it lacks.
    fn fix(&self, item: &PackageFile, lacking: &[&Arch], first_choice: &str) -> String {
        let is_claimed_by_generic =
            |device: &&Arch| device.vendor() == Vendor::Amd && !self.claims.archs.contains(device);
        let claim = if lacking.iter().any(is_claimed_by_generic) {
            "the generic target that stands for it".to_owned()
        } else {
            join(lacking)
        };
        if self.claims.is_foreign {
            return format!("{first_choice}, or drop {claim}");
        }
        let name = short_name(&item.path);
        let device = lacking[0];
        format!(
            "{first_choice}, drop {claim}, or if the engine does without it there, declare `optional: {{ {name}: {{ {device}: <reason> }} }}`"
        )
    }
}
