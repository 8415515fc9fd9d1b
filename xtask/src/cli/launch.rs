//! `fatship launch`.

use std::ffi::OsString;
use std::process::ExitCode;

use anyhow::Result;

use super::options::Global;
use crate::launch::counts::{self, Counts};
use crate::{derive, term};

#[derive(clap::Args)]
pub struct Args {
    /// Also compile plainly, and fail if the objects differ; or set FATSHIP_LAUNCH_VERIFY=1
    #[arg(long)]
    verify: bool,
    /// Say why an arch is not derived from a sibling's code, or not cached
    #[arg(long)]
    explain: bool,
    /// Compile every arch, and derive none; or set FATSHIP_DERIVE=0
    #[arg(long)]
    no_derive: bool,
    /// The compiler is nvcc: keep its PTX, cubins, fatbins and objects in fatship's own cache
    #[arg(long, conflicts_with = "verify")]
    nvcc: bool,
    /// Show what the launcher has compiled, derived, found in the cache, and left unsplit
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
        if args.nvcc {
            return crate::launch::nvcc::run(compiler.as_ref(), rest);
        }
        let options = derive::Options::read(args.no_derive, args.verify)?;
        return crate::launch::run(compiler.as_ref(), rest, options, args.explain);
    }
    let path = counts::path()?;
    let counts = Counts::read(&path);
    if global.json {
        term::json(&counts)?;
    } else if args.stats {
        for line in counts.lines(args.explain) {
            term::out(line);
        }
    }
    if args.zero && path.exists() {
        fs_err::remove_file(path)?;
    }
    Ok(ExitCode::SUCCESS)
}
