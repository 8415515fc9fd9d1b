//! What GitHub takes as an asset. All is checked before the first upload.

use std::path::Path;

use anyhow::Result;
use fatship_packaging::Package;

use crate::term;
use crate::term::{Problem, Problems};
use crate::util::files;

pub const MAX_SIZE: u64 = (2 << 30) - 1;
const MAX_ASSETS: usize = 1000;
const MAX_NAME: usize = 200;
const BIGGEST_SHOWN: usize = 5;

/// Whether GitHub keeps this character in an asset's name.
pub fn is_allowed_in_name(c: char) -> bool {
    c.is_ascii_alphanumeric() || "._-".contains(c)
}

/// Checks the sizes of `archives`, which fatship names, and the sizes and names of `others`.
pub fn check(archives: &[impl AsRef<Path>], others: &[impl AsRef<Path>]) -> Result<()> {
    let mut problems = Vec::new();
    for file in archives.iter().map(AsRef::as_ref).chain(others.iter().map(AsRef::as_ref)) {
        match fs_err::metadata(file)?.len() {
            0 => problems.push(
                Problem::new(format!("{} is empty, which GitHub refuses", file.display()))
                    .help("leave it out"),
            ),
            size if size > MAX_SIZE => problems.push(too_large(file, size)),
            _ => {}
        }
    }
    for name in others.iter().map(|file| files::name_of(file.as_ref())) {
        if !name.chars().all(is_allowed_in_name)
            || name.starts_with('.')
            || name.ends_with('.')
            || name.len() > MAX_NAME
        {
            let help = format!("use up to {MAX_NAME} letters, digits, `-`, `_` and inner dots");
            problems.push(Problem::new(format!("GitHub would rename `{name}`")).help(help));
        }
    }
    Problems::check(problems)
}

/// Checks that the release with this tag would not have too many files.
pub fn check_asset_count(tag: &str, count: usize) -> Result<()> {
    if count > MAX_ASSETS {
        let message = format!("{tag} would have {count} files, and GitHub takes {MAX_ASSETS}");
        let help = "release some of the packages, and then the rest with --add";
        return Err(Problem::new(message).help(help).into());
    }
    Ok(())
}

fn too_large(file: &Path, size: u64) -> Problem {
    let problem = Problem::new(format!(
        "{} has {size} bytes, and GitHub takes only files under 2 GiB",
        file.display()
    ));
    let Ok(package) = Package::open(file) else {
        return problem.help("split it, or host it elsewhere");
    };
    let mut members: Vec<_> = package.manifest().files.iter().collect();
    members.sort_by_key(|member| std::cmp::Reverse(member.size));
    let lines = members
        .iter()
        .take(BIGGEST_SHOWN)
        .map(|member| format!("\n{:>12}  {}", term::size(member.size), member.path));
    problem
        .output(format!("its biggest files:{}", lines.collect::<String>()))
        .help("split the variant into ones with fewer archs, since library data is trimmed to a package's archs")
}
