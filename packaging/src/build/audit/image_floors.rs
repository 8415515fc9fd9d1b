//! Raises the floors of a package's device code to what its libraries and its system need.

use std::collections::BTreeSet;

use fatship_gpu::{Catalog, Fit, Image, Vendor, Version, join};

use super::claims::Claims;
use crate::build::arch_data::devices;
use crate::build::package_file::PackageFile;
use crate::build::system_libraries::is_provided;

/// Raises the floor of a file's machine code to that of the PTX which the same card needs too.
///
/// An engine may have some kernels as machine code and others only as PTX, as candle does.
pub fn raise_for_other_units(item: &PackageFile, images: &mut [Image], catalog: &Catalog) {
    let mut distinct = BTreeSet::new();
    for unit in item.code.units.iter().filter(|unit| unit.counts()) {
        distinct.insert(Image::highest_floors(unit.usable().map(|found| found.image(catalog))));
    }
    for image in images {
        let card = image.arch.base().into();
        for of_unit in &distinct {
            if let Ok((ptx, Fit::Ptx)) = catalog.best(of_unit, &card) {
                image.min_api = image.min_api.take().max(ptx.min_api.clone());
            }
        }
    }
}

/// Raises the images' floors to the major version of CUDA whose libraries these files use. Those
/// need a driver of that version, whichever toolkit compiled the package's own code.
pub fn raise_for_cuda_libraries(items: &[PackageFile], images: &mut [Image]) {
    let Some(major) = items.iter().filter_map(PackageFile::imported_cuda_major).max() else {
        return;
    };
    raise_to_major(images, Vendor::Nvidia, major);
}

fn raise_to_major(images: &mut [Image], vendor: Vendor, major: u32) {
    for image in images.iter_mut().filter(|image| image.arch.vendor() == vendor) {
        image.min_api = image.min_api.take().max(Some(Version::new(&[major, 0])));
    }
}

/// Raises the images' floors to the major version of the HIP runtime that is imported from the PC.
/// The program needs that version to start, whatever its code needs. Returns a note about it.
pub fn raise_for_hip_import(
    items: &[PackageFile],
    claims: &Claims,
    images: &mut [Image],
) -> Option<String> {
    let os = claims.platform?.os();
    let imports = PackageFile::binaries(items).flat_map(|(_, binary)| &binary.imports);
    let imports = imports.filter(|import| is_provided(import, os, &claims.policy));
    let versions = imports.filter_map(|import| {
        let name = import.to_lowercase();
        let rest = name.strip_prefix("libamdhip64.so.").or(name.strip_prefix("amdhip64_"))?;
        Some((Version::leading(rest)?.major(), import))
    });
    let (major, import) = versions.max()?;
    raise_to_major(images, Vendor::Amd, major);
    Some(format!(
        "it imports {import}, so it starts only on a PC that has HIP {major}; `hip_runtime: bundled` lifts that"
    ))
}

/// Raises the images' floors to what the HIP runtime of the package's operating system needs.
///
/// Returns a note for each such image that is the only code for some card, because an updater
/// cannot check a floor against a bundled runtime.
pub fn raise_for_os(claims: &Claims, images: &mut [Image], catalog: &Catalog) -> Vec<String> {
    let Some(os) = claims.platform.map(|platform| platform.os()) else { return Vec::new() };
    let mut notes = Vec::new();
    for image in images {
        let floor = catalog.hip_floor_on(&image.arch, os);
        let Some(floor) = floor.filter(|floor| Some(floor) > image.min_api.as_ref()) else {
            continue;
        };
        let mut chips = devices(std::slice::from_ref(&image.arch), catalog);
        chips.retain(|chip| claims.archs.iter().all(|claim| claim.base() != *chip));
        if claims.archs.contains(&image.arch) && !chips.is_empty() {
            notes.push(format!(
                "on {os}, its {} code loads only with HIP {floor} or newer, bundled or not; it has no other for {}",
                image.arch,
                join(chips)
            ));
        }
        image.min_api = Some(floor);
    }
    notes
}
