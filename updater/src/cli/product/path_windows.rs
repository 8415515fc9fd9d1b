//! Puts the command's folder on the user's `PATH` on Windows, which is a value in the registry.

use std::io;
use std::path::Path;

use windows_registry::{CURRENT_USER, Key};

use super::home::Home;
use crate::Result;

const VALUE: &str = "Path";

/// The command's folder is its own, so no other program can have its place.
pub fn check(_home: &Home) -> Result<()> {
    Ok(())
}

/// Adds the folder, if that is needed and `confirm` allows it.
///
/// Returns what the user must still do before the command is found.
pub fn add(home: &Home, confirm: &mut dyn FnMut(&str) -> bool) -> Result<Option<String>> {
    let bin = home.bin();
    let folder = bin.display();
    let (key, list) = read()?;
    if list.split(';').any(|entry| is_same(entry, &bin)) {
        return Ok(None);
    }
    if !confirm(&format!("Add {folder} to your PATH?")) {
        return Ok(Some(format!(
            "{folder} is not on PATH. Add it, or type {}",
            home.program().display()
        )));
    }
    let list = if list.is_empty() { folder.to_string() } else { format!("{folder};{list}") };
    key.set_expand_string(VALUE, list).map_err(io::Error::other)?;
    Ok(Some(format!("{folder} is now on PATH, for each terminal that you open from now on.")))
}

pub fn remove(home: &Home) -> Result<()> {
    let (key, list) = read()?;
    let kept: Vec<&str> = list.split(';').filter(|entry| !is_same(entry, &home.bin())).collect();
    if kept.join(";") != list {
        key.set_expand_string(VALUE, kept.join(";")).map_err(io::Error::other)?;
    }
    Ok(())
}

/// The user's list, with its `%NAME%`s as they are. Only a value that is absent counts as empty.
fn read() -> io::Result<(Key, String)> {
    const NOT_FOUND: u32 = 0x8007_0002;
    let key = CURRENT_USER.create("Environment").map_err(io::Error::other)?;
    match key.get_string(VALUE) {
        Ok(list) => Ok((key, list)),
        Err(error) if error.code().0 == NOT_FOUND.cast_signed() => Ok((key, String::new())),
        Err(error) => Err(io::Error::other(format!("cannot read your PATH: {error}"))),
    }
}

fn is_same(entry: &str, folder: &Path) -> bool {
    entry.trim_end_matches('\\').eq_ignore_ascii_case(&folder.to_string_lossy())
}
