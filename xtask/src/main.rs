//! `fatship`, which is `cargo xtask` inside its own repository.

mod actions;
mod assemble;
mod cli;
mod commands;
mod compile;
mod dist;
mod engine;
mod files;
mod findings;
mod gather;
mod github;
mod init;
mod launch;
mod matrix;
mod plan;
mod problem;
mod provide;
#[cfg(test)]
mod reference;
mod reports;
mod support;
mod template;
mod tool;
mod toolchain;
mod ui;
mod upkeep;

use std::process::ExitCode;

use cli::{Cli, Command};
use problem::Problems;

fn main() -> ExitCode {
    let cli = Cli::read();
    let result = match &cli.command {
        Command::Init(args) => commands::init::run(&cli, args),
        Command::Plan(selectors) => commands::plan::run(&cli, selectors),
        Command::Build(args) => commands::build::run(&cli, args),
        Command::Inspect(args) => commands::inspect::run(&cli, args),
        Command::Audit(args) => commands::audit::run(&cli, args),
        Command::Smoke(args) => commands::smoke::run(&cli, args),
        Command::Keygen(args) => commands::release::keys::keygen(&cli, args),
        Command::Release(args) => commands::release::run(&cli, args),
        Command::Sign(args) => commands::release::sign(&cli, args),
        Command::Feed(args) => commands::release::feed(&cli, args),
        Command::Publish(args) => commands::release::publish(&cli, args),
        Command::Verify(args) => commands::release::verify::run(&cli, args),
        Command::Support(args) => commands::support::run(&cli, args),
        Command::Updater(command) => commands::updater(&cli, command),
        Command::Ci(command) => commands::ci::run(&cli, command),
        Command::Report(args) => commands::report::run(&cli, args),
        Command::Launch(args) => commands::launch::run(&cli, args),
        Command::Doctor(args) => commands::doctor::run(&cli, args),
        Command::Lock(args) => commands::lock::run(&cli, args),
        Command::Cache(args) => commands::cache::run(&cli, args),
        Command::Schema => commands::schema(),
        Command::Completions { shell } => commands::completions(*shell),
    };
    // A build launches thousands of compilers, and its own summary speaks for them.
    let summarised = !matches!(cli.command, Command::Launch(_));
    let result = result.inspect(|&code| {
        if summarised {
            actions::finish(code == ExitCode::SUCCESS, None)
        }
    });
    result.unwrap_or_else(|error| {
        let problems = Problems::of(&error);
        ui::err(problems.render());
        actions::finish(false, Some(&problems));
        if cli.json {
            let _ = ui::json(&problems.to_json());
        }
        ExitCode::FAILURE
    })
}
