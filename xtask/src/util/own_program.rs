//! The running program, and the whole program where this one was compiled without some parts.
//!
//! `cargo xtask` leaves out the GitHub and S3 clients and the conda solver, which take as long to
//! compile as all the rest. The first command that needs one of them has cargo build the whole program.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use anyhow::Result;

/// The path that this program was started from.
///
/// It is remembered, since the system reports another once cargo has replaced the file.
pub fn path() -> Result<&'static Path> {
    static PATH: OnceLock<PathBuf> = OnceLock::new();
    let current = std::env::current_exe()?;
    Ok(PATH.get_or_init(|| current))
}

/// The path of fatship with all its features, which the first call builds.
///
/// `part` is what this build lacks.
#[cfg(not(all(feature = "github", feature = "s3", feature = "solver")))]
pub fn whole(part: &str) -> Result<&'static Path> {
    static WHOLE: OnceLock<PathBuf> = OnceLock::new();
    if let Some(program) = WHOLE.get() {
        return Ok(program);
    }
    let program = build_whole(part)?;
    Ok(WHOLE.get_or_init(|| program))
}

#[cfg(not(all(feature = "github", feature = "s3", feature = "solver")))]
fn build_whole(part: &str) -> Result<PathBuf> {
    use std::process::Stdio;

    use anyhow::Context;
    use cargo_metadata::Message;

    use super::process::Tool;
    use crate::term::{self, Problem};

    let manifest = Path::new(env!("CARGO_MANIFEST_PATH"));
    if !manifest.is_file() {
        let problem = Problem::new(format!("this fatship was compiled without {part}"));
        return Err(problem.help("install it again, with its default features").into());
    }
    term::step("Compiling", format_args!("fatship with {part}, unless that was done before"));
    let running = path()?;
    if cfg!(windows) && running.starts_with(manifest.ancestors().nth(2).unwrap_or(manifest)) {
        // Windows lets a running program be renamed, but not replaced.
        let _ = std::fs::rename(running, running.with_extension("old"));
    }

    let mut cargo = Tool::new(env!("CARGO"))
        .args(["build", "--package", env!("CARGO_PKG_NAME"), "--manifest-path"])
        .arg(manifest)
        .arg("--message-format=json-render-diagnostics");
    // `cargo run` has set these for this program. Build scripts that watch them would run again.
    for (name, _) in std::env::vars_os() {
        let text = name.to_string_lossy();
        if text.starts_with("CARGO_PKG_") || text.starts_with("CARGO_MANIFEST_") {
            cargo = cargo.without_env(&name);
        }
    }
    let output = cargo.command()?.stderr(Stdio::inherit()).output().context("cannot run cargo")?;
    let mut program = None;
    for message in Message::parse_stream(output.stdout.as_slice()) {
        if let Message::CompilerArtifact(artifact) = message? {
            program = artifact.executable.or(program);
        }
    }
    match program {
        Some(program) if output.status.success() => Ok(program.into()),
        _ => {
            let problem = Problem::new(format!("cargo cannot build fatship with {part}"));
            Err(problem.help("fix what cargo reports above, and run the command again").into())
        }
    }
}

/// Has the whole program run this very command, and ends with its status. It returns only to fail.
#[cfg(not(all(feature = "github", feature = "s3")))]
pub fn hand_over(part: &str) -> Result<std::convert::Infallible> {
    let mut command = std::process::Command::new(whole(part)?);
    command.args(std::env::args_os().skip(1));
    #[cfg(unix)]
    return Err(std::os::unix::process::CommandExt::exec(&mut command).into());
    #[cfg(not(unix))]
    std::process::exit(command.status()?.code().unwrap_or(1))
}
