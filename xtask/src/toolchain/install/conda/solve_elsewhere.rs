//! Stands in for the solver in a fatship that was compiled without it.

use std::process::Stdio;

use anyhow::{Context, Result};

use crate::term::Problem;
use crate::toolchain::install::lock::Package;
use crate::toolchain::install::request::Request;
use crate::util::own_program;
use crate::util::process::Tool;

/// Has the whole program choose the packages, through `fatship lock --solve`.
pub fn solve(request: &Request) -> Result<Vec<Package>> {
    let whole = own_program::whole("the conda solver")?;
    let tool = Tool::new(whole).args(["lock", "--solve"]).arg(serde_json::to_string(request)?);
    // Its warnings are for the user.
    let output = tool.command()?.stderr(Stdio::inherit()).output()?;
    let answer: Result<Vec<Package>, String> = serde_json::from_slice(&output.stdout)
        .with_context(|| format!("the solver gave no answer ({})", output.status))?;
    answer.map_err(|message| Problem::new(message).into())
}
