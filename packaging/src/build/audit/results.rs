//! Collects what the checks find.

use super::finding::{Finding, FindingKind, Repeated};

#[derive(Default)]
pub struct Results {
    pub findings: Vec<Finding>,
    pub notes: Vec<String>,
    /// Notes about single files, which are grouped like findings.
    remarks: Vec<Finding>,
}

impl Results {
    pub fn new(findings: Vec<Finding>) -> Self {
        Self { findings, ..Self::default() }
    }

    pub fn report(
        &mut self,
        kind: FindingKind,
        file: &str,
        problem: impl Into<String>,
        fix: impl Into<String>,
    ) {
        self.findings.push(Finding::new(kind, file, problem, fix));
    }

    /// Adds a note about a file. `text` is the rest of a sentence that starts with the file.
    pub fn remark(&mut self, kind: FindingKind, file: &str, text: impl Into<String>) {
        self.remarks.push(Finding::new(kind, file, text, ""));
    }

    /// The findings in order, and the notes.
    pub fn finish(mut self) -> (Vec<Finding>, Vec<String>) {
        for list in [&mut self.findings, &mut self.remarks] {
            list.sort();
            list.dedup();
        }
        self.notes.extend(Repeated::group(&self.remarks).iter().map(Repeated::to_string));
        (self.findings, self.notes)
    }
}
