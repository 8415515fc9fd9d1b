//! The command line: one file for each command, which reads its flags, calls a stage and prints.

mod audit;
mod build;
mod cache;
mod ci;
mod definition;
mod doctor;
mod init;
mod inspect;
mod keygen;
mod launch;
mod lock;
mod options;
mod plan;
#[cfg(test)]
mod reference;
mod release;
mod report;
mod smoke;
mod support;
mod updater;
mod verify;

use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::{ArgMatches, CommandFactory, FromArgMatches};

use crate::matrix;
use crate::term::{self, Problems, annotations};
use definition::{Cli, Command};

/// Runs the command that the program's arguments name, and reports its error if it has one.
pub fn run() -> ExitCode {
    let matches = Cli::definition().try_get_matches();
    let parsed = matches.and_then(|matches| Ok((Cli::from_arg_matches(&matches)?, matches)));
    let (cli, matches) = match parsed {
        Ok(parsed) => parsed,
        Err(answer) => {
            let shown = fatship_updater::cli::show_usage(&answer, clap::Error::print, term::err);
            return shown.context("cannot write to stdout").unwrap_or_else(|error| {
                term::err(Problems::of(&error).render());
                ExitCode::FAILURE
            });
        }
    };
    crate::cache::remote::withhold_secrets();
    match dispatch(&cli).and_then(|code| term::check_written().map(|()| code)) {
        // A build runs `launch` thousands of times, so only the build itself writes a summary.
        Ok(code) if matches!(cli.command, Command::Launch(_)) => code,
        Ok(code) => {
            annotations::finish(&title(&matches), code == ExitCode::SUCCESS, None);
            code
        }
        Err(error) => {
            let problems = Problems::of(&error);
            term::err(problems.render());
            annotations::finish(&title(&matches), false, Some(&problems));
            if cli.global.json {
                let _ = term::json(&problems.to_json());
            }
            ExitCode::FAILURE
        }
    }
}

fn dispatch(cli: &Cli) -> Result<ExitCode> {
    let global = &cli.global;
    match &cli.command {
        Command::Init(args) => init::run(global, args),
        Command::Plan(args) => plan::run(global, args),
        Command::Build(args) => build::run(global, args),
        Command::Inspect(args) => inspect::run(global, args),
        Command::Audit(args) => audit::run(global, args),
        Command::Smoke(args) => smoke::run(global, args),
        Command::Keygen(args) => keygen::run(global, args),
        Command::Release(args) => release::run(global, args),
        Command::Sign(args) => release::sign(global, args),
        Command::Feed(args) => release::feed(global, args),
        Command::Publish(args) => release::publish(global, args),
        Command::Verify(args) => verify::run(global, args),
        Command::Support(args) => support::run(global, args),
        Command::Updater(command) => updater::run(global, command),
        Command::Ci(command) => ci::run(global, command),
        Command::Report(args) => report::run(global, args),
        Command::Launch(args) => launch::run(global, args),
        Command::Doctor(args) => doctor::run(global, args),
        Command::Lock(args) => lock::run(global, args),
        Command::Cache(args) => cache::run(global, args),
        Command::Schema => {
            term::out(format_args!("{:#}", matrix::json_schema()));
            Ok(ExitCode::SUCCESS)
        }
        Command::Completions { shell } => {
            // The generator panics on a closed pipe, so it writes into memory.
            let mut script = Vec::new();
            clap_complete::generate(*shell, &mut Cli::command(), "fatship", &mut script);
            term::out(String::from_utf8_lossy(&script).trim_end());
            Ok(ExitCode::SUCCESS)
        }
    }
}

/// The command's name, such as `fatship ci matrix`. Its arguments are left out, as they may hold a secret.
fn title(matches: &ArgMatches) -> String {
    let mut title = "fatship".to_owned();
    let mut level = matches;
    while let Some((name, inner)) = level.subcommand() {
        title += &format!(" {name}");
        level = inner;
    }
    title
}
