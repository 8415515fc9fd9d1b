//! Checks that every binary would load: its imports, its search path, the system versions that it
//! needs, and the HIP runtime.

use fatship_gpu::{Catalog, Image, Os, Vendor, Version, join};

use super::Claims;
use super::finding::{Finding, FindingKind};
use super::loader::Loader;
use crate::build::arch_data::devices;
use crate::build::binary::Binary;
use crate::build::libraries::{COMGR, is_called, is_hip_runtime, is_provided, short_name};
use crate::build::package_file::PackageFile;
use crate::build::paths::{self, parent, search_folder};
use crate::{Cpu, Floors, HipRuntime};

/// Checks each binary, and returns the newest glibc, libstdc++ and CPU that any of them needs.
pub fn check(
    items: &[PackageFile],
    loader: &Loader,
    claims: &Claims,
    findings: &mut Vec<Finding>,
    notes: &mut Vec<String>,
) -> Floors {
    let mut measured = Floors::default();
    for (item, binary) in PackageFile::binaries(items) {
        if let Some(platform) = claims.platform
            && binary.platform != Some(platform)
        {
            let actual = match binary.platform {
                Some(actual) => actual.to_string(),
                None => format!("another CPU under {}", binary.os),
            };
            findings.push(Finding::new(
                FindingKind::WrongPlatform,
                &item.path,
                format!("is for {actual}, not {platform}"),
                "leave it out, or build it for the package's platform",
            ));
            continue;
        }
        for import in &binary.imports {
            findings.extend(unresolved_import(item, binary, import, loader, claims));
        }
        for finding in builder_paths(item, binary, claims) {
            if item.is_unchangeable() {
                let Finding { file, problem, .. } = finding;
                notes.push(format!("{file} {problem}; its licence forbids changing that"));
            } else {
                findings.push(finding);
            }
        }

        let mut needs = binary.needs.clone();
        if loader.loads(item, binary, "libstdc++.so.6") {
            needs.glibcxx = None;
        }
        findings.extend(above_floors(item, &needs, &claims.policy.floors));
        measured.raise(needs);
    }
    check_hip_runtime(items, claims, findings);
    findings.extend(missing_comgr(items, claims));
    measured
}

fn unresolved_import(
    item: &PackageFile,
    binary: &Binary,
    import: &str,
    loader: &Loader,
    claims: &Claims,
) -> Option<Finding> {
    if is_provided(import, binary.os, &claims.policy) || loader.loads(item, binary, import) {
        return None;
    }
    if import.contains('/') && !import.starts_with(['@', '$']) {
        let fix = "give that library a name of its own (-soname, or -install_name @rpath/…) and link again";
        return Some(Finding::new(
            FindingKind::BuilderPath,
            &item.path,
            format!("imports {import}, a path on the builder"),
            fix,
        ));
    }
    let finding = |reason: &str, fix: &str| {
        let problem = format!("imports {import}, {reason}");
        Finding::new(FindingKind::UnresolvedImport, &item.path, problem, fix)
    };
    if let Some(found) = loader.anywhere(import) {
        let reason = format!("which is at {found}, where the loader does not look");
        return Some(finding(&reason, &fix_for_misplaced_library(item, binary.os, found)));
    }
    if is_hip_runtime(import) && claims.policy.hip_runtime.is_none() {
        let finding = finding(
            "the HIP runtime, and nothing says where that comes from",
            "choose `hip_runtime: system` or `bundled` under `bundle`",
        );
        return Some(Finding { needs_hip_runtime_choice: true, ..finding });
    }
    Some(finding(
        "which is neither in the package nor on a clean PC",
        "bundle it (`search` says where it is), or if users have it, list it under `system`",
    ))
}

/// How to make `importer` find the library at `library`, where the loader does not look.
fn fix_for_misplaced_library(importer: &PackageFile, os: Os, library: &str) -> String {
    match os {
        Os::Windows => "move it beside the program".to_owned(),
        Os::Linux if importer.is_unchangeable() => {
            "have the file that loads this one import it too, since this one may not be changed"
                .to_owned()
        }
        Os::Linux => {
            let folder = paths::from_origin(&importer.path, parent(library));
            format!("add {folder} to this file's RPATH")
        }
        Os::Macos => "add that folder as an rpath that starts with @loader_path".to_owned(),
    }
}

fn builder_paths(item: &PackageFile, binary: &Binary, claims: &Claims) -> Vec<Finding> {
    let mut findings = Vec::new();
    let is_macos = binary.os == Os::Macos;
    let origin = if is_macos { "@loader_path" } else { "$ORIGIN" };
    for folder in &binary.search {
        let is_inside = search_folder(&item.path, folder).is_some();
        let is_system_folder = is_macos && is_provided(folder, Os::Macos, &claims.policy);
        if !is_inside && !is_system_folder {
            let problem =
                format!("looks for libraries in `{folder}`, which is outside the package");
            let fix = format!("remove that entry, or write it from {origin}");
            findings.push(Finding::new(FindingKind::BuilderPath, &item.path, problem, fix));
        }
    }
    if let Some(path) = &binary.interpreter
        && !["/lib", "/lib64"].contains(&parent(path))
    {
        let problem = format!("is started by {path}, a loader of the builder's");
        let fix = "link with the system's loader";
        findings.push(Finding::new(FindingKind::BuilderPath, &item.path, problem, fix));
    }
    findings
}

fn above_floors(item: &PackageFile, needs: &Floors, floors: &Floors) -> Vec<Finding> {
    let mut findings = Vec::new();
    let mut report = |problem: String, fix: String| {
        findings.push(Finding::new(FindingKind::Floor, &item.path, problem, fix));
    };
    if let Some(need) = &needs.glibc
        && let Some(floor) = &floors.glibc
        && need > floor
    {
        report(
            format!("needs GLIBC_{need}, above the floor of {floor}"),
            format!("build it on an older system, or declare `floors: {{ glibc: \"{need}\" }}`"),
        );
    }
    if let Some(need) = &needs.glibcxx
        && let Some(floor) = &floors.glibcxx_or_implied()
        && need > floor
    {
        report(
            format!("needs GLIBCXX_{need}, above the floor of {floor}"),
            format!(
                "build it on an older system, add libstdc++.so.6 to `libraries`, or declare `floors: {{ glibcxx: \"{need}\" }}`"
            ),
        );
    }
    let floor = floors.cpu.unwrap_or(Cpu::V1);
    if let Some(need) = needs.cpu
        && need > floor
    {
        report(
            format!("needs an {need} CPU, above the floor of {floor}"),
            format!("compile it for the older CPU, or declare `floors: {{ cpu: {need} }}`"),
        );
    }
    findings
}

/// Raises the images' floors to the major version of the HIP runtime that is imported from the PC.
/// The program needs that version to start, whatever its code needs. Returns a note about it.
pub fn raise_floors_for_hip_import(
    items: &[PackageFile],
    claims: &Claims,
    images: &mut [Image],
) -> Option<String> {
    if claims.policy.hip_runtime != Some(HipRuntime::System) {
        return None;
    }
    let imports = PackageFile::binaries(items).flat_map(|(_, binary)| &binary.imports);
    let versions = imports.filter_map(|import| {
        let name = import.to_lowercase();
        let rest = name.strip_prefix("libamdhip64.so.").or(name.strip_prefix("amdhip64_"))?;
        Some((Version::leading(rest)?.major(), import))
    });
    let (major, import) = versions.max()?;
    for image in images.iter_mut().filter(|image| image.arch.vendor() == Vendor::Amd) {
        image.min_api = image.min_api.take().max(Some(Version::new(&[major, 0])));
    }
    Some(format!(
        "it imports {import}, so it starts only on a PC that has HIP {major}; `hip_runtime: bundled` lifts that"
    ))
}

/// Raises the images' floors to what the HIP runtime of the package's operating system needs.
///
/// Returns a note for each such image that is the only code for some card, because an updater
/// cannot check a floor against a bundled runtime.
pub fn raise_floors_for_os(
    claims: &Claims,
    images: &mut [Image],
    catalog: &Catalog,
) -> Vec<String> {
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

fn check_hip_runtime(items: &[PackageFile], claims: &Claims, findings: &mut Vec<Finding>) {
    let parts: Vec<_> =
        PackageFile::binaries(items).filter(|(item, _)| is_hip_runtime(&item.path)).collect();
    let runtime = parts.iter().find(|(item, _)| short_name(&item.path) == "amdhip64");
    match (claims.policy.hip_runtime, runtime) {
        (Some(HipRuntime::Bundled), None) => {
            let fix = "add the SDK's folder to `search`, or choose `hip_runtime: system`";
            findings.push(Finding::new(
                FindingKind::HipRuntime,
                "amdhip64",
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
