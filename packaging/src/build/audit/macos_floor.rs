//! Measures the oldest macOS that a package runs on, and holds it against the claims.

use fatship_gpu::Version;

use super::claims::Claims;
use super::finding::{Declaration, Finding, FindingKind};
use super::results::Results;
use crate::build::package_file::PackageFile;

/// The newest macOS that the binaries and the Metal code need. Reports each that needs too much.
pub fn check(items: &[PackageFile], claims: &Claims, results: &mut Results) -> Option<Version> {
    let mut measured = None;
    for (item, binary) in PackageFile::binaries(items) {
        let Some(need) = &binary.min_macos else { continue };
        results.findings.extend(above_floor(item, "needs", need, claims));
        measured = measured.max(Some(need));
    }
    if let Some((item, need)) = oldest_metal_library(items) {
        match above_floor(item, "has Metal code for", need, claims) {
            // The wheel still loads there, and only its GPU code does not.
            Some(finding) if claims.is_wheel() => {
                results.remark(finding.kind, &item.path, finding.problem)
            }
            finding => results.findings.extend(finding),
        }
        measured = measured.max(Some(need));
    }
    measured.cloned()
}

fn above_floor(item: &PackageFile, verb: &str, need: &Version, claims: &Claims) -> Option<Finding> {
    let floor = claims.policy.min_macos.as_ref().filter(|floor| !need.is_within(floor))?;
    let finding = Finding::new(
        FindingKind::Floor,
        &item.path,
        format!("{verb} macOS {need}, above the floor of {floor}"),
        format!("build it with MACOSX_DEPLOYMENT_TARGET={floor}, or raise the floor to {need}"),
    );
    Some(finding.resolved_by(Declaration::Macos(need.clone())))
}

/// A program that has several Metal libraries chooses one for the Mac that it is on.
fn oldest_metal_library(items: &[PackageFile]) -> Option<(&PackageFile, &Version)> {
    let mut libraries = Vec::new();
    for item in items {
        let images = item.code.units.iter().flat_map(|unit| &unit.foreign);
        libraries.extend(images.filter_map(|image| Some((item, image.min_macos.as_ref()?))));
    }
    libraries.into_iter().min_by_key(|(_, need)| *need)
}
