//! The audit's findings as errors for people.

use anyhow::Result;
use fatship_packaging::build::{Finding, Repeated};

use super::problem::{Problem, Problems};

/// Fails if there are any findings about the package.
pub fn refuse(package: &str, findings: &[Finding]) -> Result<()> {
    refuse_with(package, findings, "")
}

/// Does what [`refuse`] does, and adds `way_out` to each finding's fix.
pub fn refuse_with(package: &str, findings: &[Finding], way_out: &str) -> Result<()> {
    if findings.is_empty() {
        return Ok(());
    }
    let problem = |repeated: &Repeated| {
        Problem::new(format!("{package}: {repeated}"))
            .help(format!("{}{way_out}", repeated.finding.fix))
    };
    let problems = Problems::list(Repeated::group(findings).iter().map(problem).collect());
    Err(problems.with_member("findings", serde_json::to_value(findings)?).into())
}
