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

#[derive(Deserialize)]
struct Manifest {
    package: Package,
}

#[derive(Deserialize)]
struct Package {
    name: String,
    version: String,
    license: Option<String>,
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
        let Package { name, version, license } =
            toml::from_str::<Manifest>(&files::read_text(&path, 1 << 20).ok()?).ok()?.package;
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
