//! Stops a program together with all that it has started.
//!
//! That takes a process group of its own, which the terminal's Ctrl-C does not reach. So a shell
//! leads the group, and kills it when a pipe from this process closes. The system closes that pipe
//! however this process ends, so a library needs no signal handler for it.

use std::process::{Child, Command, Stdio};

/// A process group, which is killed when this is dropped.
pub struct Group {
    leader: Child,
}

impl Group {
    /// Makes `command` start in a new group. `None` on Windows, and on a system with no shell.
    pub fn around(command: &mut Command) -> Option<Self> {
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", "read _; kill -s KILL -- -$$"]).env_clear().current_dir("/");
        shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        let leader = join(&mut shell, 0)?.spawn().ok()?;
        join(command, leader.id());
        Some(Self { leader })
    }

    /// Lets the group's remaining processes live, such as Wine's services, which others may be
    /// using.
    pub fn release(mut self) {
        let _ = self.leader.kill();
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        // Waiting closes the pipe first.
        let _ = self.leader.wait();
    }
}

/// Makes `command` start in a process group. A `group` of 0 creates a new one.
#[cfg(unix)]
fn join(command: &mut Command, group: u32) -> Option<&mut Command> {
    Some(std::os::unix::process::CommandExt::process_group(command, group as i32))
}

#[cfg(not(unix))]
fn join(_: &mut Command, _: u32) -> Option<&mut Command> {
    None
}
