//! Writes the package's software bill of materials, in CycloneDX 1.5. It has no timestamp and no
//! serial number, so that it is reproducible.

use serde_json::{Value, json};

use crate::{File, Manifest};

/// A third-party library or crate in a package.
#[derive(Debug, Clone, Default)]
pub struct Dependency {
    /// Its name.
    pub name: String,
    /// Its version, where that is known.
    pub version: Option<String>,
    /// Its package URL, such as `pkg:cargo/serde@1.0.0`.
    pub purl: Option<String>,
    /// Its licence, as an SPDX expression.
    pub license: Option<String>,
    /// Its file in the package, unless it is linked into another.
    pub path: Option<String>,
    /// Its licence files on the build machine.
    pub license_files: Vec<std::path::PathBuf>,
}

impl Dependency {
    /// The folder of the package that holds its licence files.
    pub fn license_folder(&self) -> String {
        match (&self.version, &self.path) {
            // A program can have several versions of one crate linked into it.
            (Some(version), None) => format!("licenses/{}-{version}", self.name),
            _ => format!("licenses/{}", self.name),
        }
    }
}

/// Lists the dependencies, and those files in `code` that are not one of them.
pub fn sbom<'a>(
    manifest: &Manifest,
    dependencies: &[Dependency],
    code: impl Iterator<Item = &'a File>,
) -> Vec<u8> {
    let hashes = |file: &File| json!([{ "alg": "SHA-256", "content": file.sha256 }]);
    let library = |dependency: &Dependency| {
        let file = manifest.files.iter().find(|file| Some(&file.path) == dependency.path.as_ref());
        let mut component = json!({
            "type": "library",
            "bom-ref": dependency.purl.as_ref().or(dependency.path.as_ref()).unwrap_or(&dependency.name),
            "name": dependency.name,
            "version": dependency.version,
            "purl": dependency.purl,
            "hashes": file.map(hashes),
            "licenses": dependency.license.as_ref().map(|expression| json!([{ "expression": expression }])),
        });
        if let Value::Object(members) = &mut component {
            members.retain(|_, value| !value.is_null());
        }
        component
    };
    let own = code.filter(|file| dependencies.iter().all(|i| i.path.as_ref() != Some(&file.path)));
    let own = own.map(|file| {
        json!({ "type": "file", "bom-ref": file.path, "name": file.path, "hashes": hashes(file) })
    });
    let components: Vec<Value> = dependencies.iter().map(library).chain(own).collect();
    let parts: Vec<&Value> = components.iter().map(|component| &component["bom-ref"]).collect();
    let product = &manifest.product;
    let mut document = json!({
        "bomFormat": "CycloneDX",
        "specVersion": "1.5",
        "version": 1,
        "metadata": {
            "component": { "type": "application", "bom-ref": manifest.archive_name(), "name": product.name, "version": product.version },
        },
        "components": components,
        "dependencies": [{ "ref": manifest.archive_name(), "dependsOn": parts }],
    });
    // Whether serde_json keeps the order of keys depends on the other crates in the program.
    document.sort_all_objects();
    format!("{document:#}\n").into_bytes()
}
