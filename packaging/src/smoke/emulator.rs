//! Runs a package's programs under an emulator, such as qemu or AMD's rocjitsu.

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use super::process::{self, Finished};
use crate::Manifest;

/// Every Linux system has these, but they are not part of glibc, so a sysroot may lack them.
const BESIDE_GLIBC: [&str; 3] = ["libstdc++.so.6", "libgcc_s.so.1", "libz.so.1"];

/// A program that runs another one, whose path and arguments follow its own arguments.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Emulator {
    /// What the record calls it, such as `qemu-x86_64 -cpu Nehalem`.
    pub name: String,
    /// Its program. The path must be absolute, since it starts in another folder.
    pub program: PathBuf,
    /// Its own arguments.
    pub args: Vec<OsString>,
    /// The system's libraries, for a package that is made for another kind of CPU.
    pub sysroot: Option<Sysroot>,
}

/// The libraries that a Linux system with another kind of CPU would have.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Sysroot {
    /// The folder that stands for `/`, with glibc and its loader.
    pub root: PathBuf,
    /// Folders that have libstdc++, libgcc_s or zlib. Nothing else is taken from them.
    pub library_dirs: Vec<PathBuf>,
}

impl Emulator {
    /// An emulator that needs no sysroot.
    pub fn new(name: String, program: PathBuf, args: Vec<OsString>) -> Self {
        Self { name, program, args, sysroot: None }
    }

    /// What a program prints when it runs under the emulator, with this process's environment.
    pub fn output(&self, program: &Path, args: &[OsString], limit: Duration) -> io::Result<String> {
        let mut command = Command::new(&self.program);
        command.args(&self.args).arg(program).args(args);
        let finished = process::run(&mut command, limit)?;
        match finished.status {
            Some(status) if status.success() => Ok(finished.stdout),
            Some(_) => Err(io::Error::other(format!("it failed{}", finished.exit_summary()))),
            None => {
                let message = format!("it was stopped after {} s", limit.as_secs());
                Err(io::Error::new(io::ErrorKind::TimedOut, message))
            }
        }
    }

    /// A command that runs one of the package's programs with a clean environment.
    pub(super) fn command(
        &self,
        manifest: &Manifest,
        program: &Path,
        home: &Path,
    ) -> io::Result<Command> {
        let mut command = process::clean(&self.program, home);
        command.args(&self.args).arg(program);
        if let Some(sysroot) = &self.sysroot {
            sysroot.provide_to(manifest, &mut command, home)?;
        }
        Ok(command)
    }

    /// The library that kept the engine from starting, if a real system has it and the sysroot does
    /// not.
    ///
    /// Such a run says nothing about the package, so it is not a failure.
    pub(super) fn lacking_library<'a>(
        &self,
        manifest: &'a Manifest,
        finished: &Finished,
    ) -> Option<&'a str> {
        let missing = finished.missing_library().filter(|_| self.sysroot.is_some())?;
        let declared = manifest.policy.system.iter().map(String::as_str);
        BESIDE_GLIBC.into_iter().chain(declared).find(|name| missing.starts_with(name))
    }
}

impl Sysroot {
    /// A root with no further libraries.
    pub fn new(root: PathBuf) -> Self {
        Self { root, library_dirs: Vec::new() }
    }

    fn provide_to(
        &self,
        manifest: &Manifest,
        command: &mut Command,
        home: &Path,
    ) -> io::Result<()> {
        // The libraries are copied. With the compiler's own folder on the search path, a package
        // that lacks its libgomp would pass the test.
        let dir = home.join("system-libraries");
        fs_err::create_dir_all(&dir)?;
        for name in BESIDE_GLIBC {
            let is_bundled =
                manifest.files.iter().any(|file| Path::new(&file.path).ends_with(name));
            let mut candidates = self.library_dirs.iter().map(|folder| folder.join(name));
            if !is_bundled && let Some(library) = candidates.find(|path| path.is_file()) {
                fs_err::copy(library, dir.join(name))?;
            }
        }
        // The variable is used instead of `-L`, so that it also reaches a qemu that a script
        // starts.
        command.env("QEMU_LD_PREFIX", &self.root).env("LD_LIBRARY_PATH", dir);
        Ok(())
    }
}
