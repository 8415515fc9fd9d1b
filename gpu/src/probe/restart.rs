//! Restarts this program so that it sees only the chosen GPU.
//!
//! HIP loads a fatbin only if it has code for every visible device, so the other GPUs must be
//! hidden. An override that is not needed must be removed too. HIP reads these variables once, when
//! it starts, so changing them takes a new process.

use std::process::Command;
use std::{env, io};

use super::{Choice, Machine};
use crate::Backend;

const RESTARTED: &str = "FATSHIP_ENGINE_RELAUNCHED";

/// Whether [`Choice::restart`] started this process. Its GPU is then the only one left.
pub fn restarted() -> bool {
    env::var_os(RESTARTED).is_some()
}

impl Machine {
    /// Whether this process must [restart](Choice::restart) to use the chosen GPU. This is always
    /// false after a restart.
    pub fn needs_restart(&self, choice: &Choice) -> bool {
        let visible = self.gpus_for(Backend::Hip).filter(|(_, gpu)| gpu.visible).count();
        let Choice { gpu, env, .. } = choice;
        let changes = !env.unset.is_empty() || (visible > 1 && !env.set.is_empty());
        gpu.vendor.backend() == Backend::Hip && changes && !restarted()
    }
}

impl Choice {
    /// Replaces this process with a new run of the program, with the same arguments and under
    /// [`Self::env`]. It returns only if that run cannot start.
    pub fn restart(&self) -> io::Error {
        let mut command = match env::current_exe() {
            Ok(program) => Command::new(program),
            Err(error) => return error,
        };
        command.args(env::args_os().skip(1)).env(RESTARTED, "1");
        self.env.apply(&mut command);
        replace_process(&mut command)
    }
}

/// Runs a program in place of this one, which passes on its signals and its exit status.
///
/// It returns only if the program cannot start.
#[cfg(unix)]
pub fn replace_process(command: &mut Command) -> io::Error {
    std::os::unix::process::CommandExt::exec(command)
}

/// Runs a program in place of this one, which passes on its signals and its exit status.
///
/// It returns only if the program cannot start.
#[cfg(windows)]
pub fn replace_process(command: &mut Command) -> io::Error {
    let mut child = match command.spawn() {
        Ok(child) => child,
        Err(error) => return error,
    };
    // Windows cannot replace a process, so this one waits.
    let job = super::windows_child::stand_in_for(&child);
    match child.wait() {
        Ok(status) => {
            drop(job);
            std::process::exit(status.code().unwrap_or(1))
        }
        Err(error) => error,
    }
}
