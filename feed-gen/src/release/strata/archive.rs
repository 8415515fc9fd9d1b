//! Repacks one of our packages as Strata's client wants it.

use std::io;
use std::path::Path;

use fatship_gpu::{Arch, Backend, Catalog, Os, Suffix, Version};
use fatship_packaging::build::{Stage, write_zip};
use fatship_packaging::{Digest, File, Manifest, Package};
use serde_json::{Value, json};

use super::Key;
use crate::{Result, StrataProblem};

const COMPONENT: &str = "engine-component.json";
const BUILD: &str = "BUILD.json";
const MAX_BUILD: u64 = 1 << 20;

/// Zip loses the execute bit in Strata's client, so only Windows gets it.
pub fn format(os: Os) -> &'static str {
    if os == Os::Windows { "zip" } else { "tar.gz" }
}

/// The archs in the names that Strata's client matches. It knows no generic target, feature or suffix.
pub fn archs(backend: Backend, archs: &[Arch]) -> Vec<String> {
    let matched = archs.iter().filter_map(|arch| match arch {
        Arch::Amd(_) => (!Catalog::builtin().is_generic(arch)).then(|| arch.base().to_string()),
        Arch::Nvidia(nvidia) => (nvidia.suffix == Suffix::None).then(|| arch.to_string()),
    });
    let mut names: Vec<String> = match backend {
        Backend::Sycl => vec!["intel-arc".into()],
        Backend::Metal => vec!["apple-gpu".into()],
        _ => matched.collect(),
    };
    names.dedup();
    names
}

/// Writes the Strata archive of our archive `from` to `to`, and gives its feed entry, less the `url`.
pub fn convert(from: &Path, to: &Path, key: &Key) -> Result<Value> {
    let scratch = tempfile::tempdir_in(to.with_file_name(""))?;
    let (dir, mut package) = (scratch.path(), Package::open(from)?);
    package.unpack(dir)?;
    let manifest = package.manifest();
    let entrypoint = format!("strata{}", manifest.platform.exe_suffix());
    if !dir.join(&entrypoint).is_file() {
        let engine =
            manifest.engine.as_ref().map(|engine| &engine.path).filter(|path| !path.contains('/'));
        fs_err::rename(
            dir.join(engine.ok_or_else(|| StrataProblem::NoProgram {
                package: manifest.name.clone(),
                entrypoint: entrypoint.clone(),
            })?),
            dir.join(&entrypoint),
        )?;
    }
    let archs = archs(manifest.backend, &manifest.archs);
    if dir.join(BUILD).exists() {
        add_library_path(&dir.join(BUILD), manifest)?;
    } else {
        fs_err::write(dir.join(BUILD), format!("{:#}\n", build_json(manifest, &archs)))?;
    }
    let mut files = Stage::new(dir).files_with_manifest()?;
    files.retain(|file| file.path != COMPONENT);
    files.iter_mut().for_each(|file| file.executable |= file.path == entrypoint);

    // Strata has one floor for a package, so it is the highest.
    let driver = manifest.images.iter().filter_map(|image| image.min_driver.as_ref()).max();
    let shared = json!({
        "version": manifest.product.version,
        "platform": manifest.platform,
        "backend": manifest.backend,
        "variant": manifest.variant,
        "build_id": package.manifest_sha256().short(),
        "archs": archs,
        "min_driver": driver.map_or(json!({}), |driver: &Version| json!({ "nvidia": driver })),
        "min_runtime": null,
    });
    let listed = files
        .iter()
        .map(|file| json!({ "path": file.path, "sha256": file.sha256, "bytes": file.size }));
    let own = json!({ "schema_version": 2, "id": "strata-engine", "entrypoint": entrypoint, "files": listed.collect::<Vec<_>>() });
    let mut component = merged(&shared, own);
    // What is signed has its keys in order and no white space, which is how serde_json writes it.
    component.sort_all_objects();
    component["signature"] = key.sign(component.to_string().as_bytes());
    component.sort_all_objects();
    let component = format!("{component:#}\n").into_bytes();

    let out = fs_err::File::create_new(to)?;
    match manifest.platform.os() {
        Os::Windows => write_zip((COMPONENT, &component), &files, dir, out)?,
        _ => write_tar(&component, &files, dir, out)?,
    }
    let facts = json!({
        "format": format(manifest.platform.os()),
        "size": fs_err::metadata(to)?.len(),
        "installed_bytes": files.iter().map(|file| file.size).sum::<u64>() + component.len() as u64,
        "sha256": Digest::of_file(to)?,
        "manifest_sha256": Digest::of(&component),
    });
    Ok(merged(&shared, facts))
}

fn merged(base: &Value, more: Value) -> Value {
    let members = |value: &Value| value.as_object().cloned().unwrap_or_default();
    Value::Object(members(base).into_iter().chain(members(&more)).collect())
}

fn build_json(manifest: &Manifest, archs: &[String]) -> Value {
    let platform = if manifest.platform.os() == Os::Windows {
        "windows-x64"
    } else {
        manifest.platform.name()
    };
    let numbers: Vec<&str> = archs.iter().filter_map(|arch| arch.strip_prefix("sm_")).collect();
    let has_libraries = manifest.files.iter().any(|file| file.path.starts_with("lib/"));
    let mut lib_dirs = manifest.library_path.clone();
    if has_libraries {
        lib_dirs.push("lib".to_owned());
    }
    let mut build = json!({
        "source": "prebuilt",
        "version": manifest.product.version,
        "backend": manifest.backend,
        "platform": platform,
        "archs": if manifest.backend == Backend::Cuda { json!(numbers.join(";")) } else { json!(archs) },
        "lib_dirs": lib_dirs,
    });
    build.sort_all_objects();
    build
}

/// Names the folders that the engine cannot start without in a `BUILD.json` of the package's own.
fn add_library_path(file: &Path, manifest: &Manifest) -> Result<()> {
    if manifest.library_path.is_empty() {
        return Ok(());
    }
    let refuse = || StrataProblem::InvalidBuildJson { package: manifest.name.clone() };
    let text = fatship_packaging::text::read(file, MAX_BUILD)?;
    let mut build: serde_json::Map<String, Value> =
        serde_json::from_str(&text).map_err(|_| refuse())?;
    let listed = build.entry("lib_dirs").or_insert(json!([])).as_array_mut().ok_or_else(refuse)?;
    let folders = manifest.library_path.iter().map(|folder| json!(folder));
    let missing: Vec<Value> = folders.filter(|folder| !listed.contains(folder)).collect();
    if !missing.is_empty() {
        listed.extend(missing);
        fs_err::write(file, format!("{:#}\n", Value::Object(build)))?;
    }
    Ok(())
}

fn write_tar(component: &[u8], files: &[File], dir: &Path, out: impl io::Write) -> io::Result<()> {
    let mut tar = tar::Builder::new(flate2::write::GzEncoder::new(
        io::BufWriter::new(out),
        flate2::Compression::default(),
    ));
    let header = |size: u64, executable: bool| {
        let mut header = tar::Header::new_gnu();
        header.set_entry_type(tar::EntryType::Regular);
        header.set_size(size);
        header.set_mode(if executable { 0o755 } else { 0o644 });
        header.set_mtime(0);
        header.set_uid(0);
        header.set_gid(0);
        header
    };
    tar.append_data(&mut header(component.len() as u64, false), COMPONENT, component)?;
    for file in files {
        tar.append_data(
            &mut header(file.size, file.executable),
            &file.path,
            fs_err::File::open(dir.join(&file.path))?,
        )?;
    }
    io::Write::flush(&mut tar.into_inner()?.finish()?)
}
