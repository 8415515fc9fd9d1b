//! `fatship pick`, `install`, `rollback` and `status`, which are those of `fatship-update`.

use std::process::ExitCode;

use anyhow::Result;
use fatship_updater::cli::{Command, CommandOutput, progress_lines};

use super::options::{Global, exit_code};
use crate::term;

pub fn run(global: &Global, command: &Command) -> Result<ExitCode> {
    show(global, &command.run(&mut progress_lines(term::err)))
}

/// Prints the result of one of the updater's commands.
pub fn show(global: &Global, result: &CommandOutput) -> Result<ExitCode> {
    if !result.ok {
        term::err(&result.text);
    }
    if global.json {
        term::json(&result.json)?;
    } else if result.ok {
        term::out(&result.text);
    }
    Ok(exit_code(result.ok))
}
