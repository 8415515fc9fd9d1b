//! Writes `BUILD.json`, from which Strata learns an engine's backend, archs and library folders.

use std::path::Path;

use fatship_gpu::{Backend, Os};
use fatship_packaging::{Manifest, text};
use serde_json::{Map, Value, json};

use crate::{Result, StrataProblem};

const FILE: &str = "BUILD.json";
/// The most bytes that a package's own file may have.
const MAX_SIZE: u64 = 1 << 20;

/// Writes the file into an unpacked package, or completes the one that the package has.
pub fn write(dir: &Path, manifest: &Manifest, archs: &[String]) -> Result<()> {
    let path = dir.join(FILE);
    if path.exists() {
        return add_library_folders(&path, manifest);
    }
    fs_err::write(path, format!("{:#}\n", new_document(manifest, archs)))?;
    Ok(())
}

fn new_document(manifest: &Manifest, archs: &[String]) -> Value {
    let platform = match manifest.platform.os() {
        Os::Windows => "windows-x64",
        _ => manifest.platform.name(),
    };
    // CUDA's archs are written as CMake writes them: `75;86`.
    let archs = if manifest.backend == Backend::Cuda {
        let numbers: Vec<&str> = archs.iter().filter_map(|arch| arch.strip_prefix("sm_")).collect();
        json!(numbers.join(";"))
    } else {
        json!(archs)
    };
    let mut lib_dirs = manifest.library_path.clone();
    if manifest.files.iter().any(|file| file.path.starts_with("lib/")) {
        lib_dirs.push("lib".to_owned());
    }
    let mut document = json!({
        "source": "prebuilt",
        "version": manifest.product.version,
        "backend": manifest.backend,
        "platform": platform,
        "archs": archs,
        "lib_dirs": lib_dirs,
    });
    document.sort_all_objects();
    document
}

/// Adds the folders that the engine cannot start without to the package's own file.
fn add_library_folders(path: &Path, manifest: &Manifest) -> Result<()> {
    if manifest.library_path.is_empty() {
        return Ok(());
    }
    let invalid = || StrataProblem::InvalidBuildJson { package: manifest.name.clone() };
    let text = text::read(path, MAX_SIZE)?;
    let mut document: Map<String, Value> = serde_json::from_str(&text).map_err(|_| invalid())?;
    let lib_dirs = document.entry("lib_dirs").or_insert(json!([]));
    let lib_dirs = lib_dirs.as_array_mut().ok_or_else(invalid)?;
    let needed = manifest.library_path.iter().map(|folder| json!(folder));
    let missing: Vec<Value> = needed.filter(|folder| !lib_dirs.contains(folder)).collect();
    if !missing.is_empty() {
        lib_dirs.extend(missing);
        fs_err::write(path, format!("{:#}\n", Value::Object(document)))?;
    }
    Ok(())
}
