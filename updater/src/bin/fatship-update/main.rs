//! `fatship-update`: the updater as a small program.

mod output;
mod product;
mod progress;
mod run;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use fatship_updater::Root;
use fatship_updater::cli::product::{Home, SetupArgs};
use fatship_updater::cli::{self, DoctorArgs};
use fatship_updater::report::ReportArgs;

const NAME: &str = "fatship-update";

/// Installs the GPU engine that fits this PC, from a signed feed.
#[derive(Parser)]
#[command(name = NAME, version, after_help = "Example:\n  fatship-update install --root engine --feed https://example.org/engine --key fatship.pub")]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Print one JSON document on stdout
    #[arg(long, global = true)]
    json: bool,
}

#[derive(Subcommand)]
enum Command {
    #[command(flatten)]
    Shared(Box<cli::Command>),
    /// Start the installed engine on its card; needs no network
    #[command(after_help = "Example:\n  run --root engine -- --help")]
    Run(run::RunArgs),
    /// Say why an engine would find no GPU on this PC
    #[command(after_help = "Example:\n  doctor --root engine")]
    Doctor(DoctorArgs),
    /// Test a package on this PC's GPU, and write a report for its maintainer; sends nothing
    #[command(
        mut_group("source", |group| group.required(true)),
        after_help = "Examples:\n  report --feed https://example.org/engine --key fatship.pub\n  report --root engine"
    )]
    Report(Box<ReportArgs>),
    /// Install an engine and a command that starts it; an install script runs this
    #[command(
        after_help = "Example:\n  setup --command engine --feed https://example.org/engine --key fatship.pub"
    )]
    Setup(Box<SetupArgs>),
    /// Print the completions for a shell
    #[command(
        after_help = "Example:\n  completions bash > ~/.local/share/bash-completion/completions/fatship-update"
    )]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

fn main() -> ExitCode {
    if let Some(home) = Home::of_this_program() {
        return product::main(&home);
    }
    let cli: Cli = match output::parse(cli::name_examples(Cli::command()), std::env::args_os()) {
        Ok(cli) => cli,
        Err(code) => return code,
    };
    let output = match &cli.command {
        Command::Shared(command) => progress::show_during(|events| command.run(events)),
        Command::Run(args) => return run::start(&Root::new(&args.root), &args.args, None),
        Command::Doctor(args) => progress::show_during(|_| args.run()),
        Command::Report(args) => progress::show_during(|events| args.run(events)),
        Command::Setup(args) => {
            let installed = progress::show_during(|events| args.install(events));
            args.finish(installed, &mut output::ask)
        }
        Command::Completions { shell } => return output::print_result(true, &completions(*shell)),
    };
    output::show(&output, cli.json)
}

fn completions(shell: clap_complete::Shell) -> String {
    // clap_complete panics if it cannot write, so it is not given stdout.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), NAME, &mut script);
    // Its script for bash spells the hyphen in this program's name in two ways, so that no
    // subcommand's options would be completed.
    String::from_utf8_lossy(&script).replace("fatship__subcmd__update", "fatship__update")
}
