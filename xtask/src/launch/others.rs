//! Commands that are not split: run as they are, or for CUDA and C++ through another cache.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, ExitStatus};

use anyhow::{Context, Result};

use crate::util::files;

/// Names the cache for CUDA and plain C++, or is `none`.
const CACHER: &str = "FATSHIP_LAUNCH_CACHER";

/// It keeps this process's streams, as a launcher must.
pub fn run(compiler: &Path, args: &[OsString]) -> Result<ExitCode> {
    wait(Command::new(compiler).args(args))
}

pub fn run_cached(compiler: &Path, args: &[OsString]) -> Result<ExitCode> {
    let Some(cacher) = cacher(compiler) else { return run(compiler, args) };
    let (is_ccache, mut command) =
        (files::name_of(&cacher).starts_with("ccache"), Command::new(cacher));
    // By default ccache keys on preprocessed text, which leaves out some of a CUDA source, and on the compiler's time.
    for (name, value) in [("CCACHE_DEPEND", "1"), ("CCACHE_COMPILERCHECK", "content")] {
        command.envs(std::env::var_os(name).is_none().then_some((name, value)));
    }
    let code = wait(command.arg(compiler).args(args))?;
    // This status, and not a word, is all that ccache gives for a compiler that a signal ended. nvcc has its own use for it.
    if is_ccache && code == ExitCode::from(255) && !files::name_of(compiler).starts_with("nvcc") {
        crate::term::err("error: the compiler ended abnormally, and may have been killed\nKilled");
    }
    Ok(code)
}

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
    Ok(exit_code(command.status().with_context(|| format!("cannot run {program}"))?))
}

/// As a shell gives it, so that a build system can tell a compiler that was killed.
pub fn exit_code(status: ExitStatus) -> ExitCode {
    #[cfg(unix)]
    if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
        crate::term::err(format_args!(
            "error: the compiler was ended by signal {signal}{}",
            if signal == 9 { "\nKilled" } else { "" }
        ));
        return ExitCode::from(u8::try_from(128 + signal).unwrap_or(1));
    }
    ExitCode::from(status.code().and_then(|code| u8::try_from(code).ok()).unwrap_or(1))
}
