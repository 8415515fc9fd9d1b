//! The crates that cargo linked into an engine, for its SBOM and licence files.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use fatship_packaging::build::{Dependency, licenses_in};

use crate::util::files;

/// A key of a crate's `[package]`. One from git may inherit it from its workspace.
fn field(manifest: &Path, key: &str) -> Option<String> {
    let read = |path: &Path| files::read_text(path, 1 << 20).ok()?.parse::<toml::Table>().ok();
    let inherited = |dir: &Path| {
        let root = read(&dir.join("Cargo.toml"))?;
        Some(root.get("workspace")?.get("package")?.get(key)?.as_str()?.to_owned())
    };
    match read(manifest)?.get("package")?.get(key)? {
        toml::Value::String(text) => Some(text.clone()),
        _ => manifest.ancestors().skip(1).find_map(inherited),
    }
}

/// The crates that have these manifests.
pub fn linked(manifests: &BTreeSet<PathBuf>) -> Vec<Dependency> {
    let mut crates: Vec<Dependency> =
        manifests.iter().filter_map(|manifest| describe(manifest)).collect();
    crates.sort_by(|left, right| left.purl.cmp(&right.purl));
    crates.dedup_by(|left, right| left.purl == right.purl);
    crates
}

fn describe(manifest: &Path) -> Option<Dependency> {
    let name = field(manifest, "name")?;
    let version = field(manifest, "version").unwrap_or_else(|| "0.0.0".into());
    // Older crates write a choice of licences with a slash.
    let as_spdx =
        |license: String| license.split('/').map(str::trim).collect::<Vec<_>>().join(" OR ");
    Some(Dependency {
        purl: Some(format!("pkg:cargo/{name}@{}", version.replace('+', "%2B"))),
        license: field(manifest, "license").map(as_spdx),
        license_files: licenses_in(manifest.parent()?),
        version: Some(version),
        name,
        path: None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_crate_from_git_inherits_from_its_workspace() {
        let root = tempfile::tempdir().unwrap();
        let manifest = root.path().join("member/Cargo.toml");
        files::write(
            &root.path().join("Cargo.toml"),
            b"[workspace.package]\nversion = '1.2.3'\nlicense = 'MIT'",
        )
        .unwrap();
        files::write(
            &manifest,
            b"[package]\nname = 'a'\nversion.workspace = true\nlicense.workspace = true",
        )
        .unwrap();
        let [found] = linked(&[manifest].into()).try_into().unwrap();
        assert_eq!(
            (found.purl.unwrap(), found.license.unwrap()),
            ("pkg:cargo/a@1.2.3".into(), "MIT".into())
        );
    }
}
