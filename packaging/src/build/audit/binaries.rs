//! Checks each binary for itself: its platform, how it is made, and the paths that are in it.

use std::collections::HashSet;

use fatship_gpu::{Os, Platform};

use super::claims::Claims;
use super::finding::FindingKind;
use super::loader::{Load, Loader};
use super::results::Results;
use crate::HipRuntime;
use crate::build::binary::{Binary, Defect};
use crate::build::package_file::PackageFile;
use crate::build::paths::{after_origin, search_folder};
use crate::build::system_libraries::is_system_library;

/// The thread-local storage that glibc keeps for libraries that are opened later, in bytes.
const SPARE_STATIC_TLS: u64 = 1664;
/// Where the vendors' installers put their SDKs.
const ROCM_FOLDER: &str = "/opt/rocm";
const SDK_FOLDERS: &[&str] = &[ROCM_FOLDER, "/usr/local/cuda", "/opt/intel"];

/// Returns the binaries that are for the package's platform, and reports the others.
pub fn for_platform<'a>(
    items: &'a [PackageFile],
    claims: &Claims,
    results: &mut Results,
) -> Vec<(&'a PackageFile, &'a Binary)> {
    let Some(platform) = claims.platform else { return PackageFile::binaries(items).collect() };
    let (own, others): (Vec<_>, Vec<_>) =
        PackageFile::binaries(items).partition(|(_, binary)| binary.platform == Some(platform));
    for (item, binary) in others {
        let actual = match binary.platform {
            Some(actual) => actual.to_string(),
            None => format!("another CPU under {}", binary.os),
        };
        let problem = format!("is for {actual}, not {platform}");
        // Wheels carry launchers for several systems, and Windows runs 32-bit helpers too.
        let is_windows_helper = binary.os == Os::Windows
            && platform.os() == Os::Windows
            && claims.engine.as_ref() != Some(&item.path);
        if binary.is_program && (claims.is_wheel() || is_windows_helper) {
            results.remark(FindingKind::WrongPlatform, &item.path, problem);
        } else {
            let fix = "leave it out, or build it for the package's platform";
            results.report(FindingKind::WrongPlatform, &item.path, problem, fix);
        }
    }
    own
}

pub fn check(
    binaries: &[(&PackageFile, &Binary)],
    loader: &Loader,
    claims: &Claims,
    results: &mut Results,
) {
    let opened = loader.loads.iter().flat_map(|load| &load.opened);
    let opened: HashSet<&str> = opened.map(|item| item.path.as_str()).collect();
    for load in &loader.loads {
        check_static_tls(load, results);
    }
    for &(item, binary) in binaries {
        for defect in &binary.defects {
            let is_harmless = defect.only_stops_opening() && !opened.contains(item.path.as_str());
            // musl gives no library an executable stack, and refuses none for asking.
            let is_ignored = *defect == Defect::ExecutableStack && claims.is_for_musl();
            if !is_harmless && !is_ignored {
                results.report(kind_of(defect), &item.path, defect.problem(), defect.fix());
            }
        }
        for folder in binary.search.iter().filter(|folder| is_builders(folder, item, claims)) {
            report_search_folder(folder, item, binary.os, claims, results);
        }
        if binary.is_program && !claims.is_for_musl() {
            check_interpreter(item, binary, results);
        }
    }
}

/// Reports the file with the most static TLS, if all that are opened together have too much.
fn check_static_tls(load: &Load, results: &mut Results) {
    let size = |item: &PackageFile| item.binary.as_ref().map_or(0, |binary| binary.static_tls);
    let total = load.opened.iter().map(|item| size(item)).fold(0, u64::saturating_add);
    let Some(largest) = load.opened.iter().max_by_key(|item| size(item)) else { return };
    if total > SPARE_STATIC_TLS {
        let problem = format!(
            "needs {} bytes of static TLS, and glibc keeps {SPARE_STATIC_TLS} for all libraries that are opened at run time",
            size(largest)
        );
        let fix = "compile it without the initial-exec TLS model";
        results.report(FindingKind::WrongPlatform, &largest.path, problem, fix);
    }
}

fn kind_of(defect: &Defect) -> FindingKind {
    match defect {
        Defect::Lacks(_) | Defect::StaleSignature => FindingKind::Damaged,
        Defect::NewerWindows(..) => FindingKind::Floor,
        _ => FindingKind::WrongPlatform,
    }
}

/// Whether a search folder was meant for the machine that built the file.
fn is_builders(folder: &str, item: &PackageFile, claims: &Claims) -> bool {
    let is_macos = claims.platform == Some(Platform::MacosArm64);
    let is_for_system_hip =
        claims.policy.hip_runtime == Some(HipRuntime::System) && folder.starts_with(ROCM_FOLDER);
    // A wheel is installed among others, and may look for their libraries or for an SDK.
    let is_sdk_folder = SDK_FOLDERS.iter().any(|sdk| folder.starts_with(sdk));
    let is_for_wheel = claims.is_wheel() && (after_origin(folder).is_some() || is_sdk_folder);
    let is_meant = search_folder(&item.path, folder).is_some()
        || (is_macos && is_system_library(&format!("{folder}/"), Os::Macos))
        || (claims.is_foreign && is_for_system_hip)
        || is_for_wheel;
    !is_meant
}

fn report_search_folder(
    folder: &str,
    item: &PackageFile,
    os: Os,
    claims: &Claims,
    results: &mut Results,
) {
    let problem = if folder.starts_with(['/', '$', '@']) {
        format!("looks for libraries in `{folder}`, which is outside the package")
    } else {
        format!("looks for libraries in `{folder}` under whichever folder it is started from")
    };
    if item.is_unchangeable() {
        let text = format!("{problem}; its licence forbids changing that");
        results.remark(FindingKind::BuilderPath, &item.path, text);
        return;
    }
    // It keeps no wheel from loading, and the tools that repair wheels leave many such entries.
    if claims.is_wheel() && folder.starts_with('/') {
        results.remark(FindingKind::BuilderPath, &item.path, problem);
        return;
    }
    let origin = if os == Os::Macos { "@loader_path" } else { "$ORIGIN" };
    let fix = format!("remove that entry, or write it from {origin}");
    results.report(FindingKind::BuilderPath, &item.path, problem, fix);
}

fn check_interpreter(item: &PackageFile, binary: &Binary, results: &mut Results) {
    let standard = match binary.platform {
        Some(Platform::LinuxAarch64) => "/lib/ld-linux-aarch64.so.1",
        _ => "/lib64/ld-linux-x86-64.so.2",
    };
    if let Some(path) = binary.interpreter.as_ref().filter(|path| *path != standard) {
        let problem = format!("is started by {path}, a loader of the builder's");
        let fix = format!("link with the system's loader, {standard}");
        results.report(FindingKind::BuilderPath, &item.path, problem, fix);
    }
}
