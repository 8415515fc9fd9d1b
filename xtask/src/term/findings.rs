//! The audit's findings as errors for people.

use anyhow::Result;
use fatship_packaging::build::{Finding, Repeated};

use super::problem::{Problem, Problems};

/// Fails if there are any findings about the package.
pub fn refuse(package: &str, findings: &[Finding]) -> Result<()> {
    refuse_with(package, findings, "")
}

/// Does what [`refuse`] does, and adds `more_help` to each finding's fix.
pub fn refuse_with(package: &str, findings: &[Finding], more_help: &str) -> Result<()> {
    if findings.is_empty() {
        return Ok(());
    }
    let problem = |repeated: &Repeated| {
        Problem::new(format!("{package}: {repeated}"))
            .help(format!("{}{more_help}", repeated.finding.fix))
    };
    let problems = Problems::list(Repeated::group(findings).iter().map(problem).collect());
    Err(problems.with_member("findings", serde_json::to_value(findings)?).into())
}
