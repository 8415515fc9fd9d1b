//! Whose code a report ran: a published package's, our own build's, or neither.
//!
//! Of the report, only its parsed arch and platform ever reach a build, which is of the checkout as it stands.

use std::path::PathBuf;

use anyhow::Result;
use fatship_feed_gen::Entry;
use fatship_feed_gen::report::{Filed, Origin};
use fatship_gpu::join;
use fatship_packaging::{Code, Manifest, Package};

use super::add::Args;
use crate::cli::{Build, Cli, Selectors};
use crate::commands::project::Project;
use crate::matrix::Matrix;
use crate::problem::Problems;
use crate::reports::History;
use crate::{files, ui};

/// Whose code the report ran, and a sentence on it.
pub fn origin(
    cli: &Cli,
    args: &Args,
    matrix: &Matrix,
    filed: &Filed,
    history: Option<&History>,
) -> Result<(Origin, String)> {
    const KEPT: &str = "It is kept and shown, and counts once a published package has its code.";
    let (report, package) = (&filed.report, &filed.report.package);
    let has_it = |entry: &Entry| {
        entry.platform == package.platform && entry.code_for(&filed.arch) == report.code.digest()
    };
    if let Some(entry) =
        history.into_iter().flat_map(History::feeds).flat_map(|feed| feed.entries()).find(has_it)
    {
        return Ok((
            Origin::Published,
            format!(
                "It counts: its code is that of the published {} {}.",
                entry.name, entry.version
            ),
        ));
    }
    if args.no_build && history.is_none() {
        return Ok((
            Origin::Unmatched,
            format!(
                "Its code was compared with nothing, since there is no `evidence.feed` and no build. {KEPT}"
            ),
        ));
    }
    if args.no_build {
        return Ok((
            Origin::Unmatched,
            format!("Its code was not found in a published package. {KEPT}"),
        ));
    }
    let scratch = files::scratch()?;
    let archive = match own_build(cli, args, selectors(matrix, filed), scratch.path()) {
        Ok(archive) => archive,
        Err(error) => {
            let why = Problems::of(&error);
            return Ok((
                Origin::Unmatched,
                format!("There is no build of ours to compare its code with: {why}. {KEPT}"),
            ));
        }
    };
    let (ours, catalog) = (Package::open(&archive)?.manifest().clone(), &matrix.catalog);
    let code = Code::read(&archive, &ours, catalog)?.for_card(&filed.arch, catalog);
    if code.digest() == report.code.digest() {
        return Ok((
            Origin::OwnBuild,
            format!("It counts: its code is that of our own build for {}.", filed.arch),
        ));
    }

    let compilers = |list: &[fatship_packaging::Compiler]| {
        join(list.iter().map(|toolchain| &toolchain.compiler))
    };
    let (theirs, own) = (compilers(&package.toolchains), compilers(&ours.toolchains));
    let differing = join(
        code.0
            .iter()
            .filter(|(name, hash)| report.code.0.get(*name) != Some(hash))
            .map(|(name, _)| name),
    );
    let is_hash =
        |commit: &&String| commit.len() >= 40 && commit.bytes().all(|b| b.is_ascii_hexdigit());
    Ok(match package.commit.as_ref().filter(is_hash) {
        _ if theirs != own => (
            Origin::OtherCompiler,
            format!("It is from another compiler, {theirs}; ours is {own}. {KEPT}"),
        ),
        Some(commit) if ours.commit.as_ref() != Some(commit) && !package.dirty => (
            Origin::Unmatched,
            format!(
                "Its code is not this checkout's, and it names commit {commit}. If that is yours, check it out and add the report again. {KEPT}"
            ),
        ),
        _ => (
            Origin::Unmatched,
            format!("Its code differs from our own build's, in [{differing}]. {KEPT}"),
        ),
    })
}

/// The report's arch and platform, with the settings of the variants of ours that it was most likely built from.
fn selectors(matrix: &Matrix, filed: &Filed) -> Selectors {
    let (package, backend) = (&filed.report.package, filed.arch.vendor().backend());
    let own = || matrix.variants.iter().filter(|variant| variant.backend == backend);
    let named = own().find(|variant| {
        Manifest::package_name(package.platform, backend, &variant.name) == package.name
    });
    let alike = own().filter(|variant| {
        package.toolchains.iter().any(|used| Some(&used.name) == variant.toolchain.as_ref())
    });
    let variants = named.map_or_else(|| alike.collect(), |variant| vec![variant]);
    Selectors {
        arch: vec![filed.arch.to_string()],
        platform: vec![package.platform],
        variant: variants.iter().map(|variant| variant.name.clone()).collect(),
        ..Selectors::default()
    }
}

fn own_build(
    cli: &Cli,
    args: &Args,
    selectors: Selectors,
    out: &std::path::Path,
) -> Result<PathBuf> {
    ui::step(
        "Building",
        format_args!(
            "this checkout for {} on {}, to compare",
            join(&selectors.arch),
            join(&selectors.platform)
        ),
    );
    let build = Build::aside(out, selectors, args.network);
    let built = crate::commands::build::build(&Project::open(cli, &build.selectors)?, &build)?;
    built
        .packages
        .into_iter()
        .next()
        .map(|package| package.archive)
        .ok_or_else(|| anyhow::anyhow!("nothing was built"))
}
