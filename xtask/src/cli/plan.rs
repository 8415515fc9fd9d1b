//! `fatship plan`.

use std::process::ExitCode;

use anyhow::Result;

use super::options::{Global, SelectorArgs};
use crate::plan::table;
use crate::term;
use crate::term::printable::Styled;

pub fn run(global: &Global, args: &SelectorArgs) -> Result<ExitCode> {
    let project = args.open_project(global)?;
    let plan = project.plan()?;
    if global.json {
        term::json(&plan)?;
    } else {
        term::out(Styled::with_bold_lines(&table::render(&plan)));
    }
    Ok(ExitCode::SUCCESS)
}
