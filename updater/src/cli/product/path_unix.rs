//! Puts the command on `PATH` on Linux and macOS: a link in `~/.local/bin`, and a line in a profile.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::{env, fs};

use fatship_packaging::folder::name_of;

use super::home::{Home, folder_in, required_folder};
use crate::{Error, FolderProblem, Result};

const FOLDER: &str = ".local/bin";

fn link(home: &Home) -> Result<PathBuf> {
    Ok(required_folder("HOME")?.join(FOLDER).join(&home.command))
}

fn is_ours(link: &Path, home: &Home) -> bool {
    let program = home.program();
    // With `--root ~/.local`, the command itself has the link's place.
    if link == program {
        return true;
    }
    fs::read_link(link).is_ok_and(|target| {
        target == program
            || target
                .canonicalize()
                .is_ok_and(|real| program.canonicalize().is_ok_and(|own| own == real))
    })
}

/// Refuses if another program has the command's place.
pub fn check(home: &Home) -> Result<()> {
    let path = link(home)?;
    if path.symlink_metadata().is_ok() && !is_ours(&path, home) {
        return Err(Error::Folder { path, problem: FolderProblem::NotOurs });
    }
    Ok(())
}

/// Makes the link, and edits a profile if that is needed and `confirm` allows it.
///
/// Returns what the user must still do before the command is found.
pub fn add(home: &Home, confirm: &mut dyn FnMut(&str) -> bool) -> Result<Option<String>> {
    let link = link(home)?;
    let folder = required_folder("HOME")?.join(FOLDER);
    if !is_ours(&link, home) {
        fs_err::create_dir_all(&folder)?;
        fs_err::os::unix::fs::symlink(home.program(), &link)?;
    }
    let path = env::var_os("PATH").unwrap_or_default();
    if env::split_paths(&path).any(|listed| listed == folder) {
        let first =
            env::split_paths(&path).map(|dir| dir.join(&home.command)).find(|file| file.is_file());
        let other = first.filter(|file| file.canonicalize().ok() != link.canonicalize().ok());
        return Ok(other.map(|other| {
            format!("{} comes first on PATH, so type {}", other.display(), link.display())
        }));
    }

    let (profile, line) = profile()?;
    let text = fs::read(&profile).unwrap_or_default();
    let has_line = text.split(|byte| *byte == b'\n').any(|old| old.trim_ascii() == line.as_bytes());
    let name = profile.display();
    if !has_line {
        if !confirm(&format!("~/{FOLDER} is not on PATH. Add it in {name}?")) {
            return Ok(Some(format!(
                "~/{FOLDER} is not on PATH. To add it, run this, and put it into {name}: {line}"
            )));
        }
        fs_err::create_dir_all(profile.with_file_name(""))?;
        let mut file = fs_err::OpenOptions::new().append(true).create(true).open(&profile)?;
        file.write_all(format!("\n# For {}\n{line}\n", home.command).as_bytes())?;
    }
    Ok(Some(format!("{name} puts ~/{FOLDER} on PATH. Open a new terminal, or run: {line}")))
}

/// Removes the link. The profile's line stays, since other programs are in that folder too.
pub fn remove(home: &Home) -> Result<()> {
    match link(home) {
        Ok(link) if link.is_symlink() && is_ours(&link, home) => Ok(fs_err::remove_file(link)?),
        _ => Ok(()),
    }
}

/// The file that the user's shell reads when a terminal opens, and the line for it.
fn profile() -> Result<(PathBuf, String)> {
    let home = required_folder("HOME")?;
    let export = format!("export PATH=\"$HOME/{FOLDER}:$PATH\"");
    Ok(match name_of(&folder_in("SHELL").unwrap_or_default()).as_str() {
        "bash" if !cfg!(target_os = "macos") => (home.join(".bashrc"), export),
        "bash" if home.join(".bash_profile").exists() => (home.join(".bash_profile"), export),
        "zsh" => (folder_in("ZDOTDIR").unwrap_or(home).join(".zshrc"), export),
        "fish" => {
            let config = folder_in("XDG_CONFIG_HOME").unwrap_or_else(|| home.join(".config"));
            (config.join("fish/config.fish"), format!("set -gx PATH \"$HOME/{FOLDER}\" $PATH"))
        }
        _ => (home.join(".profile"), export),
    })
}
