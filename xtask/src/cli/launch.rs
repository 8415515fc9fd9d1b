//! `fatship launch`.

use std::ffi::OsString;
use std::process::ExitCode;

use anyhow::Result;

use super::options::Global;
use crate::launch::counts::{self, Counts};
use crate::term;

#[derive(clap::Args)]
pub struct Args {
    /// Also compile plainly, and fail if the objects differ; or set FATSHIP_LAUNCH_VERIFY=1
    #[arg(long)]
    verify: bool,
    /// Show what the launcher has compiled, found in the cache, and left unsplit
    #[arg(long, conflicts_with = "command")]
    stats: bool,
    /// Set those counts to zero
    #[arg(long, conflicts_with = "command")]
    zero: bool,
    /// The compiler and its arguments
    #[arg(value_name = "COMPILER ARGS", trailing_var_arg = true, required_unless_present_any = ["stats", "zero"])]
    command: Vec<OsString>,
}

pub fn run(global: &Global, args: &Args) -> Result<ExitCode> {
    if let [compiler, rest @ ..] = args.command.as_slice() {
        let variable = std::env::var_os("FATSHIP_LAUNCH_VERIFY").unwrap_or_default();
        let verify = args.verify || (!variable.is_empty() && variable != "0");
        return crate::launch::run(compiler.as_ref(), rest, verify);
    }
    let path = counts::path()?;
    let counts = Counts::read(&path);
    if global.json {
        term::json(&counts)?;
    } else if args.stats {
        for line in counts.lines() {
            term::out(line);
        }
    }
    if args.zero && path.exists() {
        fs_err::remove_file(path)?;
    }
    Ok(ExitCode::SUCCESS)
}
