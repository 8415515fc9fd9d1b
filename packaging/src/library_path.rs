//! Puts a Windows package's folders of DLLs on `PATH`.

use std::path::Path;

/// A folder as it is written in Windows' `PATH`, where `;` ends an entry unless it is in quotes.
pub fn entry(folder: &Path) -> String {
    let folder = folder.to_string_lossy();
    if folder.contains(';') { format!("\"{folder}\"") } else { folder.into_owned() }
}
