//! Checks that every file would unpack whole and usable: its name, mode, link target and content.

use std::collections::{HashMap, HashSet};

use fatship_gpu::Os;

use super::Claims;
use super::finding::{Finding, FindingKind};
use crate::build::package_file::PackageFile;
use crate::build::paths::{self, parent};
use crate::{Digest, Manifest, member};

pub fn check(items: &[PackageFile], claims: &Claims, findings: &mut Vec<Finding>) {
    let mut seen = HashSet::new();
    let os = claims.platform.map(|platform| platform.os());
    let for_windows = os == Some(Os::Windows);
    for item in items {
        let mut report = |kind, problem: String, fix: &str| {
            findings.push(Finding::new(kind, &item.path, problem, fix))
        };
        if let Some(problem) = member::problem_or_duplicate(&item.path, os, &mut seen) {
            report(
                FindingKind::Name,
                format!("would not unpack everywhere: {problem}"),
                "rename or move it",
            );
        }
        if let Some(problem) = &item.damage {
            report(
                FindingKind::Damaged,
                format!("cannot be read: {problem}"),
                "build or download it again",
            );
        }
        if let Some(target) = &item.link
            && paths::join(parent(&item.path), target).is_none()
        {
            report(
                FindingKind::BuilderPath,
                format!("is a link to {target}, which is outside the package"),
                "ship the file itself",
            );
        }
        let is_unix_program = item
            .binary
            .as_ref()
            .is_some_and(|binary| binary.is_program && binary.os != Os::Windows);
        let is_unix_engine =
            claims.engine.as_ref() == Some(&item.path) && !for_windows && item.link.is_none();
        if (is_unix_program || is_unix_engine) && item.mode.is_none_or(|mode| mode & 0o100 == 0) {
            report(
                FindingKind::ExecuteBit,
                "is a program with no execute bit".into(),
                "set mode 755 in the archive; a zip made on Windows has none",
            );
        }
    }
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
