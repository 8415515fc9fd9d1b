//! A HIP compile that cannot be split, as one pass: all that its driver would run, cached as a whole.

use std::path::Path;

use anyhow::{Result, ensure};

use super::command::HipCompile;
use super::passes::Pass;
use super::steps::Steps;
use crate::toolchain::listing::is_cc1;

/// With these flags, clang's output depends on more than the content of the files that it names.
/// A precompiled header, for one, holds the times of its sources.
const UNTRACEABLE: [&str; 6] =
    ["-load", "-fpass-plugin", "-fmodule", "-fprebuilt-", "-emit-pch", "-dependency-file"];

/// The pass, and the driver's warnings. An error if the compile cannot be cached.
///
/// It writes the real output, so that a file which the compiler puts beside that is not lost.
pub fn ask(compiler: &Path, compile: &HipCompile, scratch: &Path) -> Result<(Pass, String)> {
    let Steps { commands, diagnostics } =
        Steps::ask(compile.tool(compiler, scratch)?, &compile.output)?;
    let output = compile.output.to_string_lossy();
    let writes_output =
        commands.last().is_some_and(|last| last.iter().any(|arg| arg.ends_with(&*output)));
    ensure!(writes_output && commands.iter().any(|command| is_cc1(command)));
    let mut flags = commands.iter().filter(|command| is_cc1(command)).flatten();
    ensure!(!flags.any(|flag| UNTRACEABLE.iter().any(|start| flag.starts_with(start))));

    let parts = commands.iter().flatten().flat_map(|arg| arg.split(['=', ',']));
    let temporary = parts.filter(|part| Path::new(part).starts_with(scratch));
    let temporary: Vec<String> = temporary.map(str::to_owned).collect();
    for file in &temporary {
        fs_err::create_dir_all(Path::new(file).with_file_name(""))?;
    }
    let pass = Pass::new(commands, compile.output.clone(), temporary);
    Ok((Pass { has_unknown_flags: true, ..pass }, diagnostics))
}
