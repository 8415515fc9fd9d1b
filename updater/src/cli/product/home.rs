//! Where a product's command and its engines are installed.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

use fatship_packaging::folder::name_of;
use fatship_packaging::{Digest, atomic};

use crate::program::write_program;
use crate::{Result, Root};

const BIN: &str = "bin";

/// An install folder with a command in it.
pub struct Home {
    /// The command's name.
    pub command: String,
    /// The install folder.
    pub root: Root,
}

impl Home {
    /// The home of this very program, if it is a product's command.
    pub fn of_this_program() -> Option<Self> {
        let mut program = env::current_exe().ok()?;
        if program.is_symlink() {
            program = program.canonicalize().ok()?;
        }
        let name = name_of(&program);
        let command = name.strip_suffix(env::consts::EXE_SUFFIX).unwrap_or(&name).to_owned();
        let home = Self { command, root: Root::new(program.ancestors().nth(2)?) };
        (program.with_file_name("") == home.bin() && home.mark().exists()).then_some(home)
    }

    /// The home in `dir`, or else in the user's usual folder for programs' data.
    pub(super) fn new(command: &str, dir: Option<&Path>) -> Result<Self> {
        let dir = match dir {
            Some(dir) => dir.to_owned(),
            None => usual_folder(command)?,
        };
        Ok(Self { command: command.to_owned(), root: Root::new(dir) })
    }

    pub(super) fn bin(&self) -> PathBuf {
        self.root.path().join(BIN)
    }

    /// The empty file that marks the program beside it as a command.
    fn mark(&self) -> PathBuf {
        self.bin().join(format!(".{}.fatship-command-1", self.command))
    }

    /// The command's file.
    pub fn program(&self) -> PathBuf {
        self.bin().join(format!("{}{}", self.command, env::consts::EXE_SUFFIX))
    }

    /// Whether the command's file is there and is another program's.
    pub(super) fn is_taken(&self) -> bool {
        self.program().symlink_metadata().is_ok() && !self.mark().exists()
    }

    /// Makes this very program the command.
    pub(super) fn install_program(&self) -> Result<()> {
        let bytes = fs_err::read(env::current_exe()?)?;
        atomic::write(&self.mark(), b"")?;
        if Digest::of_file(&self.program()).ok() != Some(Digest::of(&bytes)) {
            write_program(&self.program(), &bytes)?;
        }
        Ok(())
    }

    pub(super) fn remove_program(&self) -> Result<()> {
        if cfg!(windows) {
            // Windows lets a running program be moved, but not deleted.
            let aside = atomic::temporary(&env::temp_dir())?.path().to_owned();
            if fs::rename(self.program(), aside).is_err() {
                // It is on another drive, and stays.
                return Ok(());
            }
        } else {
            fs_err::remove_file(self.program())?;
        }
        atomic::remove_abandoned(&self.bin());
        fs_err::remove_file(self.mark())?;
        let _ = fs::remove_dir(self.bin());
        Ok(())
    }
}

/// The folder that a variable names. A relative one counts as unset.
pub(super) fn folder_in(variable: &str) -> Option<PathBuf> {
    env::var_os(variable).map(PathBuf::from).filter(|dir| dir.is_absolute())
}

pub(super) fn required_folder(variable: &str) -> io::Result<PathBuf> {
    let problem = format!("{variable} names no folder; set it, and run the installer again");
    folder_in(variable).ok_or_else(|| io::Error::other(problem))
}

fn usual_folder(command: &str) -> io::Result<PathBuf> {
    if cfg!(windows) {
        return Ok(required_folder("LOCALAPPDATA")?.join("Programs").join(command));
    }
    // The folder that has just the command's name is where the engine keeps its own data.
    let name = format!("{command}-install");
    match folder_in("XDG_DATA_HOME") {
        Some(dir) => Ok(dir.join(name)),
        None => Ok(required_folder("HOME")?.join(".local/share").join(name)),
    }
}
