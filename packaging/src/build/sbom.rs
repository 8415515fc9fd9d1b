//! The package's software bill of materials, in CycloneDX 1.5. It has no time and no serial number.

use serde_json::{Value, json};

use crate::{File, Manifest};

/// Someone else's work in a package.
#[derive(Debug, Clone, Default)]
pub struct Ingredient {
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
    /// Its licence files on the builder.
    pub license_files: Vec<std::path::PathBuf>,
}

impl Ingredient {
    /// The folder of the package that holds its licence files.
    pub fn license_folder(&self) -> String {
        match self.version.as_ref().filter(|_| self.path.is_none()) {
            Some(version) => format!("licenses/{}-{version}", self.name),
            None => format!("licenses/{}", self.name),
        }
    }
}

/// Lists the ingredients, and the other files of `code`.
pub fn sbom<'a>(
    manifest: &Manifest,
    ingredients: &[Ingredient],
    code: impl Iterator<Item = &'a File>,
) -> Vec<u8> {
    let hashes = |file: &File| json!([{ "alg": "SHA-256", "content": file.sha256 }]);
    let library = |ingredient: &Ingredient| {
        let file = manifest.files.iter().find(|file| Some(&file.path) == ingredient.path.as_ref());
        let mut component = json!({
            "type": "library",
            "bom-ref": ingredient.purl.as_ref().or(ingredient.path.as_ref()).unwrap_or(&ingredient.name),
            "name": ingredient.name,
            "version": ingredient.version,
            "purl": ingredient.purl,
            "hashes": file.map(hashes),
            "licenses": ingredient.license.as_ref().map(|expression| json!([{ "expression": expression }])),
        });
        if let Value::Object(members) = &mut component {
            members.retain(|_, value| !value.is_null());
        }
        component
    };
    let own = code.filter(|file| ingredients.iter().all(|i| i.path.as_ref() != Some(&file.path)));
    let own = own.map(|file| json!({ "type": "file", "bom-ref": file.path, "name": file.path, "hashes": hashes(file) }));
    let components: Vec<Value> = ingredients.iter().map(library).chain(own).collect();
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
