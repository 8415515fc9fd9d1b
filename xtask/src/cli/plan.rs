//! `fatship plan`.

use std::process::ExitCode;

use anyhow::Result;

use super::options::{Global, SelectorArgs};
use crate::plan::table;

pub fn run(global: &Global, args: &SelectorArgs) -> Result<ExitCode> {
    let project = args.open_project(global)?;
    let plan = project.plan()?;
    global.print(&plan, || table::render(&plan))?;
    Ok(ExitCode::SUCCESS)
}
