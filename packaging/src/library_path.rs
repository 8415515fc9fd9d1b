//! Puts a Windows package's folders of DLLs on `PATH`.

use std::path::Path;
use std::process::Command;

use crate::Manifest;

/// A folder as it is written in Windows' `PATH`, where `;` ends an entry unless it is in quotes.
pub fn entry(folder: &Path) -> String {
    let folder = folder.to_string_lossy();
    if folder.contains(';') { format!("\"{folder}\"") } else { folder.into_owned() }
}

/// Makes a command search the library folders of the package in `dir` before any others.
///
/// On another system than Windows the command runs under Wine, which has a variable of its own for
/// this.
pub(crate) fn prepend(command: &mut Command, manifest: &Manifest, dir: &Path) {
    if manifest.library_path.is_empty() {
        return;
    }
    let dir = std::path::absolute(dir).unwrap_or_else(|_| dir.to_owned());
    let mut entries = Vec::new();
    for folder in manifest.library_folders(&dir) {
        // Wine's drive Z: is the root of this system's files.
        let under_wine = format!("Z:{}", folder.display()).replace('/', "\\");
        entries.push(entry(if cfg!(windows) { &folder } else { Path::new(&under_wine) }));
    }
    let variable = if cfg!(windows) { "PATH" } else { "WINEPATH" };
    let earlier = command.get_envs().find(|(name, _)| *name == variable);
    if let Some((_, Some(value))) = earlier {
        entries.push(value.to_string_lossy().into_owned());
    }
    command.env(variable, entries.join(";"));
}
