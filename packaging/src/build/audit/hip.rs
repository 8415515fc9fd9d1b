//! Checks that the HIP runtime which would be loaded is the one that was chosen, and is whole.

use fatship_gpu::Os;

use super::claims::Claims;
use super::finding::{Finding, FindingKind};
use crate::HipRuntime;
use crate::build::binary::Binary;
use crate::build::libraries::is_hip_runtime;
use crate::build::package_file::PackageFile;
use crate::build::paths::parent;
use crate::library_name::{COMGR, HIP, is_called, short_name};

/// A HIP runtime without its comgr starts, and then finds no device or loads no kernel.
pub fn missing_comgr(items: &[PackageFile], claims: &Claims) -> Option<Finding> {
    let runtime = items.iter().find(|item| item.opens_comgr)?;
    let is_bundled = PackageFile::binaries(items).any(|(item, _)| is_called(&item.path, COMGR));
    let is_on_pc = claims.policy.hip_runtime == Some(HipRuntime::System)
        || claims.policy.system.iter().any(|name| name.to_lowercase().contains(COMGR));
    if is_bundled || is_on_pc {
        return None;
    }
    Some(Finding::new(
        FindingKind::HipRuntime,
        &runtime.path,
        format!("opens its compiler library, {COMGR}, which is not in the package"),
        format!(
            "add the folder of this runtime's own {COMGR} to `search`, or if users have it, list it under `system`"
        ),
    ))
}

pub fn check_runtime(items: &[PackageFile], claims: &Claims, findings: &mut Vec<Finding>) {
    let parts: Vec<_> =
        PackageFile::binaries(items).filter(|(item, _)| is_hip_runtime(&item.path)).collect();
    let runtime = parts.iter().find(|(item, _)| short_name(&item.path) == HIP);
    match (claims.policy.hip_runtime, runtime) {
        (Some(HipRuntime::Bundled), None) => {
            let fix = "add the SDK's folder to `search`, or choose `hip_runtime: system`";
            findings.push(Finding::new(
                FindingKind::HipRuntime,
                HIP,
                "is to be bundled, and is not in the package",
                fix,
            ));
        }
        (Some(HipRuntime::System), Some((item, _))) => {
            let problem =
                "would be loaded in place of the system's runtime, which is the one chosen";
            findings.push(Finding::new(
                FindingKind::HipRuntime,
                &item.path,
                problem,
                "leave it out, or choose `hip_runtime: bundled`",
            ));
        }
        (_, None) => {}
        _ => findings.extend(misplaced_hip_dlls(items, &parts, claims)),
    }
}

/// Reports each part of the HIP runtime that has no copy beside a program. Windows looks beside the
/// program and then in System32, where the driver has a copy of its own.
fn misplaced_hip_dlls(
    items: &[PackageFile],
    parts: &[(&PackageFile, &Binary)],
    claims: &Claims,
) -> Vec<Finding> {
    let programs: Vec<&String> = match &claims.engine {
        Some(engine) => vec![engine],
        None => PackageFile::binaries(items)
            .filter(|(_, binary)| binary.is_program)
            .map(|(item, _)| &item.path)
            .collect(),
    };
    let Some(first_program) = programs.first() else { return Vec::new() };
    let is_beside_program = |path: &str| {
        programs.iter().any(|program| parent(program).eq_ignore_ascii_case(parent(path)))
    };
    let mut findings = Vec::new();
    for (item, binary) in parts {
        let name = short_name(&item.path);
        let mut copies = parts.iter().filter(|(part, _)| short_name(&part.path) == name);
        if binary.os == Os::Windows && !copies.any(|(copy, _)| is_beside_program(&copy.path)) {
            let problem = format!(
                "is not beside {first_program}, so Windows would load the driver's copy from System32 first"
            );
            let fix = "move it into the program's folder";
            findings.push(Finding::new(FindingKind::HipRuntime, &item.path, problem, fix));
        }
    }
    findings
}
