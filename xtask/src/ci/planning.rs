//! Plans one run of a workflow: its version, its source and its jobs.

use std::path::Path;

use anyhow::Result;
use fatship_packaging::Digest;

use super::jobs::{self, Jobs, MAX_JOBS, Planner};
use super::nightly;
use crate::matrix::Matrix;
use crate::matrix::product::ProductVersion;
use crate::project::{Project, Selectors};
use crate::term::{self, Problem};
use crate::toolchain::install::{Environments, Network, lock};
use crate::util::git::version_in;
use crate::{cache, source, version};

pub struct Options<'a> {
    pub max_jobs: usize,
    /// Whether it is an error to have nothing to build.
    pub is_release: bool,
    /// The tag that has started the run, which must name the version.
    pub tag: Option<&'a str>,
    /// For a nightly, the address of the feed that may have its version already.
    pub nightly_feed: Option<&'a str>,
}

pub fn run(
    matrix_file: Option<&Path>,
    mut selectors: Selectors,
    options: &Options,
) -> Result<Jobs> {
    let by_arch = !selectors.archs.is_empty();
    let platforms = selectors.platforms.clone();
    // Without archs, the platforms are filtered below instead. The planner would refuse a
    // platform that has no packages, which here only means no jobs.
    if !by_arch {
        selectors.platforms.clear();
    }
    let mut project = Project::open(matrix_file, &selectors)?;
    if options.nightly_feed.is_some() && selectors.version.is_none() {
        project.matrix.product.version.value = ProductVersion::Git;
    }
    let matrix = &project.matrix;
    let mut packages = jobs::packages(&project)?;
    packages.retain(|package| platforms.is_empty() || platforms.contains(&package.platform));

    // Planning must not change the checkout, so what it pins goes into a copy of the lock.
    let scratch = cache::scratch()?;
    let mut environments = Environments::open(&matrix.dir, Network::default())?;
    environments.record_in(scratch.path())?;
    let product = version::product(matrix, &environments)?;
    if let Some(tag) = options.tag {
        check_tag(matrix, &product.version, tag)?;
    }
    let skip_reason = match options.nightly_feed {
        Some(feed) => nightly::skip_reason(feed, &product.version)?,
        None => None,
    };
    if let Some(reason) = &skip_reason {
        term::step("Unchanged", reason);
        packages.clear();
    }

    let planner = Planner {
        matrix,
        product: &product,
        pinned: pinning_flags(matrix, &product.version, &selectors, &environments)?,
        by_arch: by_arch.then_some(&project.selection.variants),
        lock: Digest::of_file(&matrix.dir.join(lock::NAME)).ok(),
        max_jobs: options.max_jobs,
    };
    let jobs = planner.jobs(&packages);
    for skipped in &jobs.skipped {
        term::warn(format_args!("no job builds {}: {}", skipped.name, skipped.reason));
    }
    if skip_reason.is_none() {
        check_counts(&jobs, options)?;
    }
    Ok(jobs)
}

/// The flags that give every job the same version and source, if the matrix alone does not.
fn pinning_flags(
    matrix: &Matrix,
    version: &str,
    selectors: &Selectors,
    environments: &Environments,
) -> Result<Vec<String>> {
    let mut flags = Vec::new();
    let is_given = matches!(matrix.product.version.value, ProductVersion::Given(_));
    if !is_given || selectors.version.is_some() {
        flags.push(format!("--set-version={version}"));
    }
    if let Some(git) = matrix.git_source() {
        let commit = source::commit(matrix, git, environments, false)?;
        flags.push(format!("--source-rev={}", commit.hash));
    }
    Ok(flags)
}

fn check_tag(matrix: &Matrix, version: &str, tag: &str) -> Result<(), Problem> {
    let file = &matrix.file.name;
    let prefix = matrix.product.tag_prefix.as_deref().unwrap_or("v");
    let named = version_in(tag, matrix.product.tag_prefix.as_deref());
    if named == Some(version) || tag.strip_prefix(prefix) == Some(version) {
        return Ok(());
    }
    let help = format!(
        "tag this commit {prefix}{version}, or change `product.version` and tag that commit"
    );
    Err(Problem::new(format!("the tag is {tag}, but {file} has version {version}")).help(help))
}

fn check_counts(jobs: &Jobs, options: &Options) -> Result<(), Problem> {
    let builds = jobs.jobs.len();
    let shards = jobs.shards.len();
    let tests = jobs.smoke.len();
    if builds == 0 && options.is_release {
        Err(Problem::new("there is nothing to release")
            .help("select a package that a job can build"))
    } else if builds > options.max_jobs {
        Err(Problem::new(format!("the packages need {builds} kinds of runner, each with a job"))
            .help(format!("pass --max-jobs {builds} or more")))
    } else if shards > MAX_JOBS {
        Err(Problem::new(format!("`ci.spread` gives {shards} jobs, and GitHub allows {MAX_JOBS}"))
            .help("remove some variants from it"))
    } else if tests > MAX_JOBS {
        Err(Problem::new(format!("there are {tests} GPU jobs, and GitHub allows {MAX_JOBS}"))
            .help("remove some runners from `ci.gpus`"))
    } else {
        Ok(())
    }
}
