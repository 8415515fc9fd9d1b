//! The audit's findings as errors for people.

use anyhow::Result;
use fatship_packaging::build::Finding;

use super::problem::{Problem, Problems};

/// Fails if there are any findings about the package.
pub fn refuse(package: &str, findings: &[Finding]) -> Result<()> {
    if findings.is_empty() {
        return Ok(());
    }
    let problem = |Finding { file, problem, fix, .. }: &Finding| {
        Problem::new(format!("{package}: {file} {problem}")).help(fix)
    };
    let problems = Problems::list(findings.iter().map(problem).collect());
    Err(problems.with_member("findings", serde_json::to_value(findings)?).into())
}
