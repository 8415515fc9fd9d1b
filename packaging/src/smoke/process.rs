//! Runs a program of a package as a clean PC would, with a time limit.

use std::ffi::OsStr;
use std::io::{self, Read, Seek};
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};
use std::time::Duration;

use wait_timeout::ChildExt;

use super::group::Group;

/// More than this of a program's output is not read.
const MAX_OUTPUT: u64 = 16 << 20;

/// A command with none of this process's variables, so that no SDK of the build machine's can help
/// it.
pub fn clean(program: impl AsRef<OsStr>, home: &Path) -> Command {
    let mut command = Command::new(program);
    command.env_clear().current_dir(home).env("HOME", home).env("LANG", "C.UTF-8");
    match std::env::var_os("SystemRoot") {
        Some(root) if cfg!(windows) => {
            command.env("PATH", Path::new(&root).join("System32")).env("SystemRoot", root);
            command.envs(["TEMP", "TMP", "USERPROFILE"].map(|name| (name, home)));
        }
        _ => {
            command.env("PATH", "/usr/bin:/bin").env("TMPDIR", home);
        }
    }
    command
}

pub struct Finished {
    /// The exit status, or `None` if the program was stopped at the time limit.
    pub status: Option<ExitStatus>,
    pub stdout: String,
    pub stderr: String,
    limit: Duration,
}

pub fn last_line(text: &str) -> Option<&str> {
    text.lines().map(str::trim).rfind(|line| !line.is_empty())
}

impl Finished {
    /// The exit status and the last line on stderr, in a form that can be appended to a message.
    pub fn exit_summary(&self) -> String {
        let last = last_line(&self.stderr).map(|line| format!(": {line}")).unwrap_or_default();
        self.status.map(|status| format!(" ({status}){last}")).unwrap_or_default()
    }

    pub fn has_printed(&self, text: &str) -> bool {
        self.stdout.contains(text) || self.stderr.contains(text)
    }

    /// The library for want of which Linux's loader did not start the program.
    pub fn missing_library(&self) -> Option<&str> {
        const LOADER_FAILED: i32 = 127;
        let (_, rest) = self.stderr.split_once("error while loading shared libraries: ")?;
        rest.split(':')
            .next()
            .filter(|_| self.status.and_then(|own| own.code()) == Some(LOADER_FAILED))
    }

    /// Whether Windows did not start the program for want of a DLL. It does not say which.
    pub fn misses_dll(&self) -> bool {
        const STATUS_DLL_NOT_FOUND: u32 = 0xc000_0135;
        self.status.and_then(|status| status.code()) == Some(STATUS_DLL_NOT_FOUND.cast_signed())
    }

    pub fn hang_or_crash(&self) -> Option<String> {
        match self.status.map(|status| status.code()) {
            None => {
                Some(format!("the engine hung: it was stopped after {} s", self.limit.as_secs()))
            }
            Some(Some(0..)) => None,
            // Windows reports a crash as a status with the top bit set.
            Some(_) => Some(format!("the engine crashed{}", self.exit_summary())),
        }
    }

    /// Describes the failure, unless the program exited with status 0.
    pub fn failure(&self) -> Option<String> {
        let failed = self.status.is_some_and(|status| !status.success());
        if let Some(failure) = self.hang_or_crash() {
            return Some(failure);
        }
        failed.then(|| format!("the engine failed{}", self.exit_summary()))
    }
}

pub fn run(command: &mut Command, limit: Duration) -> io::Result<Finished> {
    // The output goes to files, because a grandchild that outlives the program would keep a pipe
    // open.
    let stdout = tempfile::tempfile()?;
    let stderr = tempfile::tempfile()?;
    command.stdin(Stdio::null()).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?);
    let group = Group::around(command);
    let mut child = spawn(command)?;
    let status = child.wait_timeout(limit)?;
    if status.is_none() {
        drop(group);
        child.kill()?;
        // A process that hangs in a GPU driver may never end, so this wait has a limit too.
        child.wait_timeout(Duration::from_secs(5))?;
    } else if let Some(group) = group {
        group.release();
    }
    let text = |mut file: std::fs::File| -> io::Result<String> {
        let mut bytes = Vec::new();
        file.rewind()?;
        file.take(MAX_OUTPUT).read_to_end(&mut bytes)?;
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    };
    Ok(Finished { status, stdout: text(stdout)?, stderr: text(stderr)?, limit })
}

/// Starts a program, and retries while its file is busy. A file that was just unpacked stays open
/// for writing in a process that another thread has forked, until that process calls `exec`.
fn spawn(command: &mut Command) -> io::Result<std::process::Child> {
    for _ in 0..50 {
        match command.spawn() {
            Err(error) if error.kind() == io::ErrorKind::ExecutableFileBusy => {
                std::thread::sleep(Duration::from_millis(20));
            }
            result => return result,
        }
    }
    command.spawn()
}
