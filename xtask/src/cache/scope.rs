//! Where a compile runs, and what its compiler says that it read.

use std::path::Path;

use super::roots::Roots;

/// The flags of drivers, and of clang itself, that add a folder of system headers to search.
const SYSTEM_FLAGS: [&str; 6] = [
    "-isystem",
    "-idirafter",
    "-internal-isystem",
    "-internal-externc-isystem",
    "-cxx-isystem",
    "-c-isystem",
];
/// Those that add a folder of the project's own.
const OWN_FLAGS: [&str; 3] = ["-I", "-iquote", "--include-path"];

/// Where a compile runs and looks. Relative paths are from `dir`.
#[derive(Clone, Copy)]
pub struct Scope<'a> {
    pub dir: &'a Path,
    pub source: &'a str,
    pub args: &'a [String],
    /// The arguments as its key has them.
    pub masked_args: &'a [String],
    pub roots: &'a Roots,
}

/// What a compiler has read, and where it has looked. Paths are as the compiler spells them.
#[derive(Default)]
pub struct Listing {
    pub read: Vec<String>,
    pub searched: Vec<String>,
    /// Whether it follows GCC's rules for `#pragma once`. GCC takes two files with equal content
    /// and times for one, and lists only the first.
    pub is_from_gcc: bool,
    /// Whether it has looked in something that is no folder, such as a header map.
    pub is_incomplete: bool,
}

/// The folders that these arguments add to the search for headers.
pub fn searched_folders(args: &[String]) -> Vec<&str> {
    [values_of(&OWN_FLAGS, args), system_folders(args)].concat()
}

pub fn system_folders(args: &[String]) -> Vec<&str> {
    values_of(&SYSTEM_FLAGS, args)
}

/// The value of each of these flags, whether it is joined on or is the next argument.
pub fn values_of<'a>(flags: &[&str], args: &'a [String]) -> Vec<&'a str> {
    let mut values = Vec::new();
    for (index, arg) in args.iter().enumerate() {
        match flags.iter().find_map(|flag| arg.strip_prefix(flag)) {
            Some("") => values.extend(args.get(index + 1).map(String::as_str)),
            Some(joined) => values.push(joined.trim_start_matches('=')),
            None => {}
        }
    }
    values
}

/// The folder of a file, which is empty for a bare name.
pub fn folder_of(file: &str) -> &str {
    Path::new(file).parent().and_then(Path::to_str).unwrap_or_default()
}
