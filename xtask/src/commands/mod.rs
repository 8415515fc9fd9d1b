//! One module for each command. Each reads, decides, acts and prints.

pub mod audit;
pub mod build;
pub mod cache;
pub mod ci;
pub mod doctor;
pub mod init;
pub mod inspect;
pub mod launch;
pub mod lock;
pub mod plan;
mod project;
pub mod release;
pub mod report;
pub mod smoke;
pub mod support;

use std::process::ExitCode;

/// `pick`, `install`, `rollback` and `status`, as in `fatship-update`.
pub fn updater(
    cli: &crate::cli::Cli,
    command: &fatship_updater::cli::Command,
) -> anyhow::Result<ExitCode> {
    show(cli, &command.run(&mut fatship_updater::cli::progress_lines(crate::ui::err)))
}

/// Prints what one of the updater's commands has to say.
fn show(cli: &crate::cli::Cli, report: &fatship_updater::cli::Report) -> anyhow::Result<ExitCode> {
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

pub fn completions(shell: clap_complete::Shell) -> anyhow::Result<ExitCode> {
    // Into memory first: the generator panics on a closed pipe.
    let mut script = Vec::new();
    let mut command = <crate::cli::Cli as clap::CommandFactory>::command();
    clap_complete::generate(shell, &mut command, "fatship", &mut script);
    crate::ui::out(String::from_utf8_lossy(&script).trim_end());
    Ok(ExitCode::SUCCESS)
}
