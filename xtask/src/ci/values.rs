//! The values that fill the workflow templates. The user's own text is quoted for YAML here.

use std::collections::BTreeSet;

use anyhow::Result;
use fatship_gpu::Platform;
use serde_json::{Value, json};

use super::{jobs, shards, windows};
use crate::matrix::Matrix;
use crate::matrix::ci::{FatshipSource, Program, is_quotable};
use crate::matrix::product::ProductVersion;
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

/// `matrix_path` is the matrix's path from the repository's root.
pub fn template_values(matrix: &Matrix, packages: &[Package], matrix_path: &str) -> Result<Value> {
    let ci = &matrix.ci;
    let packages: Vec<&Package> =
        packages.iter().filter(|package| package.unbuildable.is_none()).collect();
    let windows = windows_job(matrix, &packages);

    // The platforms that each workflow has jobs on, and so needs a fatship for.
    let mut release_hosts = BTreeSet::from([LINUX]);
    release_hosts.extend(packages.iter().map(|package| jobs::host(matrix, package)));
    release_hosts.extend(ci.gpus.iter().map(|gpu| gpu.platform));
    let mut build_hosts = release_hosts.clone();
    if windows.is_some() {
        build_hosts.insert(WINDOWS);
    }
    check(matrix, &build_hosts)?;
    check_spread(matrix, &packages)?;

    let (folder, reports) = match matrix_path.rsplit_once('/') {
        Some((folder, _)) => (folder, format!("{folder}/reports/**.json")),
        None => (".", "reports/**.json".to_owned()),
    };
    let setup =
        ci.setup.iter().map(|(platform, run)| json!({ "platform": platform, "run": quoted(run) }));
    let programs = ci.programs.iter().map(|program| &program.value);
    let attached = programs.map(|program| cargo_job(matrix, program, Some(program.asset())));
    Ok(json!({
        "actions": actions(),
        "matrix": quoted(matrix_path),
        "folder": quoted(folder),
        "reports": quoted(&reports),
        // Anyone can open an issue, so a report must not start a build that needs an SDK or hours.
        "builds_reports": !matrix.engine_traits().has_own_device_code,
        "linux": { "platform": LINUX, "runner": yaml::list(&ci.runner(LINUX)) },
        "windows": windows,
        "compiles_fatship": matches!(ci.fatship.value, FatshipSource::Cargo(_) | FatshipSource::Git { .. }),
        "fatship_from_git": fatship_from_git(matrix),
        "hosts": {
            "build": fatship_jobs(matrix, &build_hosts),
            "release": fatship_jobs(matrix, &release_hosts),
            "renew": fatship_jobs(matrix, &[LINUX].into()),
        },
        "downloads": downloads(matrix),
        "rust": ci.rust.as_deref().map(quoted),
        "branches": yaml::list(&jobs::branches(matrix)),
        "branch": ci.branch.as_deref().map_or("${{ github.event.repository.default_branch }}".into(), quoted),
        "tags": quoted(&format!("{}*", matrix.product.tag_prefix.as_deref().unwrap_or("v"))),
        "version_from_git": matrix.product.version.value == ProductVersion::Git,
        "bucket": ci.bucket.as_ref().map(|bucket| json!({
            "to": quoted(&bucket.to),
            "endpoint": bucket.endpoint.as_deref().map(quoted),
            "region": bucket.region.as_deref().map(quoted),
        })),
        "nightly": nightly(matrix)?,
        "test": ci.test.iter().map(|command| quoted(command)).collect::<Vec<_>>(),
        "setup": setup.collect::<Vec<_>>(),
        "spreads": !ci.spread.is_empty(),
        "has_gpus": !ci.gpus.is_empty(),
        "gpu_label": ci.gpu_label,
        "platform_choices": platform_choices(&packages),
        "attached_programs": attached.collect::<Vec<_>>(),
        "attached_files": ci.files.iter().map(|file| quoted(&file.value)).collect::<Vec<_>>(),
        "repository": ci.repository.as_ref().map(|name| quoted(&format!("github:{name}"))),
        "attest": ci.attest,
        "release_cache": ci.release_cache,
    }))
}

/// The platforms offered when a release is started by hand, as a YAML list: each one alone, and
/// then all of them together.
fn platform_choices(packages: &[&Package]) -> String {
    let platforms: BTreeSet<Platform> = packages.iter().map(|package| package.platform).collect();
    let mut choices: Vec<&str> = platforms.iter().map(|platform| platform.name()).collect();
    let together = choices.join(",");
    match choices.len() {
        0 => choices.push(LINUX.name()),
        1 => {}
        _ => choices.push(&together),
    }
    yaml::list(&choices)
}

/// Refuses a missing download or attached file now, since it would fail a job later.
fn check(matrix: &Matrix, hosts: &BTreeSet<Platform>) -> Result<()> {
    let mut problems = Vec::new();
    if let FatshipSource::Download(downloads) = &matrix.ci.fatship.value {
        for host in hosts {
            if downloads.iter().any(|download| download.platform == *host) {
                continue;
            }
            let message =
                format!("a job runs on {host}, and there is no fatship to download for it");
            let help = format!("add `{host}: {{ url: …, sha256: … }}` under `download`");
            problems.push(Problem::new(message).help(help).at(matrix.ci.fatship.span.clone()));
        }
    }
    for file in &matrix.ci.files {
        if !matrix.dir.join(&file.value).is_file() {
            let problem = Problem::new(format!("there is no file {} to attach", file.value))
                .help("name a file of the repository, from the matrix's folder")
                .at(file.span.clone());
            problems.push(problem);
        }
    }
    matrix.check(problems)
}

fn check_spread(matrix: &Matrix, packages: &[&Package]) -> Result<()> {
    let mut problems = Vec::new();
    for name in &matrix.ci.spread {
        let mut own = packages.iter().filter(|package| package.settings_variant == name.value);
        if own.any(|package| !shards::can_spread(matrix, package)) {
            let message =
                format!("nothing of variant `{}` is compiled one arch at a time", name.value);
            let help = "only components, and HIP sources that go through the launcher, can be spread; \
                remove it here, and divide its archs among several variants instead";
            problems.push(Problem::new(message).help(help).at(name.span.clone()));
        }
    }
    matrix.check(problems)
}

/// The values of a job that builds one program with `cargo build`. `file` renames the program.
fn cargo_job(matrix: &Matrix, program: &Program, file: Option<String>) -> Value {
    let built = format!("{}{}", program.bin, program.platform.exe_suffix());
    json!({
        "platform": program.platform,
        "runner": yaml::list(&matrix.ci.runner(program.platform)),
        "package": quoted(&program.package),
        "bin": quoted(&program.bin),
        "file": quoted(file.as_deref().unwrap_or(&built)),
        "built": quoted(&built),
    })
}

/// A job for each host that builds fatship itself, if the workflows compile it.
fn fatship_jobs(matrix: &Matrix, hosts: &BTreeSet<Platform>) -> Vec<Value> {
    let package = match &matrix.ci.fatship.value {
        FatshipSource::Cargo(package) => package.as_str(),
        FatshipSource::Git { .. } => "fatship",
        _ => return Vec::new(),
    };
    let mut jobs = Vec::new();
    for &platform in hosts {
        let fatship = Program { package: package.into(), bin: "fatship".into(), platform };
        jobs.push(cargo_job(matrix, &fatship, None));
    }
    jobs
}

fn fatship_from_git(matrix: &Matrix) -> Option<Value> {
    let FatshipSource::Git { url, commit } = &matrix.ci.fatship.value else { return None };
    Some(json!({ "url": quoted(url), "commit": commit, "quoted_commit": quoted(commit) }))
}

fn nightly(matrix: &Matrix) -> Result<Option<Value>> {
    let ci = &matrix.ci;
    let Some(nightly) = &ci.nightly else { return Ok(None) };
    if let Some(rev) = nightly.rev.as_ref().filter(|_| matrix.git_source().is_none()) {
        let problem = Problem::new(
            "the engine's source does not come from git, so it has no `rev` to follow",
        );
        let help = "remove this, and the nightly is built from the default branch";
        return Err(matrix.error([problem.help(help).at(rev.span.clone())]));
    }
    let feed = match (&ci.bucket, &ci.repository) {
        (Some(bucket), _) => {
            let of_installer = matrix.installer.scripts.as_ref().map(|scripts| &scripts.url);
            let Some(url) = bucket.url.as_ref().or(of_installer).filter(|url| is_quotable(url))
            else {
                let problem =
                    Problem::new("the nightly cannot see what is published in the bucket");
                let help = "give the address from which users get its files as `ci.s3.url`";
                return Err(matrix.error([problem.help(help).at(nightly.span.clone())]));
            };
            quoted(url)
        }
        (None, Some(repository)) => quoted(&format!("github:{repository}")),
        (None, None) => "github:${{ github.repository }}".to_owned(),
    };
    let rev = nightly.rev.as_ref().map(|rev| quoted(&rev.value));
    Ok(Some(
        json!({ "cron": quoted(&nightly.cron), "rev": rev, "keep": nightly.keep, "feed": feed }),
    ))
}

/// Where each host gets fatship, if the workflows download it.
fn downloads(matrix: &Matrix) -> Vec<Value> {
    let FatshipSource::Download(downloads) = &matrix.ci.fatship.value else { return Vec::new() };
    let values = downloads.iter().map(|download| {
        json!({
            "platform": download.platform,
            "file": format!("fatship{}", download.platform.exe_suffix()),
            "sha256": download.sha256,
            // Plain quotes are safe, since the matrix's reader refuses a URL that has one.
            "url": format!("'{}'", download.url),
        })
    });
    values.collect()
}

/// The job that does on Windows what a card's owner would.
fn windows_job(matrix: &Matrix, packages: &[&Package]) -> Option<Value> {
    let package = windows::package(matrix, packages)?;
    let arch = windows::arch(package);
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
