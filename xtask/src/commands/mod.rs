//! One module for each command. Each reads, decides, acts and prints.

pub mod audit;
pub mod build;
pub mod doctor;
pub mod inspect;
pub mod lock;
pub mod plan;
mod project;
pub mod release;
pub mod smoke;

use std::process::ExitCode;

/// `pick`, `install`, `rollback` and `status`, as in `fatship-update`.
pub fn updater(
    cli: &crate::cli::Cli,
    command: &fatship_updater::cli::Command,
) -> anyhow::Result<ExitCode> {
    let report = command.run(&mut fatship_updater::cli::progress_lines(crate::ui::err));
    if !report.ok {
        crate::ui::err(&report.text);
    }
    if cli.json {
        crate::ui::json(&report.json)?;
    } else if report.ok {
        crate::ui::out(&report.text);
    }
    Ok(if report.ok { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

pub fn schema() -> anyhow::Result<ExitCode> {
    crate::ui::out(format_args!("{:#}", crate::matrix::schema::json_schema()));
    Ok(ExitCode::SUCCESS)
}
