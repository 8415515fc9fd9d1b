//! Would every binary load: its imports, its search path, its floors, and the HIP runtime.

use fatship_gpu::{Catalog, Image, Os, Vendor, Version, join};

use super::Claims;
use super::finding::{Finding, Kind};
use super::loader::Loader;
use crate::build::arch_data::devices;
use crate::build::binary::Binary;
use crate::build::item::Item;
use crate::build::libraries::{COMGR, is_called, is_hip_runtime, is_provided, short_name};
use crate::build::paths::{self, parent, search_folder};
use crate::{Cpu, Floors, HipRuntime};

/// Checks each binary, and gives the highest needs among them.
pub fn check(
    items: &[Item],
    loader: &Loader,
    claims: &Claims,
    findings: &mut Vec<Finding>,
    notes: &mut Vec<String>,
) -> Floors {
    let mut measured = Floors::default();
    for (item, binary) in Item::binaries(items) {
        if let Some(platform) =
            claims.platform.filter(|platform| binary.platform != Some(*platform))
        {
            let is =
                binary.platform.map_or(format!("another CPU under {}", binary.os), |platform| {
                    platform.to_string()
                });
            findings.push(Finding::new(
                Kind::WrongPlatform,
                &item.path,
                format!("is for {is}, not {platform}"),
                "leave it out, or build it for the package's platform",
            ));
            continue;
        }
        findings.extend(
            binary
                .imports
                .iter()
                .filter_map(|import| unresolved(item, binary, import, loader, claims)),
        );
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
    hip_runtime(items, claims, findings);
    findings.extend(missing_comgr(items, claims));
    measured
}

fn unresolved(
    item: &Item,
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
            Kind::BuilderPath,
            &item.path,
            format!("imports {import}, a path on the builder"),
            fix,
        ));
    }
    let finding = |reason: &str, fix: &str| {
        let problem = format!("imports {import}, {reason}");
        Finding::new(Kind::UnresolvedImport, &item.path, problem, fix)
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
fn fix_for_misplaced_library(importer: &Item, os: Os, library: &str) -> String {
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

fn builder_paths(item: &Item, binary: &Binary, claims: &Claims) -> Vec<Finding> {
    let outside = binary.search.iter().filter(|folder| {
        search_folder(&item.path, folder).is_none()
            && !(binary.os == Os::Macos && is_provided(folder, Os::Macos, &claims.policy))
    });
    let origin = if binary.os == Os::Macos { "@loader_path" } else { "$ORIGIN" };
    let search = outside.map(|folder| {
        let problem = format!("looks for libraries in `{folder}`, which is outside the package");
        Finding::new(
            Kind::BuilderPath,
            &item.path,
            problem,
            format!("remove that entry, or write it from {origin}"),
        )
    });
    let loader =
        binary.interpreter.iter().filter(|path| !["/lib", "/lib64"].contains(&parent(path))).map(
            |path| {
                Finding::new(
                    Kind::BuilderPath,
                    &item.path,
                    format!("is started by {path}, a loader of the builder's"),
                    "link with the system's loader",
                )
            },
        );
    search.chain(loader).collect()
}

fn above_floors(item: &Item, needs: &Floors, floors: &Floors) -> Vec<Finding> {
    let above = |key: &str, need: &Option<Version>, floor: Option<Version>| {
        let (need, floor) = need.as_ref().zip(floor).filter(|(need, floor)| *need > floor)?;
        let problem = format!("needs {}_{need}, above the floor of {floor}", key.to_uppercase());
        let or_bundle = if key == "glibcxx" { " add libstdc++.so.6 to `libraries`," } else { "" };
        let fix = format!(
            "build it on an older system,{or_bundle} or declare `floors: {{ {key}: \"{need}\" }}`"
        );
        Some(Finding::new(Kind::Floor, &item.path, problem, fix))
    };
    let floor = floors.cpu.unwrap_or(Cpu::V1);
    let cpu = needs.cpu.filter(|need| *need > floor).map(|need| {
        let fix = format!("compile it for the older CPU, or declare `floors: {{ cpu: {need} }}`");
        Finding::new(
            Kind::Floor,
            &item.path,
            format!("needs an {need} CPU, above the floor of {floor}"),
            fix,
        )
    });
    let libraries = [
        above("glibc", &needs.glibc, floors.glibc.clone()),
        above("glibcxx", &needs.glibcxx, floors.glibcxx_or_implied()),
    ];
    libraries.into_iter().chain([cpu]).flatten().collect()
}

/// A program that imports the PC's HIP runtime needs that major version, whatever its code needs.
/// Raises the images' floors to it, and gives a note.
pub fn bind_to_runtime(items: &[Item], claims: &Claims, images: &mut [Image]) -> Option<String> {
    let imports = Item::binaries(items).flat_map(|(_, binary)| &binary.imports);
    let versions = imports.filter_map(|import| {
        let name = import.to_lowercase();
        let rest = name.strip_prefix("libamdhip64.so.").or(name.strip_prefix("amdhip64_"))?;
        Some((Version::leading(rest)?.major(), import))
    });
    let (major, import) =
        versions.max().filter(|_| claims.policy.hip_runtime == Some(HipRuntime::System))?;
    for image in images.iter_mut().filter(|image| image.arch.vendor() == Vendor::Amd) {
        image.min_api = image.min_api.take().max(Some(Version::new(&[major, 0])));
    }
    Some(format!(
        "it imports {import}, so it starts only on a PC that has HIP {major}; `hip_runtime: bundled` lifts that"
    ))
}

/// Raises the images' floors to what the system's loader needs, and gives a note for each that a
/// card would depend on. No updater can check the floor against a runtime that is bundled.
pub fn bind_to_system(claims: &Claims, images: &mut [Image], catalog: &Catalog) -> Vec<String> {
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
pub fn missing_comgr(items: &[Item], claims: &Claims) -> Option<Finding> {
    let runtime = items.iter().find(|item| item.opens_comgr)?;
    let is_bundled = Item::binaries(items).any(|(item, _)| is_called(&item.path, COMGR));
    let is_on_pc = claims.policy.hip_runtime == Some(HipRuntime::System)
        || claims.policy.system.iter().any(|name| name.to_lowercase().contains(COMGR));
    if is_bundled || is_on_pc {
        return None;
    }
    Some(Finding::new(
        Kind::HipRuntime,
        &runtime.path,
        format!("opens its compiler library, {COMGR}, which is not in the package"),
        format!(
            "add the folder of this runtime's own {COMGR} to `search`, or if users have it, list it under `system`"
        ),
    ))
}

fn hip_runtime(items: &[Item], claims: &Claims, findings: &mut Vec<Finding>) {
    let parts: Vec<_> =
        Item::binaries(items).filter(|(item, _)| is_hip_runtime(&item.path)).collect();
    let runtime = parts.iter().find(|(item, _)| short_name(&item.path) == "amdhip64");
    match (claims.policy.hip_runtime, runtime) {
        (Some(HipRuntime::Bundled), None) => {
            let fix = "add the SDK's folder to `search`, or choose `hip_runtime: system`";
            findings.push(Finding::new(
                Kind::HipRuntime,
                "amdhip64",
                "is to be bundled, and is not in the package",
                fix,
            ));
        }
        (Some(HipRuntime::System), Some((item, _))) => {
            let problem =
                "would be loaded in place of the system's runtime, which is the one chosen";
            findings.push(Finding::new(
                Kind::HipRuntime,
                &item.path,
                problem,
                "leave it out, or choose `hip_runtime: bundled`",
            ));
        }
        (_, None) => {}
        _ => {
            // Windows looks beside the program, and then in System32, where the driver has its own copy.
            let programs = Item::binaries(items)
                .filter(|(_, binary)| binary.is_program)
                .map(|(item, _)| &item.path);
            let programs: Vec<&String> =
                claims.engine.as_ref().map_or_else(|| programs.collect(), |engine| vec![engine]);
            let beside = |part: &Item| {
                programs
                    .iter()
                    .any(|program| parent(program).eq_ignore_ascii_case(parent(&part.path)))
            };
            let is_beside = |name: &str| {
                parts
                    .iter()
                    .any(|(part, _)| short_name(&part.path) == short_name(name) && beside(part))
            };
            for (item, _) in parts
                .iter()
                .filter(|(item, binary)| binary.os == Os::Windows && !is_beside(&item.path))
            {
                let Some(program) = programs.first() else { break };
                let problem = format!(
                    "is not beside {program}, so Windows would load the driver's copy from System32 first"
                );
                findings.push(Finding::new(
                    Kind::HipRuntime,
                    &item.path,
                    problem,
                    "move it into the program's folder",
                ));
            }
        }
    }
}
