//! The reports that a maintainer has accepted, in their folder.

use std::path::{Path, PathBuf};

use fatship_gpu::{Arch, Catalog, keywords};
use fatship_packaging::{atomic, text};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::Report;
use crate::{Error, ReportProblem, Result};

const MAX_DEPTH: usize = 4;

keywords! {
    /// What a report's code was found to be.
    pub enum Origin: "origin" {
        /// That of a published package.
        Published = "published",
        /// That of the maintainer's own build.
        OwnBuild = "own-build",
        /// Neither, and another compiler made it.
        OtherCompiler = "other-compiler",
        /// Neither.
        Unmatched = "unmatched",
    }
}

impl Origin {
    /// Whether the code is known to be the project's.
    pub fn is_ours(self) -> bool {
        matches!(self, Self::Published | Self::OwnBuild)
    }
}

/// What the maintainer adds to a report. A stranger's own is never read.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Accepted {
    /// The report's id.
    pub id: String,
    /// When; this, and not the owner's clock, orders reports.
    pub at: Timestamp,
    /// What its code was found to be.
    pub origin: Origin,
}

/// An accepted report.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Filed {
    /// The report.
    #[serde(flatten)]
    pub report: Report,
    /// Its acceptance.
    pub accepted: Accepted,
    /// The arch that it speaks for.
    #[serde(skip)]
    pub arch: Arch,
    /// Its file.
    #[serde(skip)]
    pub path: PathBuf,
}

impl Filed {
    /// Accepts a report for the folder `dir`, unless it can be no evidence. Nothing is written.
    pub fn new(report: Report, origin: Origin, dir: &Path, catalog: &Catalog) -> Result<Self> {
        let (arch, id) = (report.speaks_for(catalog)?, report.id());
        // No part of the name is text that the report supplies.
        let name = format!(
            "{}-{}-{}-{id}.json",
            arch.slug(),
            report.package.platform,
            report.created_at.strftime("%Y%m%d")
        );
        Ok(Self {
            report,
            accepted: Accepted { id, at: Timestamp::now(), origin },
            arch,
            path: dir.join(name),
        })
    }

    /// Writes its file.
    pub fn save(&self) -> Result<()> {
        let text = serde_json::to_string_pretty(self).map_err(std::io::Error::from)?;
        Ok(atomic::write(&self.path, format!("{text}\n").as_bytes())?)
    }

    /// Every report in a folder and up to four below it, each once, in the order of their acceptance.
    pub fn read_all(dir: &Path, catalog: &Catalog) -> Result<Vec<Self>> {
        let mut all = Vec::new();
        gather(dir, MAX_DEPTH, catalog, &mut all)?;
        all.sort_by(|a, b| (a.accepted.at, &a.path).cmp(&(b.accepted.at, &b.path)));
        let mut ids = std::collections::HashSet::new();
        all.retain(|filed| ids.insert(filed.accepted.id.clone()));
        Ok(all)
    }

    fn read(path: PathBuf, text: &str, catalog: &Catalog) -> Result<Self> {
        #[derive(Deserialize)]
        struct Rest {
            accepted: Accepted,
        }
        let name = path.display().to_string();
        let report = Report::read(&name, text)?;
        let Rest { accepted } = serde_json::from_str(text)
            .map_err(|_| ReportProblem::NotAccepted { name: name.clone() })?;
        let arch = report.speaks_for(catalog).map_err(|error| Error::malformed(&name, error))?;
        Ok(Self { report, accepted, arch, path })
    }
}

fn gather(dir: &Path, depth: usize, catalog: &Catalog, all: &mut Vec<Filed>) -> Result<()> {
    for entry in fs_err::read_dir(dir)? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().to_lowercase();
        match entry.file_type()?.is_dir() {
            _ if name.starts_with('.') => {}
            true if depth > 0 => gather(&entry.path(), depth - 1, catalog, all)?,
            false if name.ends_with(".json") => {
                if let Some(text) = report_text(&entry.path()) {
                    all.push(Filed::read(entry.path(), &text, catalog)?);
                }
            }
            _ => {}
        }
    }
    Ok(())
}

/// A project may keep other things in a folder of this name. A report that is damaged still counts as one.
fn report_text(path: &Path) -> Option<String> {
    // Laid out with indents, a report is longer than it may have arrived.
    let text = text::read(path, 4 * Report::LIMIT).ok()?;
    (text.contains("\"made_by\"") && text.contains("\"package\"")).then_some(text)
}
