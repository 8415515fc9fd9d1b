//! Repacks one of fatship's archives in the layout that Strata's client expects.

use std::io::{self, Write};
use std::path::Path;

use fatship_gpu::{Arch, Backend, Catalog, Os, Suffix};
use fatship_packaging::build::{Stage, write_zip};
use fatship_packaging::{Digest, File, Manifest, Package, atomic};
use flate2::write::GzEncoder;
use serde_json::{Value, json};

use super::{Key, build_json};
use crate::{Result, StrataProblem};

/// Strata's manifest: the signed list of an archive's files.
const COMPONENT_FILE: &str = "engine-component.json";

/// The archive's format. Strata's client drops a zip's execute bits, so only Windows gets a zip.
pub fn format(os: Os) -> &'static str {
    if os == Os::Windows { "zip" } else { "tar.gz" }
}

/// The names by which Strata's client matches these archs.
pub fn arch_names(backend: Backend, archs: &[Arch]) -> Vec<String> {
    let mut names: Vec<String> = match backend {
        Backend::Sycl => vec!["intel-arc".into()],
        Backend::Metal => vec!["apple-gpu".into()],
        _ => archs.iter().filter_map(arch_name).collect(),
    };
    names.dedup();
    names
}

/// Strata's client knows no generic targets, no feature settings and no suffixes.
fn arch_name(arch: &Arch) -> Option<String> {
    match arch {
        Arch::Amd(_) if !Catalog::builtin().is_generic(arch) => Some(arch.base().to_string()),
        Arch::Nvidia(nvidia) if nvidia.suffix == Suffix::None => Some(arch.to_string()),
        _ => None,
    }
}

/// Repacks the archive `from` as the Strata archive `to`. Returns its feed entry, without `url`.
pub fn repack(from: &Path, to: &Path, key: &Key) -> Result<Value> {
    let scratch = atomic::temporary_folder(&to.with_file_name(""))?;
    let dir = scratch.path();
    let mut package = Package::open(from)?;
    package.unpack(dir)?;
    let manifest = package.manifest();
    let entrypoint = rename_program(dir, manifest)?;
    let archs = arch_names(manifest.backend, &manifest.archs);
    build_json::write(dir, manifest, &archs)?;

    let mut files = Stage::new(dir).files_with_manifest()?;
    files.retain(|file| file.path != COMPONENT_FILE);
    if let Some(program) = files.iter_mut().find(|file| file.path == entrypoint) {
        program.executable = true;
    }
    let common = common_members(manifest, package.manifest_sha256(), &archs);
    let component = signed_component(common.clone(), &entrypoint, &files, key);

    let out = fs_err::File::create_new(to)?;
    match manifest.platform.os() {
        Os::Windows => write_zip((COMPONENT_FILE, &component), &files, dir, out)?,
        _ => write_tar(&component, &files, dir, out)?,
    }

    let size_of_files: u64 = files.iter().map(|file| file.size).sum();
    let mut entry = common;
    entry["format"] = json!(format(manifest.platform.os()));
    entry["size"] = json!(fs_err::metadata(to)?.len());
    entry["installed_bytes"] = json!(size_of_files + component.len() as u64);
    entry["sha256"] = json!(Digest::of_file(to)?);
    entry["manifest_sha256"] = json!(Digest::of(&component));
    Ok(entry)
}

/// Gives the unpacked package's program the name that Strata starts, and returns that name.
fn rename_program(dir: &Path, manifest: &Manifest) -> Result<String> {
    let entrypoint = format!("strata{}", manifest.platform.exe_suffix());
    if dir.join(&entrypoint).is_file() {
        return Ok(entrypoint);
    }
    match &manifest.engine {
        Some(engine) if !engine.path.contains('/') => {
            fs_err::rename(dir.join(&engine.path), dir.join(&entrypoint))?;
            Ok(entrypoint)
        }
        _ => Err(StrataProblem::NoProgram { package: manifest.name.clone(), entrypoint }.into()),
    }
}

/// The members that Strata wants both in the archive's manifest and in the feed's entry.
fn common_members(manifest: &Manifest, manifest_sha256: Digest, archs: &[String]) -> Value {
    // Strata has one minimum driver for a whole package, so the highest of the images' is given.
    let highest = manifest.images.iter().filter_map(|image| image.min_driver.as_ref()).max();
    let min_driver = match highest {
        Some(driver) => json!({ "nvidia": driver }),
        None => json!({}),
    };
    json!({
        "version": manifest.product.version,
        "platform": manifest.platform,
        "backend": manifest.backend,
        "variant": manifest.variant,
        "build_id": manifest_sha256.short(),
        "archs": archs,
        "min_driver": min_driver,
        "min_runtime": null,
    })
}

/// The content of Strata's manifest, with its signature inside it.
fn signed_component(common: Value, entrypoint: &str, files: &[File], key: &Key) -> Vec<u8> {
    let mut component = common;
    component["schema_version"] = json!(2);
    component["id"] = json!("strata-engine");
    component["entrypoint"] = json!(entrypoint);
    component["files"] = files
        .iter()
        .map(|file| json!({ "path": file.path, "sha256": file.sha256, "bytes": file.size }))
        .collect();
    // Strata verifies the JSON with its keys sorted and no white space, which `to_string` gives.
    component.sort_all_objects();
    component["signature"] = key.sign(component.to_string().as_bytes());
    component.sort_all_objects();
    format!("{component:#}\n").into_bytes()
}

fn write_tar(component: &[u8], files: &[File], dir: &Path, out: impl Write) -> io::Result<()> {
    let gzip = GzEncoder::new(io::BufWriter::new(out), flate2::Compression::default());
    let mut tar = tar::Builder::new(gzip);
    tar.append_data(&mut tar_header(component.len() as u64, false), COMPONENT_FILE, component)?;
    for file in files {
        let content = fs_err::File::open(dir.join(&file.path))?;
        tar.append_data(&mut tar_header(file.size, file.executable), &file.path, content)?;
    }
    let gzip = tar.into_inner()?;
    gzip.finish()?.flush()
}

/// A header with no time and no owner, so that the same files give the same archive.
fn tar_header(size: u64, executable: bool) -> tar::Header {
    let mut header = tar::Header::new_gnu();
    header.set_entry_type(tar::EntryType::Regular);
    header.set_size(size);
    header.set_mode(if executable { 0o755 } else { 0o644 });
    header.set_mtime(0);
    header.set_uid(0);
    header.set_gid(0);
    header
}
