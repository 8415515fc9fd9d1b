//! Checks a card owner's report, and files it among the accepted ones.

use std::path::{Path, PathBuf};

use anyhow::Result;
use fatship_feed_gen::Feed;
use fatship_feed_gen::release::Ledger;
use fatship_feed_gen::report::{Acceptance, AcceptedReport, CardReport, Origin, VulkanReport};
use fatship_gpu::{Arch, Backend};

use super::history::{FeedAddress, History};
use super::origin::{self, OwnBuild};
use super::{gap, reports};
use crate::matrix::Matrix;
use crate::project::{Project, Selectors};
use crate::term::{self, Problem};
use crate::toolchain::install::Network;
use crate::util::files;

pub struct Options<'a> {
    pub matrix_file: Option<&'a Path>,
    /// The folder of accepted reports, if it is not the usual one.
    pub reports: Option<&'a Path>,
    /// The published feed, if it is not the matrix's.
    pub feed: Option<FeedAddress>,
    /// Whether this checkout may be built, to compare a self-build with.
    pub may_build: bool,
    pub network: Network,
}

/// A report that has been filed.
pub struct Accepted {
    pub path: PathBuf,
    pub report: CardReport,
    pub acceptance: Acceptance,
    /// The arch that it is evidence for. A report on Vulkan has none.
    pub arch: Option<Arch>,
    /// What the maintainer is told about it, a sentence or two in each note.
    pub notes: Vec<String>,
    /// The change to the matrix that would cover its card, if none does.
    pub matrix_change: Option<String>,
}

/// Checks and files a report. `file` is the report, or the body of an issue that holds one.
pub fn add(file: &Path, options: &Options) -> Result<Accepted> {
    let text = files::read_text(file, CardReport::LIMIT)?;
    let report = CardReport::read(&files::name_of(file), &text)?;
    let project = Project::open(options.matrix_file, &Selectors::default())?;
    let matrix = &project.matrix;
    let plan = project.plan()?;
    check_product(&report, matrix)?;

    let dir = reports::folder(options.reports, &matrix.dir);
    if report.package.backend == Backend::Vulkan {
        return add_on_vulkan(VulkanReport::new(report, &dir)?, matrix);
    }
    let mut filed = AcceptedReport::new(report, Origin::Unmatched, &dir, &matrix.catalog)?;
    let mut all =
        if dir.exists() { AcceptedReport::read_all(&dir, &matrix.catalog)? } else { Vec::new() };
    // A report that is added again keeps its first record, so it neither counts twice nor moves
    // past a later failure. Only the search for its code is repeated.
    let existing_index = all.iter().position(|old| old.accepted.id == filed.accepted.id);
    if let Some(index) = existing_index {
        filed = all[index].clone();
    }

    let history = fetch_history(options, matrix)?;
    let mut notes = vec![headline(&filed.report, &filed.arch)];
    if filed.accepted.origin.is_ours() {
        notes.push("Its code was found to be ours when it was first added.".to_owned());
    } else {
        let own_build = OwnBuild { matrix_file: options.matrix_file, network: options.network };
        let own_build = options.may_build.then_some(own_build);
        let verdict = origin::find(matrix, &filed, history.as_ref(), own_build)?;
        filed.accepted.origin = verdict.origin;
        notes.push(verdict.explanation);
    }
    filed.save()?;
    match existing_index {
        Some(index) => all[index] = filed.clone(),
        None => all.push(filed.clone()),
    }

    let path = filed.path.strip_prefix(&matrix.dir).unwrap_or(&filed.path).display();
    let state = if existing_index.is_some() { "was already in" } else { "is filed as" };
    notes.push(format!(
        "It {state} {path}. The next `fatship release` publishes it, and `--renew` will do."
    ));
    let feed = history.as_ref().map(|history| &history.newest.feed);
    notes.extend(progress_to_promotion(matrix, &filed, &all, feed));
    let matrix_change =
        gap::matrix_change(matrix, &plan, &filed.arch, filed.report.package.platform);
    if let Some(change) = &matrix_change {
        notes.push(format!("No package covers this card. {change}"));
    }
    let AcceptedReport { path, report, accepted, arch, .. } = filed;
    Ok(Accepted { path, report, acceptance: accepted, arch: Some(arch), notes, matrix_change })
}

fn add_on_vulkan(filed: VulkanReport, matrix: &Matrix) -> Result<Accepted> {
    let state = if filed.save()? { "is filed as" } else { "was already in" };
    let VulkanReport { path, report, accepted, .. } = filed;
    let shown = path.strip_prefix(&matrix.dir).unwrap_or(&path).display();
    let notes = vec![
        headline(&report, &Backend::Vulkan),
        format!(
            "It {state} {shown}. The next release's support page lists it under that device; it counts for no arch."
        ),
    ];
    Ok(Accepted { path, report, acceptance: accepted, arch: None, notes, matrix_change: None })
}

fn check_product(report: &CardReport, matrix: &Matrix) -> Result<(), Problem> {
    const MAX_SHOWN: usize = 60;
    let ours = &matrix.product.name;
    if report.package.product.name == *ours {
        return Ok(());
    }
    let other: String = report.package.product.name.escape_debug().take(MAX_SHOWN).collect();
    Err(Problem::new(format!("this report is about `{other}`, not `{ours}`")))
}

fn headline(report: &CardReport, subject: &dyn std::fmt::Display) -> String {
    let outcome = if report.passed { "passing" } else { "FAILING" };
    let card = report.gpu.as_ref().map_or("", |gpu| &gpu.name);
    let platform = report.package.platform;
    format!(
        "A {outcome} report for {subject} on {platform}, from the card \"{card}\": {}",
        report.summary
    )
}

/// How many passing reports the card's arch has, if it is experimental.
fn progress_to_promotion(
    matrix: &Matrix,
    filed: &AcceptedReport,
    all: &[AcceptedReport],
    feed: Option<&Feed>,
) -> Option<String> {
    let arch = &filed.arch;
    let platform = filed.report.package.platform;
    let (_, needed) = matrix.evidence.experimental.iter().find(|(listed, _)| listed == arch)?;
    let entries = feed.map(Feed::entries).unwrap_or_default();
    let used = feed.and_then(|feed| feed.reports.as_ref());
    let passed = Ledger::new(all, &entries, used, &matrix.catalog).streak(platform, arch);
    Some(format!(
        "{arch} is experimental. On {platform} it has {passed} of the {needed} passing reports that promote it."
    ))
}

/// The published feeds, if a feed is named, exists, and may be fetched.
fn fetch_history(options: &Options, matrix: &Matrix) -> Result<Option<History>> {
    let Some(feed) = options.feed.clone().or_else(|| FeedAddress::of(matrix)) else {
        return Ok(None);
    };
    if options.network.offline && !Path::new(&feed.address).is_dir() {
        term::warn("no published code is compared, since --offline was given");
        return Ok(None);
    }
    match History::fetch(&feed) {
        Err(missing @ fatship_feed_gen::Error::Missing { .. }) => {
            term::warn(format_args!("no published code is compared: {missing}"));
            Ok(None)
        }
        fetched => Ok(Some(fetched?)),
    }
}
