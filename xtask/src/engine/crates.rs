//! The crates that cargo linked into an engine, for its SBOM and licence files.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use fatship_packaging::build::{Ingredient, licenses_in};
use serde::Deserialize;

use crate::files;

/// A line of cargo's `--message-format=json` about one compiled crate.
#[derive(Deserialize)]
struct Artifact {
    package_id: String,
    manifest_path: PathBuf,
    filenames: Vec<PathBuf>,
}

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

/// Other people's crates among cargo's messages. Those that went into `output` are for the target,
/// unlike build scripts and macros.
pub fn linked(messages: &str, output: &Path) -> Vec<Ingredient> {
    let artifacts = messages.lines().filter_map(|line| serde_json::from_str::<Artifact>(line).ok());
    let foreign = artifacts.filter(|a| {
        !a.package_id.starts_with("path+")
            && a.filenames.iter().any(|file| file.starts_with(output))
    });
    let manifests: BTreeSet<PathBuf> = foreign.map(|artifact| artifact.manifest_path).collect();
    let ingredient = |path: PathBuf| {
        let [name, version, license] = ["name", "version", "license"].map(|key| field(&path, key));
        let (name, version) = (name?, version.unwrap_or_else(|| "0.0.0".into()));
        Some(Ingredient {
            purl: Some(format!("pkg:cargo/{name}@{}", version.replace('+', "%2B"))),
            // Older crates write a choice of licences with a slash.
            license: license
                .map(|license| license.split('/').map(str::trim).collect::<Vec<_>>().join(" OR ")),
            license_files: licenses_in(path.parent()?),
            version: Some(version),
            name,
            path: None,
        })
    };
    let mut crates: Vec<Ingredient> = manifests.into_iter().filter_map(ingredient).collect();
    crates.sort_by(|a, b| a.purl.cmp(&b.purl));
    crates.dedup_by(|a, b| a.purl == b.purl);
    crates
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
        let message = serde_json::json!({ "package_id": "git+x#a@1.2.3", "manifest_path": manifest, "filenames": ["out/liba.rlib"] });
        let [found] = linked(&message.to_string(), "out".as_ref()).try_into().unwrap();
        assert_eq!(
            (found.purl.unwrap(), found.license.unwrap()),
            ("pkg:cargo/a@1.2.3".into(), "MIT".into())
        );
    }
}
