//! Commands that are not split: run as they are, or for CUDA and C++ through another cache.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, ExitStatus};

use anyhow::{Context, Result};

use crate::util::files;

/// Names the cache for CUDA and plain C++, or is `none`.
const CACHER: &str = "FATSHIP_LAUNCH_CACHER";

/// Runs the compiler as it is, with this process's input and output.
pub fn run(compiler: &Path, args: &[OsString]) -> Result<ExitCode> {
    wait(Command::new(compiler).args(args))
}

/// Runs the compiler through ccache or sccache, if there is one.
pub fn run_cached(compiler: &Path, args: &[OsString]) -> Result<ExitCode> {
    let Some(cacher) = cacher(compiler) else { return run(compiler, args) };
    let is_ccache = files::name_of(&cacher).starts_with("ccache");
    let mut command = Command::new(cacher);
    // By default, ccache knows a source by its preprocessed text, which leaves out part of a CUDA
    // source, and knows a compiler by its file's time.
    for (name, value) in [("CCACHE_DEPEND", "1"), ("CCACHE_COMPILERCHECK", "content")] {
        if std::env::var_os(name).is_none() {
            command.env(name, value);
        }
    }
    let code = wait(command.arg(compiler).args(args))?;
    // When a signal ends the compiler, ccache prints nothing and exits with 255.
    // nvcc exits with 255 for other reasons too.
    if is_ccache && code == ExitCode::from(255) && !files::name_of(compiler).starts_with("nvcc") {
        crate::term::err("error: the compiler ended abnormally, and may have been killed\nKilled");
    }
    Ok(code)
}

/// The caching program to put before this compiler, unless the compiler is such a program itself.
fn cacher(compiler: &Path) -> Option<PathBuf> {
    let name = files::name_of(compiler);
    match std::env::var_os(CACHER).filter(|chosen| !chosen.is_empty()) {
        _ if name.contains("ccache") => None,
        Some(chosen) => Some(PathBuf::from(chosen)).filter(|chosen| chosen != Path::new("none")),
        // Only sccache splits nvcc by arch. Elsewhere ccache does as well, and leaves no server behind.
        None if name.starts_with("nvcc") => {
            which::which("sccache").or_else(|_| which::which("ccache")).ok()
        }
        None => which::which("ccache").or_else(|_| which::which("sccache")).ok(),
    }
}

fn wait(command: &mut Command) -> Result<ExitCode> {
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
