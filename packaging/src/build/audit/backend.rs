//! Checks that a package needs no driver but that of its own backend.

use fatship_gpu::Backend;

use super::claims::Claims;
use super::finding::{Declaration, Finding, FindingKind};
use super::loader::Loader;
use super::results::Results;
use crate::build::binary::Binary;
use crate::build::package_file::PackageFile;
use crate::build::system_libraries::{is_driver_of_another, is_system_library};

/// Reports the imports of a driver that the package's PCs need not have.
pub fn check_drivers(
    binaries: &[(&PackageFile, &Binary)],
    loader: &Loader,
    claims: &Claims,
    results: &mut Results,
) {
    let Some(backend) = claims.backend else { return };
    for &(item, binary) in binaries {
        // An engine may carry a plug-in for another GPU, which then just fails to open.
        if backend != Backend::Cpu && !loader.is_loaded_at_start(item) {
            continue;
        }
        for import in binary.imports.iter().filter(|import| binary.requires(import)) {
            let is_declared = claims.policy.lists_as_system(import);
            let is_bundled = loader.library(item, import).is_some();
            let is_driver =
                is_driver_of_another(import, backend) && !is_system_library(import, binary.os);
            if is_driver && !is_declared && !is_bundled {
                let finding = Finding::new(
                    FindingKind::UnresolvedImport,
                    &item.path,
                    format!(
                        "imports {import}, a GPU driver that a PC with the {backend} package need not have"
                    ),
                    "build it without that backend, or open the driver at run time",
                );
                results.findings.push(finding.resolved_by(Declaration::Library(import.clone())));
            }
        }
    }
}

/// Reports GPU code in a package for the CPU, which shows that the wrong build was packed.
pub fn check_device_code(items: &[PackageFile], claims: &Claims, results: &mut Results) {
    if claims.backend != Some(Backend::Cpu) {
        return;
    }
    for item in items {
        let mut units = item.code.units.iter().filter(|unit| unit.counts() && !unit.is_embedded());
        if let Some(vendor) = units.find_map(|unit| unit.vendor) {
            let problem =
                format!("has device code for {vendor} cards, and the package is for the CPU");
            let fix = "build the CPU package without that backend, or leave this file out of it";
            results.report(FindingKind::LibraryCode, &item.path, problem, fix);
        }
    }
}
