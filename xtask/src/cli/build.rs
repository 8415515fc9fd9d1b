//! `fatship build`.

use std::process::ExitCode;

use anyhow::Result;
use fatship_gpu::Arch;

use super::options::{BuildArgs, Global};
use crate::build::{self, Skippable};
use crate::term;

#[derive(clap::Args)]
pub struct Args {
    /// Compile just these archs' device code into the cache, and make no package
    #[arg(long, value_name = "ARCHS", value_delimiter = ',')]
    compile_only: Vec<Arch>,
    #[command(flatten)]
    build: BuildArgs,
}

pub fn run(global: &Global, Args { compile_only, build: args }: &Args) -> Result<ExitCode> {
    let selectors = &args.selectors;
    let mut options = args.options();
    options.only_archs = compile_only.iter().map(Arch::base).collect();
    let is_everything = selectors.arch.is_empty() && selectors.variant.is_empty();
    // If the user names a compiler or asks for the locked ones, a missing compiler is an error.
    let is_exact = args.network.locked || !selectors.toolchain.is_empty();
    if options.skippable == Skippable::CrossBuilds && is_everything && !is_exact {
        options.skippable = Skippable::All;
    }

    let outcome = build::run(&selectors.open_project(global)?, &options)?;
    if global.json {
        term::json(&outcome)?;
    } else {
        let here = std::env::current_dir()?;
        for package in &outcome.packages {
            term::out(package.archive.strip_prefix(&here).unwrap_or(&package.archive).display());
        }
    }
    Ok(ExitCode::SUCCESS)
}
