//! `fatship-update`: the updater as a small program.

mod progress;

use std::io::{self, ErrorKind, Write, stderr, stdout};
use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};
use fatship_gpu::printable;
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
    let matches = cli::name_examples(Cli::command()).try_get_matches();
    let cli = match matches.and_then(|matches| Cli::from_arg_matches(&matches)) {
        Ok(cli) => cli,
        Err(answer) => {
            let shown = cli::show_usage(&answer, clap::Error::print, log);
            return shown.unwrap_or_else(|error| exit_code(false, Err(error)));
        }
    };
    let output = match &cli.command {
        Command::Shared(command) => progress::show_during(|events| command.run(events)),
        Command::Doctor(args) => progress::show_during(|_| args.run()),
        Command::Report(args) => progress::show_during(|events| args.run(events)),
        Command::Completions { shell } => return print_result(true, &completions(*shell)),
    };
    if !output.ok {
        log(output.text.clone());
    }
    let result = if cli.json {
        printable::json(&format!("{:#}\n", output.json))
    } else if output.ok {
        format!("{}\n", output.text)
    } else {
        String::new()
    };
    print_result(output.ok, &result)
}

fn completions(shell: clap_complete::Shell) -> String {
    // clap_complete panics if it cannot write, so it is not given stdout.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), NAME, &mut script);
    // Its script for bash spells the hyphen in this program's name in two ways, so that no
    // subcommand's options would be completed.
    String::from_utf8_lossy(&script).replace("fatship__subcmd__update", "fatship__update")
}

/// Prints a line on stderr. Errors are ignored, since a closed pipe must not stop an install.
fn log(line: String) {
    let _ = writeln!(stderr(), "{}", printable::lines(&line));
}

/// Prints the result, and returns the exit code.
fn print_result(ok: bool, result: &str) -> ExitCode {
    exit_code(ok, stdout().write_all(result.as_bytes()))
}

/// The exit code after a write to stdout. A closed pipe is no failure, but a full disk is.
fn exit_code(ok: bool, written: io::Result<()>) -> ExitCode {
    match written.and_then(|()| stdout().flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            log(format!("error: cannot write the result: {error}"));
            ExitCode::FAILURE
        }
        _ if ok => ExitCode::SUCCESS,
        _ => ExitCode::FAILURE,
    }
}
