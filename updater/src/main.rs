//! `fatship-update`: the updater as a small program.

use std::io::{Write, stderr, stdout};
use std::process::ExitCode;

use clap::{Parser, Subcommand};
use fatship_updater::cli::{self, DoctorArgs};
use fatship_updater::report::ReportArgs;

/// Installs the GPU engine that fits this PC, from a signed feed.
#[derive(Parser)]
#[command(name = "fatship-update", version)]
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
}

fn main() -> ExitCode {
    let cli = Cli::parse();
    // A closed pipe is no reason to stop an install.
    let log = |line: String| drop(writeln!(stderr(), "{line}"));
    let report = match &cli.command {
        Command::Shared(command) => command.run(&mut cli::progress_lines(log)),
        Command::Doctor(args) => args.run(),
        Command::Report(args) => args.run(&mut cli::progress_lines(log)),
    };
    if !report.ok {
        log(report.text.clone());
    }
    if cli.json {
        let _ = writeln!(stdout(), "{:#}", report.json);
    } else if report.ok {
        let _ = writeln!(stdout(), "{}", report.text);
    }
    if report.ok { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
