//! What the templates are filled with. Text of the user's is quoted here, for the place where it stands.

use std::collections::BTreeSet;

use anyhow::Result;
use fatship_gpu::{Arch, Platform};
use serde_json::{Value, json};

use super::jobs;
use crate::matrix::Matrix;
use crate::matrix::ci::{FatshipSource, Program};
use crate::plan::Package;
use crate::term::Problem;
use crate::util::yaml::{self, quoted};

const LINUX: Platform = Platform::LinuxX86_64;
const WINDOWS: Platform = Platform::WindowsX86_64;

/// Each action at the commit of the version beside it.
fn actions() -> Value {
    const CACHE: &str = "27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5";
    json!({
        "checkout": "actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1",
        "cache": format!("actions/cache@{CACHE}"),
        "restore": format!("actions/cache/restore@{CACHE}"),
        "upload": "actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0",
        "download": "actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1",
        "attest": "actions/attest-build-provenance@a2bbfa25375fe432b6a289bc6b6cd05ecd0c4c32 # v4.1.0",
    })
}

/// `path` is the matrix's, from the repository's root.
pub fn values(matrix: &Matrix, packages: &[Package], path: &str) -> Result<Value> {
    let ci = &matrix.ci;
    let packages: Vec<&Package> =
        packages.iter().filter(|package| package.unbuildable.is_none()).collect();
    let platforms: BTreeSet<Platform> = packages.iter().map(|package| package.platform).collect();
    let windows = windows_job(matrix, &packages);

    let builders = packages.iter().map(|package| jobs::host(matrix, package));
    let release: BTreeSet<Platform> =
        builders.chain(ci.gpus.iter().map(|gpu| gpu.platform)).chain([LINUX]).collect();
    let build: BTreeSet<Platform> =
        release.iter().copied().chain(windows.as_ref().map(|_| WINDOWS)).collect();
    check(matrix, &build)?;

    let mut choices: Vec<&str> = platforms.iter().map(|platform| platform.name()).collect();
    let together = choices.join(",");
    match choices.len() {
        0 => choices.push(LINUX.name()),
        1 => {}
        _ => choices.push(&together),
    }
    let setup =
        ci.setup.iter().map(|(platform, run)| json!({ "platform": platform, "run": quoted(run) }));
    let attached = ci.programs.iter().map(|p| program(matrix, &p.value, Some(p.value.asset())));
    Ok(json!({
        "actions": actions(),
        "matrix": quoted(path),
        "folder": quoted(path.rsplit_once('/').map_or(".", |(folder, _)| folder)),
        "reports": quoted(&format!("{}reports/**.json", &path[..path.rfind('/').map_or(0, |slash| slash + 1)])),
        // Anyone can open an issue, so it starts no build that needs an SDK, or hours.
        "builds_reports": !matrix.engine_traits().has_own_device_code,
        "linux": { "platform": LINUX, "runner": yaml::list(&ci.runner(LINUX)) },
        "windows": windows,
        "compiles_fatship": matches!(ci.fatship.value, FatshipSource::Cargo(_)),
        "hosts": {
            "build": tools(matrix, &build),
            "release": tools(matrix, &release),
            "renew": tools(matrix, &[LINUX].into()),
        },
        "downloads": downloads(matrix),
        "rust": ci.rust.as_deref().map(quoted),
        "branch": quoted(&ci.branch),
        "test": ci.test.iter().map(|command| quoted(command)).collect::<Vec<_>>(),
        "setup": setup.collect::<Vec<_>>(),
        "has_gpus": !ci.gpus.is_empty(),
        "gpu_label": ci.gpu_label,
        "platform_choices": yaml::list(&choices),
        "attached_programs": attached.collect::<Vec<_>>(),
        "attached_files": ci.files.iter().map(|file| quoted(&file.value)).collect::<Vec<_>>(),
        "repository": ci.repository.as_deref().map(quoted),
        "attest": ci.attest,
        "release_cache": ci.release_cache,
    }))
}

/// Refuses now what would fail a job later.
fn check(matrix: &Matrix, hosts: &BTreeSet<Platform>) -> Result<()> {
    let mut problems = Vec::new();
    if let FatshipSource::Download(downloads) = &matrix.ci.fatship.value {
        let missing = hosts.iter().filter(|&&host| !downloads.iter().any(|d| d.platform == host));
        problems.extend(missing.map(|host| {
            Problem::new(format!(
                "a job runs on {host}, and there is no fatship to download for it"
            ))
            .help(format!("add `{host}: {{ url: …, sha256: … }}` under `download`"))
            .at(matrix.ci.fatship.span.clone())
        }));
    }
    let missing = matrix.ci.files.iter().filter(|file| !matrix.dir.join(&file.value).is_file());
    problems.extend(missing.map(|file| {
        Problem::new(format!("there is no file {} to attach", file.value))
            .help("name a file of the repository, from the matrix's folder")
            .at(file.span.clone())
    }));
    matrix.check(problems)
}

/// One leg of a job that runs `cargo build`. `file` renames the program.
fn program(matrix: &Matrix, program: &Program, file: Option<String>) -> Value {
    let built = format!("{}{}", program.bin, program.platform.exe_suffix());
    json!({
        "platform": program.platform,
        "runner": yaml::list(&matrix.ci.oldest_runner(program.platform)),
        "package": quoted(&program.package),
        "bin": quoted(&program.bin),
        "file": quoted(file.as_deref().unwrap_or(&built)),
        "built": quoted(&built),
    })
}

fn tools(matrix: &Matrix, hosts: &BTreeSet<Platform>) -> Vec<Value> {
    let FatshipSource::Cargo(package) = &matrix.ci.fatship.value else { return Vec::new() };
    let tool = |&platform| Program { package: package.clone(), bin: "fatship".into(), platform };
    hosts.iter().map(|host| program(matrix, &tool(host), None)).collect()
}

fn downloads(matrix: &Matrix) -> Vec<Value> {
    let FatshipSource::Download(downloads) = &matrix.ci.fatship.value else { return Vec::new() };
    let each = downloads.iter().map(|download| {
        json!({
            "platform": download.platform,
            "file": format!("fatship{}", download.platform.exe_suffix()),
            "sha256": download.sha256,
            // The matrix's reader lets no quote through.
            "url": format!("'{}'", download.url),
        })
    });
    each.collect()
}

/// The job that does on Windows what a card's owner would, for an RX 6600 if the matrix has one.
///
/// Nobody builds a prebuilt engine that way, and its packages are made on Windows already.
fn windows_job(matrix: &Matrix, packages: &[&Package]) -> Option<Value> {
    if matrix.engine_traits().is_prebuilt {
        return None;
    }
    let rx_6600 = Arch::amd("gfx1032");
    let for_windows = packages.iter().filter(|package| package.platform == WINDOWS);
    let package = for_windows.min_by_key(|p| (!p.archs.contains(&rx_6600), p.archs.is_empty()))?;
    let arch = package.archs.iter().min_by_key(|&arch| *arch != rx_6600);
    let args = match arch {
        Some(arch) => format!("--arch {arch}"),
        None => format!("--variant {} --platform {WINDOWS}", package.variant),
    };
    Some(json!({
        "runner": yaml::list(&matrix.ci.runner(WINDOWS)),
        "args": args,
        "package": package.name,
        "archs": quoted(&fatship_gpu::join(arch)),
    }))
}
