//! Finds out whether any process is using an engine's folder, however that process was started.
//!
//! Where that cannot be found out, the folder counts as in use.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use memchr::memmem;

/// Whether a process runs from the folder `dir`, which holds `files`, or has any of them open.
pub fn is_in_use(dir: &Path, files: &[PathBuf]) -> bool {
    if files.iter().any(|file| is_busy(file)) {
        return true;
    }
    let Ok(real) = fs::canonicalize(dir) else { return true };
    if cfg!(windows) {
        // Windows knows every file that is open, and `is_busy` has asked it.
        false
    } else if cfg!(target_os = "linux") {
        is_named_in_proc(dir, &real).unwrap_or(true)
    } else {
        is_named_by_lsof_or_ps(dir, &real).unwrap_or(true)
    }
}

/// Whether the file is a running program. This also sees one in another container, unlike `/proc`.
#[cfg(unix)]
fn is_busy(file: &Path) -> bool {
    let opened = File::options().write(true).open(file);
    opened.is_err_and(|error| error.kind() == io::ErrorKind::ExecutableFileBusy)
}

/// Whether any process has the file open, runs it, or has loaded it.
#[cfg(windows)]
fn is_busy(file: &Path) -> bool {
    use std::os::windows::fs::OpenOptionsExt;

    const ERROR_SHARING_VIOLATION: i32 = 32;
    let opened = File::options().write(true).share_mode(0).open(file);
    opened.is_err_and(|error| error.raw_os_error() == Some(ERROR_SHARING_VIOLATION))
}

/// Looks through Linux's processes. `real` is `dir` with its links followed.
fn is_named_in_proc(dir: &Path, real: &Path) -> io::Result<bool> {
    // An empty `/proc` would say that nothing runs.
    fs::metadata("/proc/self")?;
    for entry in fs::read_dir("/proc")?.flatten() {
        let is_process = entry.file_name().to_string_lossy().parse::<u32>().is_ok();
        if is_process && process_uses(&entry.path(), dir, real) {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Whether a process has its working folder, an open file, a library or an argument in the folder.
///
/// Of another user's process, only the arguments can be read.
fn process_uses(process: &Path, dir: &Path, real: &Path) -> bool {
    let mut links = vec![process.join("cwd")];
    let descriptors = fs::read_dir(process.join("fd")).into_iter().flatten().flatten();
    links.extend(descriptors.map(|entry| entry.path()));
    if links.iter().any(|link| fs::read_link(link).is_ok_and(|target| target.starts_with(real))) {
        return true;
    }
    let read = |name| fs::read(process.join(name)).unwrap_or_default();
    mentions(&read("maps"), real) || arguments_mention(&read("cmdline"), dir)
}

/// Asks the programs that macOS has in place of `/proc`.
fn is_named_by_lsof_or_ps(dir: &Path, real: &Path) -> io::Result<bool> {
    let output_of = |command: &mut Command| command.stdin(Stdio::null()).output();
    // lsof's status is 1 unless every file in the folder is open, so only its output tells.
    let users = output_of(Command::new("/usr/sbin/lsof").args(["-t", "+D"]).arg(real))?;
    let processes = output_of(Command::new("/bin/ps").args(["-axww", "-o", "command"]))?;
    if !processes.status.success() {
        return Err(io::Error::other("ps cannot list the processes"));
    }
    Ok(!users.stdout.is_empty() || arguments_mention(&processes.stdout, dir))
}

/// Whether a command line names the folder or a file in it, as an interpreter's does its script.
///
/// The path may be relative, so only `engines/<hash>` is looked for.
fn arguments_mention(arguments: &[u8], dir: &Path) -> bool {
    let start = dir.ancestors().nth(2).unwrap_or(dir);
    mentions(arguments, dir.strip_prefix(start).unwrap_or(dir))
}

/// Whether a text has the folder's path, and not just as the start of a longer name.
///
/// The folder of a repaired engine has the same name with a `+`.
fn mentions(text: &[u8], dir: &Path) -> bool {
    let path = dir.as_os_str().as_encoded_bytes();
    let continues_name = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'+';
    memmem::find_iter(text, path).any(|at| !text.get(at + path.len()).is_some_and(continues_name))
}
