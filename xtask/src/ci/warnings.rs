//! Finds the jobs that could not succeed as the workflows are written.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use fatship_feed_gen::Level;
use fatship_gpu::{Backend, Platform, join};

use super::{jobs, locking, windows};
use crate::engine;
use crate::engine::cargo::workspace;
use crate::matrix::ci::FatshipSource;
use crate::matrix::product::ProductVersion;
use crate::matrix::source::{Fetched, Origin};
use crate::matrix::{Matrix, ToolchainKind};
use crate::plan::Package;
use crate::toolchain::install::lock;
use crate::toolchain::installs_itself;
use crate::util::files;
use crate::util::git::{git, version_in};

/// The runners that GitHub has ended, or has named the last day of.
const RETIRED_RUNNERS: [&str; 5] =
    ["ubuntu-20.04", "ubuntu-22.04", "ubuntu-22.04-arm", "windows-2019", "macos-13"];

/// One sentence for each cause, with its fix. `root` is the repository's.
pub fn find(matrix: &Matrix, packages: &[Package], root: &Path) -> Vec<String> {
    let mut warnings = Vec::new();
    if matches!(matrix.ci.fatship.value, FatshipSource::Installed) {
        warnings.push(
            "the workflows expect fatship on each runner's PATH; for GitHub's own runners, say where to get it in `ci.fatship`".to_owned(),
        );
    }
    warnings.extend(unknown_programs(matrix));
    warnings.extend(other_branch(matrix, root));
    warnings.extend(other_tags(matrix, root));
    if matrix.git_source().is_some()
        && matrix.ci.nightly.as_ref().is_some_and(|own| own.rev.is_none())
    {
        warnings.push(
            "the nightly builds only when the source's pin moves; to follow that repository, set `ci.nightly.rev`".to_owned(),
        );
    }
    for (platform, labels) in &matrix.ci.runners {
        for label in labels.iter().filter(|label| RETIRED_RUNNERS.contains(&label.as_str())) {
            warnings.push(format!(
                "the jobs on {platform} need {label}, which GitHub retires; change `ci.runners`"
            ));
        }
    }
    let packages: Vec<&Package> = packages.iter().filter(|own| own.unbuildable.is_none()).collect();
    warnings.extend(of_builds(matrix, &packages, root));
    warnings.extend(of_publishing(matrix, &packages, root));
    warnings.extend(of_lock(matrix, &packages));
    warnings
}

/// The packages that a job is to compile with cargo, and that the workspace does not have.
fn unknown_programs(matrix: &Matrix) -> Vec<String> {
    let mut names: BTreeSet<&String> =
        matrix.ci.programs.iter().map(|own| &own.value.package).collect();
    if let FatshipSource::Cargo(package) = &matrix.ci.fatship.value {
        names.insert(package);
    }
    if names.is_empty() {
        return Vec::new();
    }
    let members = workspace::metadata(&matrix.dir).map(|found| found.packages).unwrap_or_default();
    names.retain(|name| members.iter().all(|member| member.name != name.as_str()));
    let warning = |name| {
        format!(
            "the job that compiles `{name}` will fail, as the workspace has no such package; correct it under `ci`"
        )
    };
    names.into_iter().map(warning).collect()
}

fn other_branch(matrix: &Matrix, root: &Path) -> Option<String> {
    let read = |name| git(root).args(["symbolic-ref", "--quiet", "--short", name]).read().ok();
    let remote = read("refs/remotes/origin/HEAD")?;
    let default = remote.trim().strip_prefix("origin/")?;
    let is_expected = jobs::branches(matrix).contains(&default);
    (!is_expected).then(|| {
        format!("the default branch is `{default}`, whose pushes start no workflow; set `ci.branch` to it")
    })
}

fn other_tags(matrix: &Matrix, root: &Path) -> Option<String> {
    let product = &matrix.product;
    if product.version.value != ProductVersion::Git || product.tag_prefix.is_some() {
        return None;
    }
    let tags = git(root).args(["tag", "--no-column", "--sort=-creatordate"]).read().ok()?;
    let newest = tags.lines().find(|tag| version_in(tag, None).is_some())?;
    (!newest.starts_with('v')).then(|| {
        format!("a tag such as {newest} starts no release, as it has no `v`; add `tag_prefix: \"\"` to `product.version`")
    })
}

/// What the packages need and their runners lack, unless a setup step or an own runner may have it.
fn of_builds(matrix: &Matrix, packages: &[&Package], root: &Path) -> Vec<String> {
    let ci = &matrix.ci;
    let built = packages.iter().map(|package| (*package, jobs::host(matrix, package)));
    let by_owner = windows::package(matrix, packages).map(|own| (own, Platform::WindowsX86_64));
    let mut names_by_lack: BTreeMap<(Platform, String), BTreeSet<&str>> = BTreeMap::new();
    for (package, host) in built.chain(by_owner) {
        if ci
            .own_runner(host)
            .is_some_and(|labels| labels.iter().any(|label| label == "self-hosted"))
            || ci.setup.iter().any(|(platform, _)| *platform == host)
        {
            continue;
        }
        for lack in lacks(matrix, package, host, root) {
            names_by_lack.entry((host, lack)).or_default().insert(&package.name);
        }
    }
    let warning = |((host, lack), names)| {
        format!(
            "building {} on {host} will fail, as the runner lacks {lack}; provide that in `ci.setup.{host}`",
            join(names)
        )
    };
    names_by_lack.into_iter().map(warning).collect()
}

fn lacks(matrix: &Matrix, package: &Package, host: Platform, root: &Path) -> Vec<String> {
    let mut lacks = Vec::new();
    for toolchain in package.toolchains() {
        let is_on_runner = toolchain.kind == ToolchainKind::Xcode;
        let is_in_repository = toolchain
            .path
            .as_ref()
            .is_some_and(|path| is_checked_out(&matrix.dir.join(&path.value), root));
        if !installs_itself(toolchain, host) && !is_on_runner && !is_in_repository {
            lacks
                .push(format!("the toolchain `{}`, which does not install itself", toolchain.name));
        }
    }
    if package.engine_takes_toolchain && package.uses_machines_vulkan() {
        lacks.push("Vulkan's SDK, for which the matrix has no toolchain".to_owned());
    }

    let mut paths = Vec::from_iter(engine::of(matrix).packaged_folder(package));
    paths.extend(matrix.cargo_engine().map(|engine| engine.path.clone()));
    let searched = package.rules.iter().flat_map(|rule| &rule.search);
    paths.extend(searched.map(|folder| matrix.dir.join(package.fill(folder).value)));
    let inputs = package.cmake.iter().flat_map(|plan| &plan.inputs).map(|(_, source)| *source);
    for source in matrix.cmake_engine().map(|engine| &engine.source).into_iter().chain(inputs) {
        paths.push(matrix.dir.join(match &source.fetched {
            None => &source.path.value,
            Some(Fetched::Git(git)) if git.is_local() => &git.url,
            Some(Fetched::Archive(archive)) => match &archive.origin {
                Origin::Url(path) if !path.contains("://") => path,
                _ => continue,
            },
            Some(Fetched::Git(_)) => continue,
        }));
    }
    paths.retain(|path| !is_checked_out(path, root));
    let shown = paths.iter().map(|path| path.strip_prefix(root).unwrap_or(path).display());
    lacks.extend(shown.map(|path| format!("{path}, which is not in the repository")));
    lacks
}

/// Whether a fresh checkout will have this path, once all that git does not ignore is committed.
fn is_checked_out(path: &Path, root: &Path) -> bool {
    let is_ignored = || git(root).args(["check-ignore", "--quiet", "--"]).arg(path).read().is_ok();
    path.exists() && files::is_within(path, root) && !is_ignored()
}

fn of_publishing(matrix: &Matrix, packages: &[&Package], root: &Path) -> Vec<String> {
    let mut causes = Vec::new();
    if packages.is_empty() {
        causes.push("no job can build any package; see `fatship plan`".to_owned());
    }
    let updaters = matrix.installer.scripts.iter().flat_map(|scripts| &scripts.updaters);
    for (_, file) in updaters.filter(|(_, file)| !is_checked_out(&file.value, root)) {
        let path = file.value.display();
        causes.push(format!(
            "the updater {path} is not in the repository; commit it, or have fatship build one"
        ));
    }
    let needs_cards =
        packages.iter().any(|package| package.backend != Backend::Cpu && !package.archs.is_empty());
    if matrix.evidence.minimum == Some(Level::Verified) && needs_cards && matrix.ci.gpus.is_empty()
    {
        causes.push(
            "`evidence.minimum` is `verified`, and no runner has a card; add `ci.gpus`".to_owned(),
        );
    }
    causes.iter().map(|cause| format!("publishing will fail, as {cause}")).collect()
}

/// Such a job does not fail, but takes whatever is newest on the day.
fn of_lock(matrix: &Matrix, packages: &[&Package]) -> Vec<String> {
    let hosts: BTreeSet<Platform> = packages.iter().filter_map(|package| package.host).collect();
    let mut warnings = Vec::new();
    for host in hosts {
        let mut own = packages.to_vec();
        own.retain(|package| package.host == Some(host));
        let missing = locking::missing(matrix, &own).unwrap_or_default();
        if !missing.is_empty() {
            warnings.push(format!(
                "{} lacks {} for the jobs on {host}, which therefore build without --locked; run `fatship lock --host {host}`",
                lock::NAME,
                join(missing)
            ));
        }
    }
    warnings
}
