//! Commands that are not split: run as they are, or for CUDA and C++ through another cache.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{ExitCode, ExitStatus};

use anyhow::{Context, Result};

use super::slots;
use crate::util::files;
use crate::util::process::Tool;

/// Names the cache for CUDA and plain C++, or is `none`.
pub const CACHER_VARIABLE: &str = "FATSHIP_LAUNCH_CACHER";
/// These choose how ccache knows a source.
const MODE_VARIABLES: [&str; 4] =
    ["CCACHE_DIRECT", "CCACHE_NODIRECT", "CCACHE_DEPEND", "CCACHE_NODEPEND"];
/// By default, ccache knows a compiler by its file's time.
const COMPILER_CHECK: &str = "CCACHE_COMPILERCHECK";

/// Runs the compiler as it is, with this process's input and output.
pub fn run(compiler: &Path, args: &[OsString]) -> Result<ExitCode> {
    wait(&Tool::new(compiler).args(args))
}

/// Runs the compiler through ccache or sccache, if there is one.
pub fn run_cached(compiler: &Path, args: &[OsString]) -> Result<ExitCode> {
    let Some(cacher) = cacher(compiler) else { return run(compiler, args) };
    let is_ccache = files::name_of(&cacher).starts_with("ccache");
    let is_nvcc = files::name_of(compiler).starts_with("nvcc");
    let mut tool = Tool::new(cacher);
    if !MODE_VARIABLES.iter().any(|name| std::env::var_os(name).is_some()) {
        // GCC's preprocessed text shows every change, a header that is found first too.
        // nvcc's leaves out part of the source, and clang's the macros in a pragma.
        tool = tool.env(if is_gcc(compiler) { "CCACHE_NODIRECT" } else { "CCACHE_DEPEND" }, "1");
    }
    if std::env::var_os(COMPILER_CHECK).is_none() {
        tool = tool.env(COMPILER_CHECK, "content");
    }
    let code = wait(&tool.arg(compiler).args(args))?;
    // When a signal ends the compiler, ccache prints nothing and exits with 255.
    // nvcc exits with 255 for other reasons too.
    if is_ccache && code == ExitCode::from(255) && !is_nvcc {
        crate::term::err("error: the compiler ended abnormally, and may have been killed\nKilled");
    }
    Ok(code)
}

/// Whether a compiler is GCC, by the name of the file that its own name leads to.
fn is_gcc(compiler: &Path) -> bool {
    let real = which::which(compiler).ok().and_then(|found| dunce::canonicalize(found).ok());
    let name = files::name_of(&real.unwrap_or_default());
    name.split(['-', '.']).any(|part| ["gcc", "g++"].contains(&part))
}

/// The caching program to put before this compiler, unless the compiler is such a program itself.
fn cacher(compiler: &Path) -> Option<PathBuf> {
    match std::env::var_os(CACHER_VARIABLE).filter(|chosen| !chosen.is_empty()) {
        _ if files::name_of(compiler).contains("ccache") => None,
        Some(chosen) => Some(PathBuf::from(chosen)).filter(|chosen| chosen != Path::new("none")),
        None => which::which("ccache").or_else(|_| which::which("sccache")).ok(),
    }
}

/// Runs a program with this process's input and output.
pub fn wait(tool: &Tool) -> Result<ExitCode> {
    // This launcher holds a slot, for which one that the compiler starts would wait for ever.
    let mut command = tool.clone().without_env(slots::VARIABLE).command()?;
    let program = command.get_program().display().to_string();
    let status = command.status().with_context(|| format!("cannot run {program}"))?;
    Ok(exit_code(status))
}

/// The exit code that a shell would give, so that a build system can tell a killed compiler.
pub fn exit_code(status: ExitStatus) -> ExitCode {
    #[cfg(unix)]
    if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
        // A shell prints this word for SIGKILL, and readers of a build's log look for it.
        let killed = if signal == 9 { "\nKilled" } else { "" };
        crate::term::err(format_args!("error: the compiler was ended by signal {signal}{killed}"));
        return ExitCode::from(u8::try_from(128 + signal).unwrap_or(1));
    }
    ExitCode::from(status.code().and_then(|code| u8::try_from(code).ok()).unwrap_or(1))
}
