//! The product's version: as it is given, or from git, cargo or CMake.

use std::path::Path;

use anyhow::{Context, Result};
use fatship_feed_gen::version::is_after_tag;
use fatship_packaging::Product;

use crate::engine::cargo::workspace::Workspace;
use crate::matrix::Matrix;
use crate::matrix::product::{ProductVersion, check_version};
use crate::term::Problem;
use crate::toolchain::install::Environments;
use crate::util::git::{git, highest, version_in};
use crate::{init, source};

/// How many digits of a commit's hash a version has. git's own choice differs from clone to clone.
const HASH_DIGITS: usize = 8;
const OR_GIVE_ONE: &str = "or pass --set-version VERSION";

/// The product with its version. Finding that may fetch the engine's source.
pub fn product(matrix: &Matrix, environments: &Environments) -> Result<Product> {
    let version = match &matrix.product.version.value {
        ProductVersion::Given(version) => Ok(version.clone()),
        ProductVersion::Git => from_git(matrix, environments)?,
        ProductVersion::Cargo => {
            let engine = matrix.cargo_engine().context("the engine is not built with cargo")?;
            Workspace::find(engine).map(|workspace| workspace.version())
        }
        ProductVersion::Cmake => from_cmake(matrix, environments)?,
    };
    let version = version.and_then(|version| check_version(&version).map(|()| version));
    let version = version
        .map_err(|problem| matrix.error([problem.at(matrix.product.version.span.clone())]))?;
    Ok(Product { name: matrix.product.name.clone(), version })
}

fn from_cmake(matrix: &Matrix, environments: &Environments) -> Result<Result<String, Problem>> {
    let engine = matrix.cmake_engine().context("the engine is not built with CMake")?;
    let dir = source::folder(matrix, &engine.source, environments)?;
    Ok(init::cmake_version(&dir)?.map(|version| version.to_string()).ok_or_else(|| {
        Problem::new(format!("found no version in the CMake project at {}", dir.display()))
            .help(format!("give its `project()` a VERSION, write `from: git`, {OR_GIVE_ONE}"))
    }))
}

/// The version of the engine's source if that comes from git, and else of the matrix's repository.
fn from_git(matrix: &Matrix, environments: &Environments) -> Result<Result<String, Problem>> {
    let prefix = matrix.product.tag_prefix.as_deref();
    let (Some(engine), Some(repository)) = (matrix.cmake_engine(), matrix.git_source()) else {
        return Ok(describe(&matrix.dir, prefix));
    };
    let tag = source::commit(matrix, repository, environments, false)?.tag.as_deref();
    if let Some(version) = tag.and_then(|tag| version_in(tag, prefix)) {
        return Ok(Ok(version.to_owned()));
    }
    let dir = source::folder(matrix, &engine.source, environments)?;
    if !environments.offline {
        // A tag may have been made since the commit was fetched. Without a server, the known ones do.
        let _ = git(&dir).args(["fetch", "--quiet", "--force", "--tags", "origin"]).output();
    }
    Ok(describe(&dir, prefix))
}

/// The highest version that is tagged in HEAD's history, with the commits since and HEAD's hash.
///
/// `git describe` would take the nearest tag, which falls when an older release's branch is merged.
fn describe(dir: &Path, prefix: Option<&str>) -> Result<String, Problem> {
    let read = |args: &[&str]| {
        git(dir).args(args).read().map(|text| text.trim().to_owned()).map_err(|_| {
            Problem::new(format!("git finds no commit at {}, and so no version", dir.display()))
                .help(format!("build from a clone of the repository, {OR_GIVE_ONE}"))
        })
    };
    let hash = read(&["rev-parse", "HEAD"])?;
    let tags = read(&["tag", "--no-column", "--merged", "HEAD", "--sort=-creatordate"])?;
    let versions = tags.lines().filter_map(|tag| Some((tag, version_in(tag, prefix)?)));
    let (range, last) = match highest(versions, |(_, version)| version) {
        Some((tag, version)) => (format!("refs/tags/{tag}..HEAD"), version),
        None => ("HEAD".to_owned(), "0.0.0"),
    };
    let commits = read(&["rev-list", "--count", &range, "--"])?;
    if commits == "0" {
        return Ok(last.to_owned());
    }
    if read(&["rev-parse", "--is-shallow-repository"])? == "true" {
        let problem =
            Problem::new("this clone lacks the history from which the version is counted");
        return Err(problem.help(format!("run `git fetch --unshallow --tags`, {OR_GIVE_ONE}")));
    }
    // Whatever follows a `+` has no part in the order, and would hide the count.
    let last = last.split('+').next().unwrap_or(last);
    let hash = hash.get(..HASH_DIGITS).unwrap_or(&hash);
    let version = format!("{last}-{commits}-g{hash}");
    // After a tag such as `2026-01`, a count of one or two digits would read as a day.
    Ok(if is_after_tag(&version) { version } else { format!("{last}-{commits:0>3}-g{hash}") })
}
