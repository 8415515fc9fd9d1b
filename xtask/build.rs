//! Puts the updater's source into fatship, which builds it for a project's installer.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs};

/// Each crate's folder in the workspace, and its name.
const CRATES: [(&str, &str); 5] = [
    ("fatbin", "fatship-fatbin"),
    ("feed-gen", "fatship-feed-gen"),
    ("gpu", "fatship-gpu"),
    ("packaging", "fatship-packaging"),
    ("updater", "fatship-updater"),
];

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let own = PathBuf::from(env::var("CARGO_MANIFEST_DIR")?);
    let beside = own.parent().ok_or("the crate's folder has no parent")?;
    let version = env::var("CARGO_PKG_VERSION")?;

    let mut files = Vec::new();
    for (folder, name) in CRATES {
        // The crates lie side by side in a checkout, in a registry's copy and in a vendored one.
        let places = [folder.to_owned(), format!("{name}-{version}"), name.to_owned()];
        let mut places = places.iter().map(|place| beside.join(place));
        if let Some(dir) = places.find(|dir| dir.join("Cargo.toml").is_file()) {
            list(&dir, folder, &mut files)?;
        }
    }
    // A packaged crate has a lock of its own, and no workspace.
    if own.join("Cargo.lock").is_file() {
        files.push(("Cargo.lock".to_owned(), own.join("Cargo.lock")));
    } else {
        files.extend(["Cargo.lock", "Cargo.toml"].map(|name| (name.to_owned(), beside.join(name))));
    }
    files.retain(|(_, path)| path.is_file());
    files.sort();

    let mut table = String::from("&[\n");
    for (name, path) in files {
        println!("cargo::rerun-if-changed={}", path.display());
        writeln!(
            table,
            "({name:?}, include_bytes!({:?})),",
            path.to_str().ok_or("a path is not Unicode")?
        )?;
    }
    fs::write(Path::new(&env::var("OUT_DIR")?).join("updater_source.rs"), table + "]")?;
    Ok(())
}

/// Adds the files under `dir` that a build may read, each with its place under `name`.
fn list(dir: &Path, name: &str, files: &mut Vec<(String, PathBuf)>) -> std::io::Result<()> {
    for entry in fs::read_dir(dir)? {
        let path = entry?.path();
        let own = path.file_name().unwrap_or_default().to_string_lossy();
        let is_source =
            [".rs", ".toml"].iter().any(|end| own.ends_with(end)) || own.starts_with("LICENSE");
        if path.is_dir() && !["fuzz", "target", "tests"].contains(&&*own) {
            list(&path, &format!("{name}/{own}"), files)?;
        } else if is_source {
            files.push((format!("{name}/{own}"), path));
        }
    }
    Ok(())
}
