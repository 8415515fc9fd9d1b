//! Accepted reports on a Vulkan device. They are about one named device, and so count for no arch.

use std::path::{Path, PathBuf};

use fatship_gpu::Backend;
use fatship_packaging::atomic;
use jiff::Timestamp;
use serde::Serialize;

use super::CardReport;
use super::accepted::{Acceptance, Origin, acceptance_in, files_in};
use crate::{ReportProblem, Result};

/// An accepted report on a Vulkan package.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct VulkanReport {
    /// The report as its owner sent it.
    #[serde(flatten)]
    pub report: CardReport,
    /// The record of its acceptance. Shaders are not compared, so its origin is `unmatched`.
    pub accepted: Acceptance,
    /// The path of its file.
    #[serde(skip)]
    pub path: PathBuf,
}

impl VulkanReport {
    /// Accepts a report for the folder `dir`, unless it names no device. Nothing is written.
    pub fn new(report: CardReport, dir: &Path) -> Result<Self> {
        if report.gpu.is_none() {
            return Err(ReportProblem::RanOnCpu.into());
        }
        report.check_verdict()?;
        let id = report.id();
        let date = report.created_at.strftime("%Y%m%d");
        let path = dir.join(format!("vulkan-{}-{date}-{id}.json", report.package.platform));
        let accepted = Acceptance { id, at: Timestamp::now(), origin: Origin::Unmatched };
        Ok(Self { report, accepted, path })
    }

    /// Writes the report to its file, unless it is there already. Returns whether it wrote.
    pub fn save(&self) -> Result<bool> {
        let text = serde_json::to_string_pretty(self).map_err(std::io::Error::from)? + "\n";
        Ok(atomic::create(&self.path, text.as_bytes())?)
    }

    /// Reads those among a folder's reports that are on Vulkan, in the order of their acceptance.
    pub fn read_all(dir: &Path) -> Result<Vec<Self>> {
        let mut reports = Vec::new();
        for (path, text) in files_in(dir)? {
            let name = path.display().to_string();
            let report = CardReport::read(&name, &text)?;
            if report.package.backend == Backend::Vulkan {
                reports.push(Self { report, accepted: acceptance_in(name, &text)?, path });
            }
        }
        reports.sort_by(|a, b| (a.accepted.at, &a.path).cmp(&(b.accepted.at, &b.path)));
        Ok(reports)
    }
}
