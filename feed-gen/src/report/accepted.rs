//! Stores and reads the reports that a maintainer has accepted.

use std::collections::HashSet;
use std::io;
use std::path::{Path, PathBuf};

use fatship_gpu::{Arch, Backend, Catalog, keywords};
use fatship_packaging::{atomic, text};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::CardReport;
use crate::{Error, ReportProblem, Result};

/// How many levels of subfolders are searched for reports.
const MAX_DEPTH: usize = 4;

keywords! {
    /// Where the code that a report ran was found to come from.
    pub enum Origin: "origin" {
        /// It is the code of a published package.
        Published = "published",
        /// It is the code of the maintainer's own build.
        OwnBuild = "own-build",
        /// It matches neither, and another compiler made it.
        OtherCompiler = "other-compiler",
        /// It matches neither.
        Unmatched = "unmatched",
    }
}

impl Origin {
    /// Whether the code is known to be the project's.
    pub fn is_ours(self) -> bool {
        matches!(self, Self::Published | Self::OwnBuild)
    }
}

/// What the maintainer adds on accepting a report. One that a stranger sends along is ignored.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Acceptance {
    /// The report's id.
    pub id: String,
    /// When it was accepted. Reports are ordered by this, and not by the owner's clock.
    pub at: Timestamp,
    /// Where its code was found to come from.
    pub origin: Origin,
}

/// An accepted report.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct AcceptedReport {
    /// The report as its owner sent it.
    #[serde(flatten)]
    pub report: CardReport,
    /// The record of its acceptance.
    pub accepted: Acceptance,
    /// The arch that it is evidence for.
    #[serde(skip)]
    pub arch: Arch,
    /// The path of its file.
    #[serde(skip)]
    pub path: PathBuf,
}

impl AcceptedReport {
    /// Accepts a report for the folder `dir`, unless it cannot be evidence. Nothing is written.
    pub fn new(report: CardReport, origin: Origin, dir: &Path, catalog: &Catalog) -> Result<Self> {
        let arch = report.evidence_arch(catalog)?;
        let id = report.id();
        // The name is made of parsed values only, so a stranger cannot choose the file's place.
        let date = report.created_at.strftime("%Y%m%d");
        let name = format!("{}-{}-{date}-{id}.json", arch.slug(), report.package.platform);
        let accepted = Acceptance { id, at: Timestamp::now(), origin };
        Ok(Self { report, accepted, arch, path: dir.join(name) })
    }

    /// Writes the report to its file.
    pub fn save(&self) -> Result<()> {
        let text = serde_json::to_string_pretty(self).map_err(io::Error::from)?;
        Ok(atomic::write(&self.path, format!("{text}\n").as_bytes())?)
    }

    /// Reads the reports in a folder and in up to four levels of subfolders.
    ///
    /// They are returned in the order of their acceptance, without duplicates.
    pub fn read_all(dir: &Path, catalog: &Catalog) -> Result<Vec<Self>> {
        let mut reports = Vec::new();
        for (path, text) in files_in(dir)? {
            reports.extend(Self::read(path, &text, catalog)?);
        }
        reports.sort_by(|a, b| (a.accepted.at, &a.path).cmp(&(b.accepted.at, &b.path)));
        let mut seen = HashSet::new();
        reports.retain(|report| seen.insert(report.accepted.id.clone()));
        Ok(reports)
    }

    /// Returns `None` for a report on Vulkan, which is a [`VulkanReport`](super::VulkanReport).
    fn read(path: PathBuf, text: &str, catalog: &Catalog) -> Result<Option<Self>> {
        let name = path.display().to_string();
        let report = CardReport::read(&name, text)?;
        let accepted = acceptance_in(name.clone(), text)?;
        if report.package.backend == Backend::Vulkan {
            return Ok(None);
        }
        let arch = report.evidence_arch(catalog).map_err(|error| Error::malformed(&name, error))?;
        Ok(Some(Self { report, accepted, arch, path }))
    }
}

/// Reads what the maintainer has added to the report in the file `name`.
pub(super) fn acceptance_in(name: String, text: &str) -> Result<Acceptance> {
    #[derive(Deserialize)]
    struct Added {
        accepted: Acceptance,
    }
    match serde_json::from_str(text) {
        Ok(Added { accepted }) => Ok(accepted),
        Err(_) => Err(ReportProblem::NotAccepted { name }.into()),
    }
}

/// The path and the text of each report in a folder and its subfolders.
pub(super) fn files_in(dir: &Path) -> Result<Vec<(PathBuf, String)>> {
    read_folder(dir, MAX_DEPTH)
}

fn read_folder(dir: &Path, depth: usize) -> Result<Vec<(PathBuf, String)>> {
    let mut files = Vec::new();
    for entry in fs_err::read_dir(dir)? {
        let entry = entry?;
        let path = entry.path();
        let name = entry.file_name().to_string_lossy().to_lowercase();
        if name.starts_with('.') {
            continue;
        }
        if entry.file_type()?.is_dir() {
            if depth > 0 {
                files.extend(read_folder(&path, depth - 1)?);
            }
        } else if name.ends_with(".json")
            && let Some(text) = read_if_report(&path)
        {
            files.push((path, text));
        }
    }
    Ok(files)
}

/// Returns a file's text if it looks like a report. A project may keep other JSON in the folder.
///
/// The text is searched and not parsed, so that a damaged report is refused instead of skipped.
fn read_if_report(path: &Path) -> Option<String> {
    // A report is stored with indentation, so it may be longer than when it arrived.
    let text = text::read(path, 4 * CardReport::LIMIT).ok()?;
    let looks_like_report = text.contains("\"made_by\"") && text.contains("\"package\"");
    looks_like_report.then_some(text)
}
