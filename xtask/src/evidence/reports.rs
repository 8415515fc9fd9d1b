//! The folder of accepted reports.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::Result;
use fatship_feed_gen::Feed;
use fatship_feed_gen::report::{AcceptedReport, VulkanReport};
use fatship_gpu::Catalog;

use crate::term::{self, Problem};

/// The folder that was named, or else `reports` in the project.
pub fn folder(named: Option<&Path>, project: &Path) -> PathBuf {
    named.map_or_else(|| project.join("reports"), Path::to_owned)
}

/// Reads every accepted report. A folder that was not named need not exist.
pub fn read(
    named: Option<&Path>,
    project: &Path,
    catalog: &Catalog,
) -> Result<Vec<AcceptedReport>> {
    let dir = folder(named, project);
    if named.is_none() && !dir.exists() {
        return Ok(Vec::new());
    }
    Ok(AcceptedReport::read_all(&dir, catalog)?)
}

/// Reads the accepted reports on Vulkan devices, which [`read`] leaves out.
pub fn read_vulkan(named: Option<&Path>, project: &Path) -> Result<Vec<VulkanReport>> {
    let dir = folder(named, project);
    Ok(if dir.exists() { VulkanReport::read_all(&dir)? } else { Vec::new() })
}

/// Refuses if the feed was made from a report that is not among these.
///
/// The missing report may be a failing one, whose loss would make the evidence look better.
pub fn check_none_is_lost(feed: &Feed, reports: &[AcceptedReport]) -> Result<(), Problem> {
    const SHOWN: usize = 5;
    let here: HashSet<&String> = reports.iter().map(|filed| &filed.accepted.id).collect();
    let lost: Vec<&String> =
        feed.reports.iter().flat_map(|used| &used.ids).filter(|id| !here.contains(id)).collect();
    if lost.is_empty() {
        return Ok(());
    }
    let count = term::count(lost.len(), "report");
    let ids = fatship_gpu::join(lost.iter().take(SHOWN));
    let message = format!(
        "the published feed rests on {count} that this folder of reports lacks, such as {ids}"
    );
    let help = "update your checkout, or pass --reports DIR; if they were deleted on purpose, pass --forget-reports to `release`";
    Err(Problem::new(message).help(help))
}
