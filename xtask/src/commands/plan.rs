//! `fatship plan`.

use std::process::ExitCode;

use anyhow::Result;

use super::project::Project;
use crate::cli::{Cli, Selectors};
use crate::{plan, ui};

pub fn run(cli: &Cli, selectors: &Selectors) -> Result<ExitCode> {
    let project = Project::open(cli, selectors)?;
    let plan = project.plan()?;
    if cli.json {
        ui::json(&plan)?;
    } else {
        ui::out(plan::table::render(&plan));
    }
    Ok(ExitCode::SUCCESS)
}
