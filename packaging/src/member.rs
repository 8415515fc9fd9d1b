//! Checks the names of the files in a package, which must unpack the same on every system.

use std::collections::HashSet;

use fatship_gpu::{Feature, Os};

use crate::{Error, Manifest, Result};

/// The name of the software bill of materials in a package.
pub(crate) const SBOM_PATH: &str = "sbom.cdx.json";

/// The longest path in a package: Windows' limit of 259 characters, less 100 for the install
/// folder.
pub const MAX_PATH: usize = 159;

/// Whether fatship itself writes a file of this name into every package.
pub(crate) fn is_reserved(path: &str) -> bool {
    path.eq_ignore_ascii_case(Manifest::PATH) || path == SBOM_PATH
}

/// Why a path cannot be in a package, if it cannot.
pub fn problem(path: &str) -> Option<String> {
    let length = path.encode_utf16().count();
    if length > MAX_PATH {
        return Some(format!(
            "it has {length} characters; the limit is {MAX_PATH}, to fit Windows' 259 under an install folder of 100"
        ));
    }
    if let Some(c) = path.chars().find(|&c| c.is_control() || "<>:\"\\|?*".contains(c)) {
        return Some(format!("Windows allows no {c:?} in a name"));
    }
    path.split('/').find_map(|part| {
        let stem = part.split('.').next().unwrap_or_default().trim_end().to_ascii_uppercase();
        let is_port =
            |name| stem.strip_prefix(name).is_some_and(|n| matches!(n.as_bytes(), [b'0'..=b'9']));
        match part {
            "" | "." | ".." => Some("it is not a plain path within the package".to_owned()),
            _ if part.ends_with(['.', ' ']) => {
                Some("Windows drops a dot or space at the end of a name".to_owned())
            }
            _ if ["CON", "PRN", "AUX", "NUL"].contains(&&*stem)
                || is_port("COM")
                || is_port("LPT") =>
            {
                Some(format!("{stem} is the name of a device on Windows"))
            }
            _ => None,
        }
    })
}

/// Whether a file is a kpack archive for one setting of a chip, such as `blas_gfx90a:xnack-.kpack`.
///
/// The HIP runtime opens it by exactly that name, so a package for Linux may hold it despite the
/// colon.
pub fn is_named_for_setting(path: &str) -> bool {
    let Some((before, settings)) = path.strip_suffix(".kpack").and_then(|p| p.split_once(':'))
    else {
        return false;
    };
    let is_setting = |text: &str| {
        text.strip_suffix(['+', '-']).is_some_and(|feature| feature.parse::<Feature>().is_ok())
    };
    let name = before.rsplit('/').next().unwrap_or(before);
    name.contains("gfx") && settings.split(':').all(is_setting)
}

/// Like [`problem`], for a package for `os`. It is also a problem if the path differs only in
/// letter case from one in `seen`, since Windows and macOS would treat them as one file.
pub(crate) fn problem_or_duplicate(
    path: &str,
    os: Option<Os>,
    seen: &mut HashSet<String>,
) -> Option<String> {
    let is_duplicate = !seen.insert(path.to_lowercase());
    let found = if os == Some(Os::Linux) && is_named_for_setting(path) {
        problem(&path.replace(':', "_"))
    } else {
        problem(path)
    };
    if found.is_none() && is_duplicate {
        return Some("another file has this name, in some letter case".into());
    }
    found
}

/// Checks each path, and that no two are the same file to Windows or macOS.
pub fn check_all<'a>(paths: impl IntoIterator<Item = &'a str>) -> Result<()> {
    check_all_for(None, paths)
}

/// Like [`check_all`], for the files of a package for `os`.
pub(crate) fn check_all_for<'a>(
    os: Option<Os>,
    paths: impl IntoIterator<Item = &'a str>,
) -> Result<()> {
    let mut seen = HashSet::new();
    for path in paths {
        if let Some(problem) = problem_or_duplicate(path, os, &mut seen) {
            return Err(Error::Member { path: path.to_owned(), problem });
        }
    }
    Ok(())
}

/// Like [`check_all`], for files that are about to be written on this system.
pub(crate) fn check_writable<'a>(paths: impl IntoIterator<Item = &'a str>) -> Result<()> {
    check_all_for(Some(if cfg!(windows) { Os::Windows } else { Os::Linux }), paths)
}
