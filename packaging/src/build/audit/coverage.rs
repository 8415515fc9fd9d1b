//! Is each claimed arch really served: by the engine's code, and by each library's code and data.

use fatship_fatbin::{CoverageIndex, Extent, UnitKind};
use fatship_gpu::{Arch, Catalog, Image, Vendor, join};

use super::Claims;
use super::finding::{Finding, Kind};
use crate::OptionalLibrary;
use crate::build::arch_data::{
    archs_in, archs_with_data, devices, is_arch_data, is_data_of, is_unserved, serves,
};
use crate::build::item::Item;
use crate::build::libraries::{excuse, has_arch_data, is_sdk, short_name};

fn has_code_for(item: &Item, vendor: Vendor) -> bool {
    item.code.units.iter().any(|unit| unit.counts() && unit.vendor == Some(vendor))
}

/// The files whose archs are the package's: its own, or if it has no code, its libraries.
fn holders(items: &[Item], vendor: Vendor) -> Vec<&Item> {
    let with_code =
        items.iter().filter(|item| has_code_for(item, vendor) && !is_arch_data(&item.path));
    let (libraries, own): (Vec<&Item>, Vec<&Item>) = with_code.partition(|item| {
        item.binary.as_ref().is_some_and(|binary| !binary.is_program) && is_sdk(&item.path)
    });
    if own.is_empty() { libraries } else { own }
}

/// The package's images, each arch once, with the highest floor that it has anywhere.
pub fn images(items: &[Item], catalog: &Catalog) -> Vec<Image> {
    let holders = Vendor::ALL.iter().flat_map(|&vendor| holders(items, vendor));
    let units = holders.flat_map(|item| &item.code.units).filter(|unit| unit.counts());
    Image::highest_floors(units.flat_map(|unit| unit.usable()).map(|found| found.image(catalog)))
}

/// Whether code for `arch` makes good a claim. A bare AMD name is met by its feature variants.
pub fn meets(claim: &Arch, arch: &Arch) -> bool {
    claim == arch || (claim.vendor() == Vendor::Amd && claim.stands_for(arch))
}

/// Claimed archs that no file has an image for.
pub fn absent(
    items: &[Item],
    claims: &Claims,
    images: &[Image],
    catalog: &Catalog,
    findings: &mut Vec<Finding>,
) {
    let counted = || images.iter().filter(|image| claims.policy.counts(&image.arch, catalog));
    let runs_on =
        |claim: &Arch| claims.are_cards && catalog.best(counted(), &claim.base().into()).is_ok();
    for claim in claims
        .archs
        .iter()
        .filter(|claim| !runs_on(claim) && !images.iter().any(|image| meets(claim, &image.arch)))
    {
        let holder = holders(items, claim.vendor()).into_iter().next();
        let file = holder
            .map(|item| &item.path)
            .or(claims.engine.as_ref())
            .map_or("the package", String::as_str);
        let has = holder.map_or("none".into(), |item| join(item.code.archs()));
        let problem = format!("has no code for {claim}, which the package claims (it has {has})");
        findings.push(Finding::new(
            Kind::ArchMissing,
            file,
            problem,
            format!("compile it for {claim}, or stop claiming that arch"),
        ));
    }
}

/// Programs and libraries that lack code or data for a device of the claimed archs.
///
/// Gives the gaps that the policy excuses, which are no findings.
pub fn gaps(
    items: &[Item],
    claims: &Claims,
    unused: &[OptionalLibrary],
    catalog: &Catalog,
    findings: &mut Vec<Finding>,
    notes: &mut Vec<String>,
) -> Vec<OptionalLibrary> {
    let mut excused = Vec::new();
    let devices = devices(&claims.archs, catalog);
    // A fatbin that stands alone is held to the claims too, unless it is one of a set by arch.
    let is_fatbin = |item: &Item| {
        item.code.units.iter().any(|unit| unit.kind != UnitKind::Bare)
            && !is_arch_data(&item.path)
            && archs_in(&item.path).next().is_none()
    };
    let dropped = |device: &Arch| claims.partly.iter().any(|arch| serves(arch, device, catalog));
    for item in items.iter().filter(|item| item.binary.is_some() || is_fatbin(item)) {
        let is_library = item.binary.as_ref().is_some_and(|binary| !binary.is_program);
        let (name, sdk) = (short_name(&item.path), is_library && is_sdk(&item.path));
        let used = || devices.iter().filter(|device| excuse(unused, &item.path, device).is_none());
        let declared = |device: &Arch| excuse(&claims.policy.optional, &item.path, device);
        let mut note_gap = |device: &Arch, declared: &OptionalLibrary| {
            let reason = declared.reason.clone();
            excused.push(OptionalLibrary { library: name.clone(), arch: device.clone(), reason });
        };
        let fix = |lacking: &[&Arch], source: &str| {
            let generic = lacking
                .iter()
                .any(|device| !claims.archs.contains(device) && device.vendor() == Vendor::Amd);
            let claim = if generic {
                "the generic target that stands for it".to_owned()
            } else {
                join(lacking)
            };
            format!(
                "{source}, drop {claim}, or if the engine does without it there, declare `optional: {{ {name}: {{ {}: <reason> }} }}`",
                lacking[0]
            )
        };

        let tally = CoverageIndex::new(&item.code.units, catalog);
        let mut lacking = Vec::new();
        // A file that was just found to lack a claimed arch is not reported for that again.
        let reported = findings
            .iter()
            .any(|finding| finding.kind == Kind::ArchMissing && finding.file == item.path);
        for device in used().filter(|device| !reported && has_code_for(item, device.vendor())) {
            let coverage = tally.coverage(&device.clone().into());
            let part = format!(
                "has no code for {device} in {} of its {} units",
                coverage.missing.len(),
                coverage.missing.len() + coverage.covered
            );
            // Vendors and CUDA projects keep units for single archs, and a plan may drop a component.
            let may_be_partial = sdk || device.vendor() == Vendor::Nvidia || dropped(device);
            match (coverage.extent(), declared(device)) {
                (Extent::Every, _) => {}
                (Extent::None, _) if item.binary.is_none() && dropped(device) => {}
                (Extent::Some, Some(_)) if may_be_partial => {}
                (_, Some(declared)) => note_gap(device, declared),
                (Extent::None, None) => lacking.push(device),
                (Extent::Some, None) if may_be_partial => {
                    notes.push(format!("{} {part}", item.path));
                }
                (Extent::Some, None) => findings.push(Finding::new(
                    Kind::LibraryCode,
                    &item.path,
                    part,
                    "compile every source for it, or give the component that lacks it an `exclude`",
                )),
            }
        }
        if !lacking.is_empty() {
            let has = match (item.code.archs(), &item.code.kpack) {
                (_, Some(kpack)) => format!("its code is in {}", join(&kpack.search_paths)),
                (archs, None) => format!("it has {}", join(archs)),
            };
            let problem = format!("has no code for {} ({has})", join(&lacking));
            findings.push(Finding::new(
                Kind::LibraryCode,
                &item.path,
                problem,
                fix(&lacking, "take a build that has it"),
            ));
        }

        if has_arch_data(&name) && is_library {
            let paths = items.iter().map(|data| data.path.as_str());
            let has = archs_with_data(paths.filter(|path| is_data_of(path, &item.path)));
            let mut lacking = Vec::new();
            for device in used().filter(|device| is_unserved(device, &has, catalog)) {
                match declared(device) {
                    Some(declared) => note_gap(device, declared),
                    None => lacking.push(device),
                }
            }
            if !lacking.is_empty() {
                let problem = format!("has no data for {} in {name}/library", join(&lacking));
                findings.push(Finding::new(
                    Kind::LibraryData,
                    &item.path,
                    problem,
                    fix(&lacking, "take it from an SDK that has that data"),
                ));
            }
        }
    }
    excused.sort_by(|a, b| (&a.arch, &a.library).cmp(&(&b.arch, &b.library)));
    excused.dedup();
    excused
}
