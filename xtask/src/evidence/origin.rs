//! Whose code a report ran: a published package's, our own build's, or neither.
//!
//! Only the report's parsed arch and platform ever reach a build, which is of the checkout as it stands.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use fatship_feed_gen::PackageEntry;
use fatship_feed_gen::report::{AcceptedReport, Origin};
use fatship_gpu::join;
use fatship_packaging::{Code, Compiler, Manifest, Package};

use super::history::History;
use crate::build::{self, Skippable};
use crate::cache;
use crate::matrix::Matrix;
use crate::project::{Project, Selectors};
use crate::term::{self, Problems};
use crate::toolchain::install::Network;

/// Whose code a report ran, with a sentence on whether the report therefore counts as evidence.
pub struct Verdict {
    pub origin: Origin,
    pub explanation: String,
}

impl Verdict {
    fn counts(origin: Origin, whose: &str) -> Self {
        Self { origin, explanation: format!("It counts: its code is that of {whose}.") }
    }

    fn does_not_count(origin: Origin, why: &str) -> Self {
        let explanation = format!(
            "{why}. It is kept and shown, and counts once a published package has its code."
        );
        Self { origin, explanation }
    }
}

/// How to build this checkout for a comparison.
pub struct OwnBuild<'a> {
    pub matrix_file: Option<&'a Path>,
    pub network: Network,
}

/// Looks for the report's code in the published packages, and then in a build of this checkout.
pub fn find(
    matrix: &Matrix,
    filed: &AcceptedReport,
    history: Option<&History>,
    own_build: Option<OwnBuild>,
) -> Result<Verdict> {
    if let Some(entry) = history.and_then(|history| published_with_its_code(history, filed)) {
        let whose = format!("the published {} {}", entry.name, entry.version);
        return Ok(Verdict::counts(Origin::Published, &whose));
    }
    let Some(own_build) = own_build else {
        let why = match history {
            Some(_) => "Its code was not found in a published package",
            None => {
                "Its code was compared with nothing, since there is no `evidence.feed` and no build"
            }
        };
        return Ok(Verdict::does_not_count(Origin::Unmatched, why));
    };
    let scratch = cache::scratch()?;
    match own_build.run(&selectors(matrix, filed), scratch.path()) {
        Ok(archive) => compare(matrix, filed, &archive),
        Err(error) => {
            let why = format!(
                "There is no build of ours to compare its code with: {}",
                Problems::of(&error)
            );
            Ok(Verdict::does_not_count(Origin::Unmatched, &why))
        }
    }
}

fn published_with_its_code(history: &History, filed: &AcceptedReport) -> Option<PackageEntry> {
    let report = &filed.report;
    history.feeds().flat_map(|feed| feed.entries()).find(|entry| {
        entry.platform == report.package.platform
            && entry.code_for(&filed.arch) == report.code.digest()
    })
}

/// Compares the report's code with that of an archive that we have built.
fn compare(matrix: &Matrix, filed: &AcceptedReport, archive: &Path) -> Result<Verdict> {
    let report = &filed.report;
    let ours = Package::open(archive)?.manifest().clone();
    let code = Code::read(archive, &ours, &matrix.catalog)?.for_card(&filed.arch, &matrix.catalog);
    if code.digest() == report.code.digest() {
        return Ok(Verdict::counts(Origin::OwnBuild, &format!("our own build for {}", filed.arch)));
    }

    let names = |compilers: &[Compiler]| join(compilers.iter().map(|used| &used.compiler));
    let their_compilers = names(&report.package.toolchains);
    let our_compilers = names(&ours.toolchains);
    if their_compilers != our_compilers {
        let why =
            format!("It is from another compiler, {their_compilers}; ours is {our_compilers}");
        return Ok(Verdict::does_not_count(Origin::OtherCompiler, &why));
    }
    if let Some(commit) = &report.package.commit
        && is_commit_hash(commit)
        && ours.commit.as_ref() != Some(commit)
        && !report.package.dirty
    {
        let why = format!(
            "Its code is not this checkout's, and it names commit {commit}. If that is yours, check it out and add the report again"
        );
        return Ok(Verdict::does_not_count(Origin::Unmatched, &why));
    }
    let differing = code.0.iter().filter(|(name, hash)| report.code.0.get(*name) != Some(hash));
    let why = format!(
        "Its code differs from our own build's, in [{}]",
        join(differing.map(|(name, _)| name))
    );
    Ok(Verdict::does_not_count(Origin::Unmatched, &why))
}

fn is_commit_hash(text: &str) -> bool {
    text.len() >= 40 && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// The report's arch and platform, with the settings of the variants of ours that it was most likely built from.
fn selectors(matrix: &Matrix, filed: &AcceptedReport) -> Selectors {
    let package = &filed.report.package;
    let backend = filed.arch.vendor().backend();
    let of_backend = || matrix.variants.iter().filter(|variant| variant.backend == backend);
    let same_name = of_backend().find(|variant| {
        let mut names = variant.part_names().into_iter().chain([variant.name.clone()]);
        names.any(|name| Manifest::package_name(package.platform, backend, &name) == package.name)
    });
    let same_toolchain = of_backend().filter(|variant| {
        package.toolchains.iter().any(|used| Some(&used.name) == variant.toolchain.as_ref())
    });
    let variants = match same_name {
        Some(variant) => vec![variant],
        None => same_toolchain.collect(),
    };
    Selectors {
        archs: vec![filed.arch.to_string()],
        platforms: vec![package.platform],
        variants: variants.iter().map(|variant| variant.name.clone()).collect(),
        ..Selectors::default()
    }
}

impl OwnBuild<'_> {
    /// Builds into `out`, and returns the archive.
    fn run(&self, selectors: &Selectors, out: &Path) -> Result<PathBuf> {
        let archs = join(&selectors.archs);
        let platforms = join(&selectors.platforms);
        term::step(
            "Building",
            format_args!("this checkout for {archs} on {platforms}, to compare"),
        );
        let project = Project::open(self.matrix_file, selectors)?;
        let options = build::Options::into_folder(out, self.network, Skippable::None);
        let first = build::run(&project, &options)?.packages.into_iter().next();
        Ok(first.context("nothing was built")?.archive)
    }
}
