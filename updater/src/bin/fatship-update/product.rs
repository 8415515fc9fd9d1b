//! This program as a product's command: the engine, with the updater behind the word `self`.

use std::ffi::OsString;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use fatship_gpu::probe::replace_process;
use fatship_updater::cli::product::{Home, Updated};
use fatship_updater::cli::{self, DoctorArgs, InstallArgs, PickArgs, RootArgs};
use fatship_updater::report::ReportArgs;

use crate::run::RunArgs;
use crate::{output, progress, run};

/// Updates, examines or removes this program. Without `self`, every argument goes to the program.
#[derive(Parser)]
#[command(arg_required_else_help = true)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Print one JSON document on stdout
    #[arg(long, global = true)]
    json: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Install the newest version, in the best package for this PC
    Update(Box<InstallArgs>),
    /// Go back to the previous version
    Rollback(RootArgs),
    /// Show the installed version; needs no network
    Status(RootArgs),
    /// Show which package an update would take, and why
    Pick(Box<PickArgs>),
    /// Say why the program would find no GPU on this PC
    Doctor(DoctorArgs),
    /// Test the program on this PC's GPU, and write a report for its maintainer; sends nothing
    Report(Box<ReportArgs>),
    /// Start the program, even if its first argument is `self`
    Run(RunArgs),
    /// Remove the program; files that you have added stay
    Uninstall(RootArgs),
}

pub fn main(home: &Home) -> ExitCode {
    let args: Vec<OsString> = std::env::args_os().skip(1).collect();
    if args.first().is_none_or(|first| first != "self") {
        return run::start(&home.root, &args, Some(&home.command));
    }
    let cli: Cli = match output::parse(definition(home), args.clone()) {
        Ok(cli) => cli,
        Err(code) => return code,
    };
    let shared = |command: cli::Command| progress::show_during(|events| command.run(events));
    let mut result = match cli.command {
        Command::Update(update) => {
            match progress::show_during(|events| home.update(&update, events)) {
                Updated::Done(output) => output,
                Updated::Program => return restart(home, &args),
            }
        }
        Command::Rollback(args) => shared(cli::Command::Rollback(args)),
        Command::Status(args) => shared(cli::Command::Status(args)),
        Command::Pick(args) => shared(cli::Command::Pick(*args)),
        Command::Doctor(args) => progress::show_during(|_| args.run()),
        Command::Report(args) => progress::show_during(|events| args.run(events)),
        Command::Run(args) => return run::start(&home.root, &args.args, Some(&home.command)),
        Command::Uninstall(_) => home.uninstall(),
    };
    // Without `self`, the commands that the advice names would go to the engine.
    for name in ["doctor", "pick", "report"] {
        result.text =
            result.text.replace(&format!("`{name}"), &format!("`{} self {name}", home.command));
    }
    output::show(&result, cli.json)
}

/// The commands under the product's name, each with the install folder filled in.
fn definition(home: &Home) -> clap::Command {
    // clap keeps a default for as long as the program runs.
    let root: &'static std::ffi::OsStr = home.root.path().as_os_str().to_owned().leak();
    Cli::command().bin_name(format!("{} self", home.command)).mut_subcommands(|command| {
        command.mut_args(|arg| match arg.get_id().as_str() {
            "root" => arg.required(false).default_value(root).hide(true),
            "feed" => arg.required_unless_present(clap::builder::Resettable::Reset).hide(true),
            "key" | "engine" => arg.hide(true),
            _ => arg,
        })
    })
}

fn restart(home: &Home, args: &[OsString]) -> ExitCode {
    output::log("Replaced the updater".to_owned());
    let error = replace_process(std::process::Command::new(home.program()).args(args));
    output::log(format!("error: cannot start {}: {error}", home.program().display()));
    ExitCode::FAILURE
}
