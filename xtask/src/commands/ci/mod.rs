//! `fatship ci`: the matrix as GitHub Actions jobs, and the workflows that run them.

mod generate;
mod jobs;
mod matrix;
mod values;

use std::process::ExitCode;

use anyhow::Result;

use crate::cli::Cli;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Show the jobs that build the matrix, and those that test it on GPUs
    #[command(
        after_help = "Examples:\n  fatship ci matrix\n  fatship ci matrix --arch gfx1032 --json"
    )]
    Matrix(matrix::Args),
    /// Write the workflows into .github
    #[command(after_help = "Examples:\n  fatship ci generate\n  fatship ci generate --check")]
    Generate(generate::Args),
}

pub fn run(cli: &Cli, command: &Command) -> Result<ExitCode> {
    match command {
        Command::Matrix(args) => matrix::run(cli, args),
        Command::Generate(args) => generate::run(cli, args),
    }
}
