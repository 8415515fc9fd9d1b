//! `fatship-update`: the updater as a small program.

mod progress;

use std::io::{ErrorKind, Write, stderr, stdout};
use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};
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
    /// Say why an engine would find no GPU on this PC
    #[command(after_help = "Example:\n  doctor --root engine")]
    Doctor(DoctorArgs),
    /// Test a package on this PC's GPU, and write a report for its maintainer; sends nothing
    #[command(
        mut_group("source", |group| group.required(true)),
        after_help = "Examples:\n  report --feed https://example.org/engine --key fatship.pub\n  report --root engine"
    )]
    Report(Box<ReportArgs>),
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
    let matches = cli::name_examples(Cli::command()).get_matches();
    let cli = Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    let report = match &cli.command {
        Command::Shared(command) => progress::during(|events| command.run(events)),
        Command::Doctor(args) => progress::during(|_| args.run()),
        Command::Report(args) => progress::during(|events| args.run(events)),
        Command::Completions { shell } => return finish(true, &completions(*shell)),
    };
    if !report.ok {
        log(report.text.clone());
    }
    let result = match (cli.json, report.ok) {
        (true, _) => format!("{:#}\n", report.json),
        (false, true) => format!("{}\n", report.text),
        (false, false) => String::new(),
    };
    finish(report.ok, &result)
}

fn completions(shell: clap_complete::Shell) -> String {
    // clap_complete panics if it cannot write, so it is not given stdout.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), NAME, &mut script);
    // For bash it spells the hyphen in our name in two ways, and then no subcommand's options match.
    String::from_utf8_lossy(&script).replace("fatship__subcmd__update", "fatship__update")
}

/// A closed pipe is no reason to stop an install.
fn log(line: String) {
    let _ = writeln!(stderr(), "{line}");
}

/// Prints the result. A reader that has gone is no failure, but a full disk is.
fn finish(ok: bool, result: &str) -> ExitCode {
    match stdout().write_all(result.as_bytes()).and_then(|()| stdout().flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            log(format!("error: cannot write the result: {error}"));
            ExitCode::FAILURE
        }
        _ if ok => ExitCode::SUCCESS,
        _ => ExitCode::FAILURE,
    }
}
