//! Finds the licence files of a library, by the layouts that SDKs and distributions use.

use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::bundle::search;
use crate::folder::children;
use crate::library_name::short_name;

/// How many folders above a library its install's root may be.
const ROOT_DEPTH: usize = 4;

fn lower_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().to_lowercase()
}

/// The licence files directly in a folder.
pub fn licenses_in(dir: &Path) -> Vec<PathBuf> {
    let is_license = |path: &PathBuf| {
        let name = lower_name(path);
        ["license", "licence", "copying", "copyright", "notice", "eula", "unlicense"]
            .iter()
            .any(|start| name.starts_with(start))
    };
    children(dir).into_iter().filter(|path| is_license(path) && path.is_file()).collect()
}

/// The licence files of the library at `library`; none if no layout has any.
pub fn licenses_of(library: &Path) -> Vec<PathBuf> {
    let roots =
        || library.ancestors().skip(1).take(ROOT_DEPTH).filter(|root| root.parent().is_some());
    let own = roots().flat_map(|root| [from_conda(root, library), from_docs(root, library)]);
    // An SDK may have a single licence, in the folder that contains its `lib` or `bin`.
    let sdk = roots()
        .filter(|dir| ["lib", "lib64", "bin", "targets"].contains(&&*lower_name(dir)))
        .filter_map(Path::parent);
    let general = library.parent().into_iter().chain(sdk).map(licenses_in);
    own.chain(general).find(|files| !files.is_empty()).unwrap_or_default()
}

/// Looks under `share/doc`: ROCm has `rocblas/LICENSE.md` there, and Debian
/// `librocblas4/copyright`.
fn from_docs(root: &Path, library: &Path) -> Vec<PathBuf> {
    let letters = |name: &str| {
        name.strip_prefix("lib").unwrap_or(name).replace(|c: char| !c.is_ascii_alphabetic(), "")
    };
    let wanted = letters(&short_name(&lower_name(library)));
    let package = match wanted.as_str() {
        "amdhip" | "hiprtc" => "hip",
        "hsaruntime" => "rocr",
        "roctx" => "roctracer",
        _ => &wanted,
    };
    let named = |dir: &PathBuf| [&wanted, package].contains(&&*letters(&lower_name(dir)));
    children(&root.join("share/doc"))
        .iter()
        .filter(|dir| named(dir))
        .map(|dir| licenses_in(dir))
        .find(|files| !files.is_empty())
        .unwrap_or_default()
}

/// Looks in the unpacked conda package that the library was installed from.
fn from_conda(root: &Path, library: &Path) -> Vec<PathBuf> {
    #[derive(Deserialize)]
    struct Record {
        files: Vec<PathBuf>,
        extracted_package_dir: PathBuf,
    }
    let records = children(&root.join("conda-meta")).into_iter();
    let mut records = records
        .filter_map(|path| serde_json::from_slice::<Record>(&std::fs::read(path).ok()?).ok());
    let record = records.find(|record| record.files.iter().any(|file| root.join(file) == library));
    let Some(dir) = record.map(|record| record.extracted_package_dir.join("info/licenses")) else {
        return Vec::new();
    };
    let top: Vec<PathBuf> = children(&dir).into_iter().filter(|path| path.is_file()).collect();
    // Intel's packages have their licences in subfolders.
    let deeper = || search::tree(&dir).unwrap_or_default().into_iter().map(|(_, file)| file);
    if top.is_empty() { deeper().collect() } else { top }
}
