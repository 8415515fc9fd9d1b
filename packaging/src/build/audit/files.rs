//! Checks that every file would unpack whole and usable: its name, mode and content.

use std::collections::{HashMap, HashSet};

use fatship_gpu::Os;

use super::claims::Claims;
use super::finding::{Finding, FindingKind};
use super::results::Results;
use super::wheel;
use crate::build::package_file::PackageFile;
use crate::{Digest, Manifest, member};

pub fn check(items: &[PackageFile], claims: &Claims, results: &mut Results) {
    check_names(items, claims, results);
    for item in items {
        if let Some(problem) = &item.damage {
            let problem = format!("cannot be read: {problem}");
            results.report(FindingKind::Damaged, &item.path, problem, "build or download it again");
        }
        if must_be_executable(item, claims) && item.mode.is_none_or(|mode| mode & 0o100 == 0) {
            results.report(
                FindingKind::ExecuteBit,
                &item.path,
                "is a program with no execute bit",
                "set mode 755 in the archive; a zip made on Windows has none",
            );
        }
    }
}

fn check_names(items: &[PackageFile], claims: &Claims, results: &mut Results) {
    let os = claims.platform.map(|platform| platform.os());
    let mut seen = HashSet::new();
    for item in items {
        let problem = match os {
            Some(os @ (Os::Linux | Os::Macos)) if claims.stays_on_its_system => {
                unix_name_problem(&item.path, os, &mut seen)
            }
            _ => member::problem_or_duplicate(&item.path, os, &mut seen),
        };
        if let Some(problem) = problem {
            let problem = format!("would not unpack everywhere: {problem}");
            results.report(FindingKind::Name, &item.path, problem, "rename or move it");
        }
    }
}

fn unix_name_problem(path: &str, os: Os, seen: &mut HashSet<String>) -> Option<String> {
    if path.starts_with('/') || path.split('/').any(|part| part == "..") {
        return Some("it is not a plain path within the package".into());
    }
    let name = if os == Os::Macos { path.to_lowercase() } else { path.to_owned() };
    (!seen.insert(name)).then(|| "another file has this name".into())
}

fn must_be_executable(item: &PackageFile, claims: &Claims) -> bool {
    if claims.is_wheel() && wheel::is_script(&item.path) {
        return false;
    }
    let is_unix = claims.platform.is_none_or(|platform| platform.os() != Os::Windows);
    let is_engine = claims.engine.as_ref() == Some(&item.path) && item.link.is_none();
    let is_program =
        item.binary.as_ref().is_some_and(|binary| binary.is_program && binary.os != Os::Windows);
    is_unix && (is_program || is_engine)
}

/// Compares the files' hashes with the manifest's.
pub fn check_against_manifest(
    manifest: &Manifest,
    mut hashes: HashMap<String, Digest>,
    findings: &mut Vec<Finding>,
) {
    let mut report = |path: &str, problem| {
        findings.push(Finding::new(
            FindingKind::Damaged,
            path,
            problem,
            "build or download the package again",
        ))
    };
    for file in &manifest.files {
        match hashes.remove(&file.path) {
            None => report(&file.path, "is in the manifest, and not in the package"),
            Some(hash) if hash != file.sha256 => {
                report(&file.path, "does not have the hash that the manifest gives")
            }
            Some(_) => {}
        }
    }
    for path in hashes.keys().filter(|path| *path != Manifest::PATH) {
        report(path, "is in the package, and not in the manifest");
    }
}
